package audit

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/internal/resolve"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/review"
	"github.com/ccfleet/ccfleet/internal/secret"
)

// byWorry orders verdicts for the question "who can?", to which unknown may mean yes.
var byWorry = []permission.Verdict{permission.Deny, permission.Ask, permission.Classifier, permission.Unknown, permission.Allow}

// can returns, for each call, the loosest verdict of any mode that the profile permits, with its snippets or without.
func (s subject) can(calls []permission.Call) []review.Cell {
	cells := make([]review.Cell, len(calls))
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
			if d, modes := loosestOf(withSnippets, call); slices.Index(byWorry, d.Verdict) > slices.Index(byWorry, loosest.Verdict) {
				loosest, where = d, modes+", with the snippets"
			}
		}
		level := review.Partial
		switch loosest.Verdict {
		case permission.Deny:
			level = review.Closed
		case permission.Allow:
			level = review.Open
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
		case slices.Index(byWorry, d.Verdict) > slices.Index(byWorry, loosest.Verdict):
			loosest, modes = d, []string{string(mode)}
		}
	}
	if len(modes) == len(policy.Modes()) {
		return loosest, "every mode"
	}
	return loosest, strings.Join(modes, " or ") + " mode"
}
