// Package live asks the real client what it does with calls. It runs in a jail, and hands
// each command that it approves to a program that does nothing.
//
// A program that uses it must call Helpers first thing in main or TestMain.
package live

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/live/jail"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/lists"
)

// Helpers returns at once, except in the copies of this program that a jail starts: its relay and its guard.
func Helpers() {
	jail.Relay()
	if os.Args[0] == guard.UnixPath && os.Getenv("CLAUDE_CODE_SHELL_PREFIX") == doNothing {
		os.Exit(guard.Serve(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
}

// MostCalls is the most calls to give one start of the client, which slows as a conversation grows.
const MostCalls = 50

// Session is a client with its settings.
type Session struct {
	Client string // the binary
	// Settings are JSON documents by scope.
	Settings map[string][]byte
	Servers  []byte       // those of managed-mcp.json, as a JSON object; nil if there is no such file
	Mode     catalog.Mode // empty for the one that the settings choose
}

// Outcome is the client's verdict on a call. If that is Unknown, the tool refused its input and Output says why.
type Outcome struct {
	Verdict permission.Verdict
	Output  string
}

// Run has the model make the calls in turn. Paths are those of permission.ExamplePlace.
func (s Session) Run(ctx context.Context, calls []permission.Call) ([]Outcome, error) {
	all := make([]Outcome, len(calls))
	for _, indexes := range conversations(calls) {
		outcomes, err := s.converse(ctx, lists.Map(indexes, func(i int) permission.Call { return calls[i] }))
		if err != nil {
			return nil, err
		}
		for n, i := range indexes {
			all[i] = outcomes[n]
		}
	}
	return all, nil
}

func (s Session) converse(ctx context.Context, calls []permission.Call) ([]Outcome, error) {
	var script script
	for _, call := range calls {
		script.add(call.Complete(permission.ExamplePlace))
	}
	j, err := s.jail(calls)
	if err != nil {
		return nil, err
	}
	j.BeforeCall = script.prepare
	transcript, err := j.Run(ctx, script.calls...)
	if err != nil {
		return nil, err
	}
	var outcomes []Outcome
	for i, outcome := range transcript.Outcomes {
		verdict := permission.Verdict(outcome.Verdict)
		if outcome.Verdict == jail.Failed {
			verdict = permission.Unknown
		}
		if !script.steps[i].primes {
			outcomes = append(outcomes, Outcome{verdict, outcome.Output})
		}
	}
	return outcomes, nil
}

// script is the model's calls, with the files that each needs.
type script struct {
	calls []jail.Call
	steps []step

	current int // one more than the last step prepared
	undo    func()
}

type step struct {
	file     string
	contents string // what the file must hold; empty if it must be absent
	primes   bool   // a read that only lets the next call edit the file
}

const notebook = `{"cells":[{"cell_type":"code","id":"c1","source":"x","metadata":{},"outputs":[]}],` +
	`"metadata":{},"nbformat":4,"nbformat_minor":5}`

func (s *script) add(call permission.Call) {
	var next step
	switch call.Tool {
	case "Read":
		next = step{file: call.Subject(), contents: "x\n"}
	case "Edit":
		// An edit that creates its file needs no read first, which the policy might refuse.
		next, call = step{file: call.Subject()}, call.With("old_string", "")
	case "Write":
		next = step{file: call.Subject()}
	case "NotebookEdit":
		s.calls = append(s.calls, jail.NewCall("Read", "file_path", call.Subject()))
		s.steps = append(s.steps, step{call.Subject(), notebook, true})
	}
	input, _ := json.Marshal(call.Input) // each value is JSON already
	s.calls, s.steps = append(s.calls, jail.Call{Tool: call.Tool, Input: input}), append(s.steps, next)
}

// prepare puts back what the last call changed, and sets up the next one's file. A file that cannot
// be set up, such as one under /usr, shows in that call's outcome.
func (s *script) prepare(root *os.Root, index int) {
	if index < s.current {
		return
	}
	if s.current = index + 1; index > 0 && s.steps[index-1].primes {
		return
	}
	if s.undo != nil {
		s.undo()
	}
	next := s.steps[index]
	if s.undo = nil; next.file == "" {
		return
	}
	before, err := root.ReadFile("." + next.file)
	switch _, statErr := root.Stat("." + next.file); {
	case statErr != nil:
		made := next.file
		for _, err := root.Stat("." + path.Dir(made)); err != nil && made != "/"; _, err = root.Stat("." + path.Dir(made)) {
			made = path.Dir(made)
		}
		s.undo = func() { _ = root.RemoveAll("." + made) }
		if next.contents != "" {
			_ = jail.WriteFile(root, next.file, []byte(next.contents))
		}
	case err == nil && next.contents == "" && !slices.Contains(slices.Collect(maps.Values(settingsPath)), next.file):
		s.undo = func() { _ = jail.WriteFile(root, next.file, before) }
		_ = root.Remove("." + next.file)
	}
}

// Doctor returns what the client's doctor says against the settings, which it gets unchanged.
func (s Session) Doctor(ctx context.Context) ([]string, error) {
	j := jail.Jail{Client: s.Client, Files: map[string][]byte{}}
	for scope, document := range s.Settings {
		j.Files[settingsPath[scope]] = document
	}
	output, err := j.Command(ctx, "doctor")
	if err != nil {
		return nil, fmt.Errorf("the client's doctor failed (%w): %s", err, strings.TrimSpace(output))
	}
	var complaints []string
	for section := range strings.SplitSeq(output, "\n\n") {
		heading, entries, _ := strings.Cut(strings.TrimSpace(section), "\n")
		if strings.Contains(heading, "Invalid settings") || strings.Contains(heading, "may not work as written") {
			for entry := range strings.SplitSeq("\n"+entries, "\n- ") {
				if entry != "" {
					complaints = append(complaints, strings.Join(strings.Fields(entry), " "))
				}
			}
		}
	}
	return complaints, nil
}

// Version returns the client's own statement of its version.
func (s Session) Version(ctx context.Context) (string, error) {
	output, err := jail.Jail{Client: s.Client}.Command(ctx, "--version")
	if output = strings.TrimSpace(output); err != nil && output != "" {
		err = fmt.Errorf("%w: %s", err, output)
	}
	return output, err
}
