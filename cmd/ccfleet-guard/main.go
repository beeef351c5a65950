// Command ccfleet-guard is a PreToolUse hook for Claude Code that judges what a shell command does.
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"

	"github.com/ccfleet/ccfleet/internal/guard"
)

// The client runs the call after any exit status but this one, unless the hook has onFailure.
const exitBlock = 2

const maxEventBytes = 4 << 20

const usage = `ccfleet-guard is a PreToolUse hook for Claude Code. It reads the hook event on standard input,
and exits 2 to block the call or 0 to leave it to the permission rules.

Usage:
  ccfleet-guard [--block RULE,...] [--ask RULE,...] [--rule JSON]...
  ccfleet-guard --version

With no flag, every rule that is on by default blocks. With any, only the rules that they name count.
"ccfleet compile" writes the flags from a profile's guard block.

Example:
  echo '{"tool_name":"Bash","tool_input":{"command":"git push -f"}}' | ccfleet-guard

Rules:
`

func main() {
	os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) (status int) {
	refuse := func(cause error) int {
		fmt.Fprintf(stderr, "ccfleet-guard blocked this call because it could not judge it: %v\n", cause)
		return exitBlock
	}
	defer func() {
		if cause := recover(); cause != nil {
			status = refuse(fmt.Errorf("internal error: %v", cause))
		}
	}()
	if slices.Equal(args, []string{"--version"}) {
		info, _ := debug.ReadBuildInfo()
		fmt.Fprintln(stdout, "ccfleet-guard", cmp.Or(version, info.Main.Version))
		return 0
	}
	config, err := guard.ParseArgs(args)
	if errors.Is(err, flag.ErrHelp) && len(args) == 1 {
		printUsage(stdout)
		return 0
	}
	if err != nil {
		return refuse(fmt.Errorf("the hook's arguments: %w", err))
	}
	call, err := readCall(stdin)
	if err != nil {
		return refuse(fmt.Errorf("the hook event: %w", err))
	}
	switch verdict := config.Judge(call); verdict.Action {
	case guard.Block:
		fmt.Fprintf(stderr, "ccfleet-guard blocked this command under your organisation's policy. Do not try another spelling of it.\n%s\n", verdict)
		return exitBlock
	case guard.Ask:
		if err := ask(stdout, verdict); err != nil {
			return refuse(err)
		}
	}
	// Silence, since "allow" would skip the permission prompt.
	return 0
}

// version is set by the linker in a release.
var version string

func printUsage(w io.Writer) {
	fmt.Fprint(w, usage)
	for _, rule := range guard.Builtins() {
		fmt.Fprintf(w, "  %-21s %-4s %s\n", rule.Name, map[bool]string{true: "on", false: "off"}[rule.Default], rule.Example)
	}
}

func readCall(stdin io.Reader) (guard.Call, error) {
	data, err := io.ReadAll(io.LimitReader(stdin, maxEventBytes+1))
	if err != nil {
		return guard.Call{}, err
	}
	if len(data) > maxEventBytes {
		return guard.Call{}, fmt.Errorf("it is larger than %d MiB", maxEventBytes>>20)
	}
	// Maps, because a struct would also take "Command" for "command", which the client does not.
	var event, input map[string]json.RawMessage
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &event); err != nil {
		return guard.Call{}, err
	}
	home, _ := os.UserHomeDir() // without one, a path under ~ counts as unknown
	call := guard.Call{Home: home, Project: os.Getenv("CLAUDE_PROJECT_DIR")}
	if json.Unmarshal(event["tool_name"], &call.Tool) != nil || call.Tool == "" {
		return call, errors.New("it has no tool_name")
	}
	if !guard.Judges(call.Tool) {
		return call, nil
	}
	if cwd := event["cwd"]; cwd != nil && json.Unmarshal(cwd, &call.Cwd) != nil {
		return call, errors.New("its cwd is not a string")
	}
	if json.Unmarshal(event["tool_input"], &input) != nil {
		return call, errors.New("it has no tool_input object")
	}
	// A Monitor may watch a WebSocket instead, and can be reported as Bash.
	if input["command"] == nil && input["ws"] != nil {
		return call, nil
	}
	if !bytes.HasPrefix(input["command"], []byte(`"`)) {
		return call, errors.New("its tool_input.command is not a string")
	}
	err = json.Unmarshal(input["command"], &call.Command)
	return call, err
}

func ask(stdout io.Writer, verdict guard.Verdict) error {
	return json.NewEncoder(stdout).Encode(map[string]map[string]string{"hookSpecificOutput": {
		"hookEventName":            "PreToolUse",
		"permissionDecision":       "ask",
		"permissionDecisionReason": "ccfleet-guard: " + verdict.String(),
	}})
}
