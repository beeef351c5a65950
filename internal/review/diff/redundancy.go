package diff

import (
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// redundant says why a rule of one side makes no difference against the other, or returns "".
func (d *document) redundant(r rule, side, other ruleSet, direction result.Direction) string {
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
			// A rule that was widened is plainly looser, whatever the narrow one did besides.
			kept := slices.ContainsFunc(side.pooled[wide.List], func(kept rule) bool { return kept.Text == wide.Text })
			switch widened := direction == stricter && !kept; {
			case !widened && d.mattersBeside(r, wide):
			case !kept && !side.old:
				return "It replaces the " + string(wide.List) + " rule " + wide.node.String() + ", whose removal is what matters."
			default:
				return "The " + string(wide.List) + " rule " + wide.node.String() + " covers it."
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

// rulePair is a rule beside one that covers it, and the settings that bear on how the client treats the two.
type rulePair struct {
	narrow, wide     *tree.Node
	narrowIn, wideIn permission.Verdict
	scope            catalog.Scope
	autoLock         *tree.Node
	autoAllow        bool
}

// mattersBeside reports whether a rule changes some verdict beside one that matches all its calls, as an
// exact command does beside a wildcard that auto mode ignores. The two are tried with no other rule
// to hide the difference, so the answer holds for every profile that inherits them.
func (d *document) mattersBeside(narrow, wide rule) bool {
	t := rulePair{narrow: narrow.node, wide: wide.node, narrowIn: narrow.List, wideIn: wide.List, scope: narrow.Scope}
	t.autoAllow = d.sandboxApproves(d.pair.before) || d.sandboxApproves(d.pair.after)
	if autoLock(d.pair.before.Managed).Value != nil {
		t.autoLock = autoLock(d.pair.after.Managed).Value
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
		policy := func(stack client.Stack) *permission.Evaluator {
			return permission.NewEvaluator(permission.ExamplePlace, client.NewView(catalog.AnySystem, stack, nil))
		}
		return evaluators{policy(layers[1:]), policy(layers), &d.rules}.first(examples(narrow.Rule), catalog.Modes, mixed) != nil
	})
}

// layer returns a document that holds only the rule.
func (r rule) layer() client.Layer {
	return client.Layer{Scope: r.Scope, Settings: (*tree.Node)(nil).Set(catalog.RulesKey(r.List), tree.NewList(r.node.Origin, r.node))}
}
