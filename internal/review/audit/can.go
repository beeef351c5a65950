package audit

import (
	"fmt"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/secret"
	"github.com/ccfleet/ccfleet/internal/text"
)

// worry ranks a verdict for the question "who can?", to which unknown may mean yes. No verdict at all ranks lowest.
func worry(v permission.Verdict) int {
	if v == permission.Unknown {
		return 2*permission.Allow.Freedom() - 1
	}
	return 2 * v.Freedom()
}

// can returns the call's loosest verdict in any mode that the profile permits, whatever a person's own files add.
func (s subject) can(call permission.Call) result.Cell {
	evaluator := s.Fleet.Rules.Evaluator(permission.ExamplePlace, s.view)
	loosest, where := loosestOf(evaluator, call)
	if s.User != nil || s.Project != nil {
		withSnippets := s.Fleet.Rules.Evaluator(permission.ExamplePlace, s.View(s.view.System(), resolve.Snippets...))
		if d, modes := loosestOf(withSnippets, call); worry(d.Verdict) > worry(loosest.Verdict) {
			loosest, where = d, modes+", with the snippets"
		}
	}
	sentences := []string{secret.Mask("In " + where + ": " + loosest.String() + ".")}
	written, verdict, by := loosest.Verdict, loosest.Verdict, ""
	for _, own := range evaluator.Reopenings(call, s.MCP) {
		if d, _ := loosestOf(own.Evaluator, call); worry(d.Verdict) > worry(verdict) {
			verdict, by = d.Verdict, own.By
		}
	}
	if by != "" {
		sentences = append(sentences, fmt.Sprintf("That is %s, and a person's own settings can make it %s with %s.", written, verdict, by))
	}
	level := result.Partial
	switch {
	case verdict == permission.Allow:
		level = result.Open
	case verdict == permission.Deny && len(s.unsealed) > 0:
		sentences = append(sentences, unsealedCaveat)
	case verdict == permission.Deny:
		level = result.Closed
	}
	return s.cell(level, string(verdict), loosest.Node, sentences...)
}

// loosestOf returns the loosest decision, and names the modes that give its verdict.
func loosestOf(evaluator *permission.Evaluator, call permission.Call) (loosest permission.Decision, where string) {
	var modes []string
	for _, mode := range evaluator.Modes() {
		switch d := evaluator.Decide(call, mode); {
		case d.Verdict == loosest.Verdict:
			modes = append(modes, string(mode))
		case worry(d.Verdict) > worry(loosest.Verdict):
			loosest, modes = d, []string{string(mode)}
		}
	}
	if len(modes) == len(evaluator.Modes()) {
		return loosest, "every mode"
	}
	return loosest, text.Series(modes, "or") + " mode"
}
