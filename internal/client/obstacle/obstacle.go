// Package obstacle models what the client's sandbox does to a command that the rules let run. Where it is unsure, it finds nothing.
package obstacle

import (
	"slices"
	"strings"
	"unicode"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/guard/remedy"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Obstacle is something that the sandbox keeps from a call.
type Obstacle struct {
	// Cause names its kind, in words that quote no argument of the call. Text is a whole clause, which may.
	Cause, Text string
	// Host is set if the cause is a host.
	Host string
	// By is the setting behind it.
	By *tree.Node
	// Waits is set if the command only waits for a person's approval, and does not fail.
	Waits bool
}

// Model holds what the settings prepare for commands. It is safe for concurrent use.
type Model struct {
	// set has the variables that may be set, in upper case since npm ignores case, and the remedies as needs.tsv spells them.
	set       map[string]bool
	movesBody bool
}

// UnlistedHost is the cause that one more allowed host would mend.
const UnlistedHost = "a host is not allowed"

const readOnlyToken = "remedy:" + remedy.GitReads

// assignedIn returns, in upper case, each word that stands before a "=" in shell text. It is never nil.
func assignedIn(text string) []string {
	names := []string{}
	for before, rest, found := strings.Cut(text, "="); found; before, rest, found = strings.Cut(rest, "=") {
		start := strings.LastIndexFunc(before, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		names = append(names, strings.ToUpper(before[start+1:]))
	}
	return names
}

// NewModel returns the model of a view's sandbox.
func NewModel(view *client.View) *Model {
	m := &Model{set: map[string]bool{}, movesBody: view.HasRemedy(catalog.PreToolUse, remedy.Git)}
	for _, name := range assignedIn(strings.Join(view.ShellSetup(), "\n")) {
		m.set[name] = true
	}
	for _, variable := range view.Env().Members() {
		m.set[strings.ToUpper(variable.Name)] = variable.Value.Text != ""
	}
	for _, name := range []string{remedy.Git, remedy.Maven, remedy.GitReads} {
		m.set[strings.ToUpper("remedy:"+name)] = view.HasRemedy(guard.StartEvent, name)
	}
	if m.set["HTTPS_PROXY"] { // the sandbox cannot put a token in behind a proxy
		m.set[strings.ToUpper(readOnlyToken)] = false
	}
	return m
}

// Breaking returns the first obstacle that makes a call fail, or nil. d is the decision on the call.
func (m *Model) Breaking(r *permission.Request, d permission.Decision) *Obstacle {
	found := m.Find(r, d)
	if i := slices.IndexFunc(found, func(o Obstacle) bool { return !o.Waits }); i >= 0 {
		return &found[i]
	}
	return nil
}

// Find returns the obstacles of a call, in the order of its commands. A denied call has none.
func (m *Model) Find(r *permission.Request, d permission.Decision) []Obstacle {
	if d.Verdict == permission.Deny {
		return nil
	}
	s := search{Model: m, Request: r, mode: d.Mode}
	commands := r.Confined()
	if len(commands) > 0 && m.movesBody {
		if before, _, after, found := remedy.CutBody(r.Call().Subject()); found {
			commands = r.Evaluator.Request(r.Call().With("command", before+"body"+after)).Confined()
		}
	}
	for _, command := range commands {
		s.command(command)
	}
	if len(s.found) > 0 && (slices.ContainsFunc(commands, loadsScript) || s.isSet("HOME")) {
		return nil
	}
	return s.found
}

// loadsScript reports whether the command may set any variable for those after it.
func loadsScript(c permission.Confined) bool {
	return len(c.Words) > 0 && slices.Contains([]string{"source", ".", "eval"}, c.Words[0])
}
