package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
)

var (
	shadowedRule   = diag.Define("shadowed-rule", diag.Warning)
	askSoftensDeny = diag.Define("ask-softens-deny", diag.Warning)
)

// mostComparisons bounds the search in a policy with tens of thousands of rules for one program.
const mostComparisons = 2_000_000

// checkShadows reports the rules that a stronger list always beats.
func checkShadows(r *run) {
	stronger, budget := newRuleIndex(len(r.evaluator.Rules(permission.Deny))+len(r.evaluator.Rules(permission.Ask))), mostComparisons
	pipes := slices.ContainsFunc(r.evaluator.Rules(permission.Deny), func(rule *permission.Rule) bool {
		return strings.Contains(rule.Spec, "|")
	})
	for i, list := range permission.Lists {
		rules := r.evaluator.Rules(list)
		for _, rule := range rules {
			if i == 0 || budget < 0 || rule.Fault != nil || rule.Node.Derived != nil {
				continue
			}
			if list == permission.Ask && (pipes || rule.Literal() != "") && r.softens(rule, &budget) {
				continue
			}
			if wider := stronger.covering(rule, &budget); wider != nil {
				r.Add(shadowedRule, rule.Node.Pos, "the %s rule %s never decides", list, rule.Node).
					Key(keyOf(rule)).See(wider.Node.Pos, "this always wins").
					Detail("The client tries deny, then ask, then allow, whichever file holds a rule, and so finds %[1]s first. "+
						"Narrow %[1]s, or remove this rule.", wider.Text)
			}
		}
		if list != permission.Allow {
			stronger.add(rules)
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
		finding := r.Add(askSoftensDeny, ask.Node.Pos, "the ask rule %s turns a denial into a prompt", ask.Node).
			Key(keyOf(ask)).See(deny.Node.Pos, "this does not decide").
			Detail("For %s the client finds the ask rule first, so a person can approve it. "+
				"Remove the ask rule, unless that is meant.", softening.Call)
		if !softening.OfCommand {
			finding.Severity(diag.Note)
		}
		return softening.OfCommand
	}
	return false
}

// ruleIndex groups rules so that each is compared only with those that could cover it:
// commands by their program, paths by their tool, and the rest together.
// The groups are chains through one slice, since a fleet builds an index for every profile.
type ruleIndex struct {
	first map[string]int32 // a group's start in links, or 0
	links []link
}

type link struct {
	rule *permission.Rule
	next int32
}

func newRuleIndex(size int) *ruleIndex {
	return &ruleIndex{make(map[string]int32, size), make([]link, 1, size+1)}
}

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

func (index *ruleIndex) add(rules []*permission.Rule) {
	// A "!" rule may reopen part of any relative path rule.
	excepted := slices.ContainsFunc(rules, func(rule *permission.Rule) bool { return rule.Negated })
	for _, rule := range slices.Backward(rules) {
		if !excepted || rule.Kind != permission.Path || rule.Anchor != permission.AtWorkingDirectory {
			name := bucket(rule)
			index.links = append(index.links, link{rule, index.first[name]})
			index.first[name] = int32(len(index.links) - 1)
		}
	}
}

// covering returns a rule that covers this one: a deny rule if there is any, since that is what wins.
func (index *ruleIndex) covering(rule *permission.Rule, budget *int) (found *permission.Rule) {
	for _, name := range []string{bucket(rule), ""} {
		for i := index.first[name]; i != 0; i = index.links[i].next {
			wider := index.links[i].rule
			if *budget--; !wider.Covers(rule) {
				continue
			}
			if wider.List == permission.Deny {
				return wider
			}
			found = cmp.Or(found, wider)
		}
	}
	return found
}
