package diff

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
)

// joinedRules returns a list of one side's profile with its snippets, since an ask rule of any file can beat a deny rule of any other.
func (d *document) joinedRules(side ruleSet, list permission.Verdict) []*permission.Rule {
	profile := d.pair.after
	if side.old {
		profile = d.pair.before
	}
	return d.rules.Append(nil, catalog.RulesIn(profile.Joined(), list), list, catalog.Managed)
}

// softening rewrites the change of an ask rule that beats a deny rule on both sides, and reports whether it is one.
func (d *document) softening(change *change, ask rule, side, other ruleSet) bool {
	if ask.List != permission.Ask || ask.Kind != permission.Command || d.scope == floorScope {
		return false
	}
	for _, deny := range d.joinedRules(side, permission.Deny) {
		softened := ask.Softens(deny)
		alsoSoftened := func(old *permission.Rule) bool { return ask.Softens(old) != nil }
		if softened == nil || !slices.ContainsFunc(d.joinedRules(other, permission.Deny), alsoSoftened) {
			continue
		}
		managed := slices.ContainsFunc(side.pooled[permission.Deny], func(r rule) bool { return r.node == deny.Node })
		if change.Direction = change.Direction.Reversed(); !managed || !deny.Covers(ask.Rule) {
			change.Direction = mixed
		}
		change.Detail = "The client finds this rule before the deny rule " + deny.Node.String() + "."
		change.probe = &probe{snippets: d.scope != catalog.Managed || !managed, calls: func() []permission.Call {
			return append(examples(ask.Rule), softened.Call)
		}}
		return true
	}
	return d.softeningBehindWrapper(change, ask, side)
}

// softeningBehindWrapper is softening for a denied wrapper, as in "sudo COMMAND". The guard may still refuse that.
func (d *document) softeningBehindWrapper(change *change, ask rule, side ruleSet) bool {
	if ask.Literal() == "" {
		return false
	}
	for _, deny := range d.joinedRules(side, permission.Deny) {
		call, softened := ask.BehindWrapper(deny)
		if !softened {
			continue
		}
		direction := change.Direction.Reversed()
		for _, snippets := range []bool{false, true} {
			if d.evaluators(snippets).first([]permission.Call{call}, []catalog.Mode{catalog.Default}, direction) != nil {
				change.Direction = mixed
				change.Detail = "The client finds this rule before the deny rule " + deny.Node.String() +
					". End it with \" *\" to keep the denial."
				change.probe = &probe{snippets: snippets, calls: func() []permission.Call { return append(examples(ask.Rule), call) }}
				return true
			}
		}
	}
	return false
}

// holdsOffAsk reports whether a deny rule spells out a command that an ask rule does too, and the other side has no such deny rule.
func (d *document) holdsOffAsk(deny rule, side, other ruleSet) bool {
	return deny.Literal() != "" &&
		slices.ContainsFunc(slices.Concat(d.joinedRules(side, permission.Ask), d.joinedRules(other, permission.Ask)), deny.SameLiteral) &&
		!slices.ContainsFunc(other.pooled[permission.Deny], func(r rule) bool { return r.SameLiteral(deny.Rule) })
}
