package diff

import (
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/secret"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// nameDeadRules adds to each tightening the allow rules that approved something before it, and approve nothing now.
func (p *pair) nameDeadRules() {
	evaluators := sync.OnceValue(func() evaluators { return p.evaluators(true) })
	kept := sync.OnceValue(p.keptAllowRules)
	for i := range p.changes {
		change := &p.changes[i]
		stops := p.stopsBy(change)
		if stops == nil {
			continue
		}
		for _, allow := range kept() {
			if stops(allow) && approvesSome(evaluators().before, allow) && !approvesSome(evaluators().after, allow) {
				change.DeadRules = append(change.DeadRules, result.DeadRule{
					Rule: secret.Mask(allow.Text), Place: allow.Node.Place(), Profiles: []string{p.after.Name},
				})
			}
		}
	}
}

// stopsBy returns a quick test of whether a change may be what stops an allow rule, or nil if it stops none.
func (p *pair) stopsBy(change *change) func(allow *permission.Rule) bool {
	switch {
	case change.Direction != stricter && change.Direction != mixed || change.Old:
		return nil
	case change.rule != nil && change.rule.List != permission.Allow:
		return change.rule.Covers
	case change.Key == catalog.KeyRulesLock:
		return func(allow *permission.Rule) bool { return allow.Scope != catalog.Managed }
	case strings.HasPrefix(change.Key, "guard.") && change.entry != nil:
		evaluator := p.after.Evaluator(p.system, resolve.Snippets...)
		return func(allow *permission.Rule) bool {
			return allow.Kind == permission.Command &&
				slices.ContainsFunc(allow.Examples(permission.ExamplePlace), func(call permission.Call) bool {
					d := evaluator.Decide(call, catalog.Default)
					return d.ByGuard && tree.Equal(d.Node, change.entry)
				})
		}
	}
	return nil
}

// keptAllowRules returns the new side's allow rules, those of its snippets included, that the old side has too.
func (p *pair) keptAllowRules() (kept []*permission.Rule) {
	for _, layer := range p.after.Layers(resolve.Snippets...) {
		kept = p.rules.Append(kept, catalog.RulesIn(layer.Settings, permission.Allow), permission.Allow, layer.Scope)
	}
	old := tree.NewSet(catalog.RulesIn(p.before.Joined(), permission.Allow).Entries(), len(kept))
	return lists.Filter(kept, func(r *permission.Rule) bool { return old.Has(r.Node) })
}

func approvesSome(evaluator *permission.Evaluator, allow *permission.Rule) bool {
	return slices.ContainsFunc(allow.Examples(permission.ExamplePlace), func(call permission.Call) bool {
		return evaluator.Decide(call, catalog.Default).Verdict == permission.Allow
	})
}
