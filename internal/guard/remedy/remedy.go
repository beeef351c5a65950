// Package remedy makes everyday tools work inside the client's sandbox. A policy runs it as hooks of the guard's program.
//
// At the start of a session, a remedy adds one line to the file that the client runs before each shell command.
// Inside the sandbox, that line runs the remedy again, to print the variables for that command. Commands that leave the
// sandbox get none of them, so they never use a cache or a setting that a script could have written.
package remedy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/shell"
)

// The first argument of the guard's program: for a remedy's hook, and for its line before each command.
const (
	HookCommand    = "remedy"
	ExportsCommand = "exports"
)

// The names of the remedies.
const (
	Caches   = "caches"
	Maven    = "maven"
	Git      = "git"
	GitReads = "git-reads"
)

type remedy struct {
	usage string // its arguments; those in brackets are optional
	// start, if set, runs outside the sandbox when a session starts. It returns what the model should know.
	start func(args []string) (string, error)
	// exports writes shell text that sets up one command.
	exports func(s *script, args []string) error
}

var remedies = map[string]remedy{
	Caches:   {"DIR [VARIABLE=SUBDIR]...", makeCaches, exportCaches},
	Maven:    {"", nil, exportMaven},
	Git:      {"", describeGit, exportGit},
	GitReads: {"GIT-HOST [NPM-HOST]", describeGitReads, exportGitReads},
}

// Check returns what is wrong with a remedy's name and arguments, or nil.
func Check(args []string) error {
	r, known := remedies[lists.First(args)]
	if !known {
		return errors.New("name one of the remedies caches, maven, git and git-reads")
	}
	required, _, _ := strings.Cut(r.usage, "[")
	if given := len(args) - 1; given < len(strings.Fields(required)) || given > len(strings.Fields(r.usage)) && args[0] != Caches {
		return fmt.Errorf("the remedy takes these arguments: %s %s", args[0], r.usage)
	}
	for _, arg := range args[min(len(args), 2):] {
		if name, _, found := strings.Cut(arg, "="); args[0] == Caches && (!found || !syntax.ValidName(name)) {
			return fmt.Errorf("%q is not VARIABLE=SUBDIR", arg)
		}
	}
	return nil
}

// Serve carries out HookCommand or ExportsCommand, and returns the exit status. A failure blocks nothing.
func Serve(command string, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	if err := run(command, args, stdin, stdout); err != nil {
		fmt.Fprintln(stderr, "ccfleet-guard:", err)
		return 1
	}
	return 0
}

func run(command string, args []string, stdin io.Reader, stdout io.Writer) error {
	if err := Check(args); err != nil {
		return err
	}
	r := remedies[args[0]]
	if command == ExportsCommand {
		var s script
		err := r.exports(&s, args[1:])
		_, printErr := io.WriteString(stdout, s.String())
		return errors.Join(err, printErr)
	}
	var event struct {
		Name  string                     `json:"hook_event_name"`
		Input map[string]json.RawMessage `json:"tool_input"`
	}
	if err := json.NewDecoder(stdin).Decode(&event); err != nil {
		return fmt.Errorf("the hook event: %w", err)
	}
	if event.Name == "PreToolUse" {
		return moveBody(event.Input, stdout)
	}
	if err := addLine(args); err != nil || r.start == nil {
		return err
	}
	advice, err := r.start(args[1:])
	_, printErr := io.WriteString(stdout, advice)
	return errors.Join(err, printErr)
}

// addLine has the remedy's exports run before each command in the sandbox.
func addLine(args []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	line := shell.Quote(self) + " " + ExportsCommand + " " + strings.Join(lists.Map(args, shell.Quote), " ")
	file, err := os.OpenFile(os.Getenv("CLAUDE_ENV_FILE"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return fmt.Errorf("CLAUDE_ENV_FILE: %w", err)
	}
	_, err = fmt.Fprintf(file, "if [ -n \"${SANDBOX_RUNTIME:-}\" ]; then eval \"$(%s)\"; fi\n", line)
	return errors.Join(err, file.Close())
}

// script is shell text for bash and zsh.
type script struct{ strings.Builder }

func (s *script) export(name, value string) {
	fmt.Fprintf(s, "export %s=%s\n", name, shell.Quote(value))
}

// extend adds words to a variable that holds a list of them.
func (s *script) extend(name, words string) {
	s.export(name, strings.TrimSpace(os.Getenv(name)+" "+words))
}

// store keeps text in a directory, under a name that stands for the text, so that commands which run at once agree.
func store(dir, kind, text string) (string, error) {
	hash := fnv.New128a()
	_, _ = io.WriteString(hash, text) // a hash takes any write
	name := filepath.Join(dir, fmt.Sprintf("ccfleet-%s-%x", kind, hash.Sum(nil)))
	staged := fmt.Sprint(name, ".", os.Getpid())
	return name, cmp.Or(os.MkdirAll(dir, 0o700), os.WriteFile(staged, []byte(text), 0o600), os.Rename(staged, name))
}
