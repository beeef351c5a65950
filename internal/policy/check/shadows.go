package check

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	shadowedRule   = diag.Define("shadowed-rule", diag.Warning)
	askSoftensDeny = diag.Define("ask-softens-deny", diag.Warning)
)

// Banned is a grant, a use or a test that a ban overrules. It is no error, so that an emergency waits for no team.
var Banned = diag.Define("banned", diag.Warning)

// BanSource is the source of the values that are derived from a ban block.
const BanSource = "ban"

// IsBanned reports whether the value is derived from one.
func IsBanned(value *tree.Node) bool {
	return value != nil && value.Derived != nil && value.Derived.From == BanSource
}

// mostComparisons bounds the search in a policy with tens of thousands of rules for one program.
const mostComparisons = 2_000_000

// checkShadows reports the rules that a stronger list always beats.
func checkShadows(r *run) {
	denies, asks := r.evaluator.Rules(permission.Deny), r.evaluator.Rules(permission.Ask)
	pipes := slices.ContainsFunc(denies, func(rule *permission.Rule) bool { return strings.Contains(rule.Spec, "|") })
	denied, asked, budget := indexOf(denies), indexOf(asks), mostComparisons
	for _, rule := range slices.Concat(asks, r.evaluator.Rules(permission.Allow)) {
		if budget < 0 || rule.Fault != nil || rule.Node.Derived != nil {
			continue
		}
		if rule.List == permission.Ask && (pipes || rule.Literal() != "") && r.softens(rule, &budget) {
			continue
		}
		wider := denied.covering(rule, &budget)
		if wider == nil && rule.List == permission.Allow {
			wider = asked.covering(rule, &budget)
		}
		if wider != nil && IsBanned(wider.Node) {
			r.addRule(Banned, rule, "the %s rule %s is banned", rule.List, rule.Node).See(wider.Node.Pos, "the ban").
				Detail("The rule does nothing while this stands: %s", wider.Node.Derived.Reason)
		} else if wider != nil {
			r.addRule(shadowedRule, rule, "the %s rule %s never decides", rule.List, rule.Node).See(wider.Node.Pos, "this always wins").
				Detail("The client tries deny, then ask, then allow, whichever file holds a rule, and so finds %[1]s first. "+
					"Narrow %[1]s, or remove this rule.", wider.Text)
		}
	}
}

// softens reports an ask rule that wins over a deny rule, which authors do not expect.
func (r *run) softens(ask *permission.Rule, budget *int) bool {
	denies := r.evaluator.Rules(permission.Deny)
	*budget -= len(denies)
	for _, deny := range denies {
		softening := ask.Softens(deny)
		if softening == nil || !softening.HoldsIn(r.evaluator, ask) {
			continue
		}
		r.addRule(askSoftensDeny, ask, "the ask rule %s turns a denial into a prompt", ask.Node).
			See(deny.Node.Pos, "this does not decide").LowerIf(!softening.OfCommand, diag.Note).
			Detail("For %s the client finds the ask rule first, so a person can approve it. "+
				"Remove the ask rule, unless that is meant.", softening.Call)
		return softening.OfCommand
	}
	return false
}

// ruleIndex groups a list's rules so that each is compared only with those that could cover it:
// commands by their program, paths by their tool, and the rest together.
type ruleIndex map[string][]*permission.Rule

func bucket(rule *permission.Rule) string {
	if rule.Kind == permission.Path {
		return rule.Tool
	}
	program := rule.Program()
	if rule.Kind == permission.Command && !strings.HasPrefix(rule.Spec[min(len(program), len(rule.Spec)):], "*") {
		return program
	}
	return ""
}

func indexOf(rules []*permission.Rule) ruleIndex {
	index := make(ruleIndex, len(rules))
	// A "!" rule may reopen part of any relative path rule.
	excepted := slices.ContainsFunc(rules, func(rule *permission.Rule) bool { return rule.Negated })
	for _, rule := range rules {
		if name := bucket(rule); !excepted || rule.Kind != permission.Path || rule.Anchor != permission.AtWorkingDirectory {
			index[name] = append(index[name], rule)
		}
	}
	return index
}

// covering returns a rule that covers this one, or nil.
func (index ruleIndex) covering(rule *permission.Rule, budget *int) *permission.Rule {
	for _, name := range []string{bucket(rule), ""} {
		for _, wider := range index[name] {
			if *budget--; wider.Covers(rule) {
				return wider
			}
		}
	}
	return nil
}
