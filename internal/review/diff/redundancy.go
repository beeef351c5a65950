package diff

import (
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// redundant says why adding or removing a rule makes no difference, or returns "" if it does.
func (d *document) redundant(r rule, side, other *version, direction result.Direction) string {
	if r.Kind == permission.Inert {
		if r.Fault == nil || r.Fault.Problem == permission.UnknownTool {
			return ""
		}
		return "The rule matches nothing: " + r.Fault.Why + "."
	}
	beyondProject := r.Anchor == permission.AtHome || r.Anchor == permission.AtRoot || r.Scope == catalog.User
	candidates := [][]rule{other.pooled[r.List]}
	switch {
	case r.List == permission.Ask:
		candidates = append(candidates, other.pooled[permission.Deny], side.pooled[permission.Deny])
	case r.List == permission.Deny:
		if d.holdsOffAsk(r, side, other) {
			return ""
		}
	case r.Kind == permission.Path && r.Tool == "Edit" && beyondProject:
		// It grants reads as well, which only matters outside the project.
	case askOutranks(r, side.settings):
		candidates = append(candidates, side.pooled[permission.Deny], side.pooled[permission.Ask])
	default:
		candidates = append(candidates, side.pooled[permission.Deny])
	}
	for _, rules := range candidates {
		for i := range rules {
			if !rules[i].Covers(r.Rule) || len(rules[i].exemptions) > 0 || d.onlyToolsCovered(r, rules[i]) {
				continue
			}
			wide := rules[i] // copied only now, since the loop is hot
			// If the rule was replaced by a wider one, the wider one's change is the one to report.
			kept := slices.ContainsFunc(side.pooled[wide.List], func(kept rule) bool { return kept.Text == wide.Text })
			switch widened := direction == stricter && !kept; {
			case !widened && d.mattersBeside(r, wide):
			case !kept && !side.old:
				return "It replaces the " + string(wide.List) + " rule " + wide.Node.String() + ", whose removal is what matters."
			default:
				return "The " + string(wide.List) + " rule " + wide.Node.String() + " covers it."
			}
		}
	}
	return ""
}

// askOutranks reports whether an ask rule that covers this allow rule leaves it nothing to approve.
// Path and name rules under ask miss some calls, and a WebFetch allow also opens the sandbox to its host.
func askOutranks(allow rule, settings *tree.Node) bool {
	if allow.Tool == "WebFetch" {
		return !alone(settings).FetchAllowDoesMore()
	}
	isFileTool := allow.Tool == "Read" || allow.Tool == "Edit" || allow.Tool == "Write"
	return allow.Kind == permission.Command || allow.Kind == permission.WholeTool && !isFileTool
}

// rulePair is the cache key of mattersBeside: a rule, a rule that covers it, and the settings that affect the two.
type rulePair struct {
	narrow, wide     *tree.Node
	narrowIn, wideIn permission.Verdict
	scope            catalog.Scope
	autoLock         *tree.Node
	autoAllow        bool
}

// mattersBeside reports whether a rule still changes some verdict beside a wider one, as an exact command does beside a
// wildcard that auto mode ignores. The two are tried alone, so the answer holds for every profile that has both.
func (d *document) mattersBeside(narrow, wide rule) bool {
	t := rulePair{narrow: narrow.Node, wide: wide.Node, narrowIn: narrow.List, wideIn: wide.List, scope: narrow.Scope}
	t.autoAllow = d.sandboxOf(d.before).Approves() || d.sandboxOf(d.after).Approves()
	if autoLock(d.before.profile.Managed).Value != nil {
		t.autoLock = autoLock(d.after.profile.Managed).Value
	}
	return d.triedPairs.Get(t, func() bool { return d.tryPair(t, narrow, wide) })
}

func (d *document) tryPair(t rulePair, narrow, wide rule) bool {
	backgrounds := []*tree.Node{tree.NewObject(tree.Origin{}).With(t.autoLock, catalog.KeyTopAutoLock)}
	if on := tree.NewBool(true, tree.Origin{}); t.autoAllow {
		backgrounds = append(backgrounds, backgrounds[0].Set(catalog.KeySandboxEnabled, on).Set(catalog.KeySandboxApproves, on))
	}
	return slices.ContainsFunc(backgrounds, func(background *tree.Node) bool {
		layers := []client.Layer{narrow.layer(), wide.layer(), {Scope: catalog.Managed, Settings: background}}
		evaluator := func(stack client.Stack) *permission.Evaluator {
			return permission.NewEvaluator(permission.ExamplePlace, client.NewView(catalog.AnySystem, stack, nil))
		}
		return evaluators{evaluator(layers[1:]), evaluator(layers), &d.rules}.first(examples(narrow.Rule), catalog.Modes, mixed) != nil
	})
}

// layer returns a document that holds only the rule.
func (r rule) layer() client.Layer {
	return client.Layer{Scope: r.Scope, Settings: (*tree.Node)(nil).Set(catalog.RulesKey(r.List), tree.NewList(r.Node.Origin, r.Node))}
}

// joinedRules returns a list of one side's profile with its snippets, since an ask rule of any file can beat a deny rule of any other.
func (d *document) joinedRules(side *version, list permission.Verdict) []*permission.Rule {
	return d.rules.Append(nil, catalog.RulesIn(side.profile.Joined(), list), list, catalog.Managed)
}

// softening corrects the change for an ask rule that wins over a deny rule of both policies, and returns whether it is one.
func (d *document) softening(change *change, ask rule, side, other *version) bool {
	if ask.List != permission.Ask || ask.Kind != permission.Command || d.scope == floorScope {
		return false
	}
	for _, deny := range d.joinedRules(side, permission.Deny) {
		softened := ask.Softens(deny)
		alsoSoftened := func(old *permission.Rule) bool { return ask.Softens(old) != nil }
		if softened == nil || !slices.ContainsFunc(d.joinedRules(other, permission.Deny), alsoSoftened) {
			continue
		}
		managed := slices.ContainsFunc(side.pooled[permission.Deny], func(r rule) bool { return r.Node == deny.Node })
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

// softeningBehindWrapper does the same where the deny rule is for a wrapper, as in "sudo COMMAND".
func (d *document) softeningBehindWrapper(change *change, ask rule, side *version) bool {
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

// holdsOffAsk reports whether only this deny rule keeps an ask rule for the same exact command from winning.
func (d *document) holdsOffAsk(deny rule, side, other *version) bool {
	return deny.Literal() != "" &&
		slices.ContainsFunc(slices.Concat(d.joinedRules(side, permission.Ask), d.joinedRules(other, permission.Ask)), deny.SameLiteral) &&
		!slices.ContainsFunc(other.pooled[permission.Deny], func(r rule) bool { return r.SameLiteral(deny.Rule) })
}
