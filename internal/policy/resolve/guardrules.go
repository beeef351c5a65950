package resolve

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// spelledOut returns a guard block in which a list names every rule that is on, so that a floor can hold the rule and a drop can lift it.
// An empty block blocks the default rules, and a rule that is defined and not listed is blocked. The block may be nil.
func (f *Fleet) spelledOut(g *tree.Node) *tree.Node {
	if g == nil {
		return nil
	}
	return f.guardBlocks.Get(g, func() *tree.Node {
		if len(g.Fields) == 0 {
			return blockingDefaults(g)
		}
		defined := tree.NewList(g.Origin)
		for _, rule := range g.Get("rule").Members() {
			defined.Items = append(defined.Items, tree.NewString(rule.Name, rule.Value.Origin))
		}
		unlisted := tree.Missing(defined, tree.NewList(g.Origin, GuardNames(g)...))
		return withDefaultRules(withDefaultRules(withBlocked(g, unlisted...), "block"), "ask")
	})
}

// blockingDefaults returns a guard block that names no rule, with the default ones blocked.
func blockingDefaults(g *tree.Node) *tree.Node {
	return withDefaultRules(withBlocked(g, tree.NewString(catalog.Defaults, g.Origin)), "block")
}

func withBlocked(g *tree.Node, names ...*tree.Node) *tree.Node {
	if len(names) == 0 {
		return g
	}
	return g.With(tree.NewList(g.Origin, slices.Concat(g.Get("block").Entries(), names)...), "block")
}

// withDefaultRules replaces "$defaults" in a list by the default rules that neither list names.
func withDefaultRules(g *tree.Node, list string) *tree.Node {
	marker := g.Get(list).Find(catalog.Defaults)
	if marker == nil {
		return g
	}
	names := slices.DeleteFunc(slices.Clone(g.Get(list).Items), func(name *tree.Node) bool { return name.Text == catalog.Defaults })
	for _, name := range guard.Default().Block {
		if g.Get("block").Find(name) == nil && g.Get("ask").Find(name) == nil {
			names = append(names, tree.NewString(name, marker.Origin))
		}
	}
	return g.With(tree.NewList(g.Get(list).Origin, names...), list)
}
