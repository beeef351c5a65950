// Package guard judges what a shell command would do, without running it or looking at any file.
// Under a seal it also reads the repository's settings (seal.go).
//
// It walks the command as its shell would, keeping the working directory, the variables and
// what flows through each pipe, with a mark in place of whatever only a real run could tell.
// Each program that it reaches goes to scope.run, whichever shell named it.
package guard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/pattern"
)

// Call is one use of a tool.
type Call struct {
	Tool, Command string
	Cwd, Home     string
	Project       string // the project's root; Cwd stands in if this is empty
	// Parsed, if set, is what shell.Parse makes of Command. It spares the guard that work.
	Parsed        *syntax.File
	LeavesSandbox bool // it asks to run outside the sandbox
}

// Verdict is the guard's answer to a call.
type Verdict struct {
	Action   Action
	Findings []Finding // the rules that lead to Action, in the order met
}

// Finding is a rule that a call matched.
type Finding struct {
	Rule, Reason string
	Instead      string // a safer way; empty for an organisation's own rule
}

// String returns the findings as the model, or the person who is asked, reads them.
func (v Verdict) String() string {
	line := func(f Finding) string {
		return strings.TrimSpace(fmt.Sprintf("%s: %s %s", f.Rule, withFullStop(f.Reason), f.Instead))
	}
	return strings.Join(lists.Map(v.Findings, line), " ")
}

// withFullStop ends an administrator's reason as a sentence, so that it does not run into the next.
func withFullStop(reason string) string {
	if reason = strings.TrimSpace(reason); strings.TrimRight(reason, ".!?。") != reason {
		return reason
	}
	return reason + "."
}

// Judges reports whether the tool runs shell text.
func Judges(tool string) bool { return slices.Contains(judgedTools, tool) }

var judgedTools = strings.Split(Matcher, "|")

// Judge returns the verdict on a call. The result is the same on every host.
func (c Config) Judge(call Call) Verdict {
	if !Judges(call.Tool) || len(c.Block)+len(c.Ask)+len(c.Bans) == 0 {
		return Verdict{}
	}
	s := newScope(c, call)
	s.bans, s.unconfined = c.Bans, len(c.Bans) > 0 && (!c.Sandboxed || call.LeavesSandbox || runsAnyOf(c.Excluded, call))
	s.walk(call)
	if s.exhausted() {
		return Verdict{Block, []Finding{{
			Rule: Unreadable, Reason: "The command is too long or too deeply nested to judge.",
			Instead: "Split it into smaller commands.",
		}}}
	}
	var verdict Verdict
	for _, m := range s.matches {
		action := c.Action(m.rule)
		if action > verdict.Action {
			verdict = Verdict{Action: action}
		}
		if action == verdict.Action && action != Pass {
			verdict.Findings = append(verdict.Findings, c.finding(m))
		}
	}
	return verdict
}

// Reaches reports whether a call runs some command that passes the test, behind any wrappers and shells, on this machine.
// The test gets the program and its arguments.
func Reaches(call Call, test func(argv []string) bool) (reached bool) {
	s := newScope(Config{}, call)
	s.watch = func(argv []string) { reached = reached || test(argv) }
	s.walk(call)
	return reached
}

func (s *scope) walk(call Call) {
	if text := withoutMarks(call.Command); call.Tool == "PowerShell" {
		s.runPowerShell(text, "")
	} else if call.Parsed != nil && text == call.Command {
		s.nested(parseCost*len(text), func() string { return s.runFile(call.Parsed, "") })
	} else {
		s.runPOSIX(text, "")
	}
}

func (c Config) finding(m match) Finding {
	if m.unparsed {
		return Finding{
			Rule: m.rule, Reason: "The command does not parse, and it names a program that this rule covers.",
			Instead: "Mend its quotes and brackets.",
		}
	}
	if strings.HasPrefix(m.rule, banPrefix) {
		return Finding{m.rule, lists.Find(c.Bans, func(b Ban) bool { return b.Rule() == m.rule }).Reason, "Do the work without it."}
	}
	builtin := builtinNamed(m.rule)
	return Finding{m.rule, cmp.Or(builtin.Reason, c.ownRule(m.rule).Reason), builtin.Instead}
}

// Examples returns Bash commands that the named rule matches.
func (c Config) Examples(name string) []string {
	var examples []string
	if IsBuiltin(name) {
		examples = append(examples, builtinNamed(name).Example)
	}
	for _, rule := range c.Rules {
		for i := 0; rule.Name == name && i < max(len(rule.Flags), 1); i++ {
			words := slices.Concat([]string{rule.Program}, strings.Fields(rule.Subcommand), rule.Flags[i:min(i+1, len(rule.Flags))])
			examples = append(examples, strings.Join(words, " "))
		}
	}
	return examples
}

func newScope(c Config, call Call) *scope {
	s := &scope{cwd: "/", judgement: &judgement{
		home: unknown, foldCase: hasDrive(call.Cwd), budget: workBudget, own: c.Rules,
		families: lists.Filter(families, func(family patternTable) bool { return c.Action(family.rule) != Pass }),
		exported: map[string]bool{}, held: map[string][]string{}, aliases: map[string][]string{}, files: map[string]string{},
	}}
	if call.Home != "" {
		s.home = s.resolve(call.Home)
	}
	s.cwd = s.resolve(cmp.Or(call.Cwd, "project"))
	// A session that starts in the home directory or above it has no project whose files are fair game.
	if root := s.resolve(cmp.Or(call.Project, ".")); !pattern.Within(s.home, root) && root != "/" && !isUnknown(root) {
		s.project = root
	}
	return s
}
