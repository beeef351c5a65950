package audit

import (
	"strings"

	"github.com/ccfleet/ccfleet/compiler/internal/resolve"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/secret"
)

// worry ranks a verdict for the question "who can?", to which unknown may mean yes. No verdict at all ranks lowest.
func worry(v permission.Verdict) int {
	if v == permission.Unknown {
		return 2*permission.Allow.Freedom() - 1
	}
	return 2 * v.Freedom()
}

// can returns, for each call, the loosest verdict of any mode that the profile permits, with its snippets or without.
func (s subject) can(calls []permission.Call) []Cell {
	cells := make([]Cell, len(calls))
	if len(calls) == 0 {
		return cells
	}
	policies := []*permission.Policy{s.Policy()}
	if s.User != nil || s.Project != nil {
		policies = append(policies, s.Policy(resolve.Snippets...))
	}
	for i, call := range calls {
		loosest, where := loosestOf(policies[0], call)
		for _, withSnippets := range policies[1:] {
			if d, modes := loosestOf(withSnippets, call); worry(d.Verdict) > worry(loosest.Verdict) {
				loosest, where = d, modes+", with the snippets"
			}
		}
		level := Partial
		switch loosest.Verdict {
		case permission.Deny:
			level = Closed
		case permission.Allow:
			level = Open
		}
		cells[i] = s.cell(level, string(loosest.Verdict), loosest.Node, secret.Mask("In "+where+": "+loosest.String()+"."))
	}
	return cells
}

// loosestOf returns the loosest decision, and names the modes that give its verdict.
func loosestOf(policy *permission.Policy, call permission.Call) (loosest permission.Decision, where string) {
	var modes []string
	for _, mode := range policy.Modes() {
		switch d := policy.Decide(call, mode); {
		case d.Verdict == loosest.Verdict:
			modes = append(modes, string(mode))
		case worry(d.Verdict) > worry(loosest.Verdict):
			loosest, modes = d, []string{string(mode)}
		}
	}
	if len(modes) == len(policy.Modes()) {
		return loosest, "every mode"
	}
	return loosest, strings.Join(modes, " or ") + " mode"
}
