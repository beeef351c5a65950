package syntax

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	guardAttributes = []attribute{
		{name: "block", types: stringsType, inFloor: true},
		{name: "ask", types: stringsType, inFloor: true},
		{name: "help", types: stringType},
	}
	guardRuleAttributes = []attribute{
		{name: "program", types: stringType, required: true, inFloor: true},
		{name: "subcommand", types: stringType, inFloor: true},
		{name: "flags", types: stringsType, inFloor: true},
		{name: "reason", types: stringType, required: true, inFloor: true},
	}
)

// guard reads the block as an object: help, the lists block and ask, and under rule the definitions by name.
// Every rule that is on is spelled out in a list, so that a floor can hold it and a drop can lift it.
func (r *reader) guard(block *hclsyntax.Block) *tree.Node {
	g := r.object(block, guardAttributes, "rule")
	if len(block.Body.Attributes)+len(block.Body.Blocks) == 0 {
		return WithDefaultGuardRules(g)
	}
	seen := map[string]tree.Pos{}
	var rules []tree.Field
	for _, nested := range block.Body.Blocks {
		if nested.Type == "rule" && r.labels(nested, 1) && r.unique(nested, seen) {
			rules = append(rules, tree.Field{
				Name: nested.Labels[0], At: position(nested.LabelRanges[0]), Value: r.object(nested, guardRuleAttributes),
			})
		}
	}
	if len(rules) > 0 {
		g = g.With(tree.NewObject(g.Origin, rules...), "rule")
	}
	var unlisted []*tree.Node
	for _, rule := range rules {
		unlisted = append(unlisted, tree.NewString(rule.Name, rule.Value.Origin))
	}
	unlisted = tree.Missing(tree.NewList(g.Origin, unlisted...),
		tree.NewList(g.Origin, slices.Concat(g.Get("block").Entries(), g.Get("ask").Entries())...))
	return withDefaultRules(withDefaultRules(withBlocked(g, unlisted...), "block"), "ask")
}

// WithDefaultGuardRules returns a guard block that names no rule, with the default ones blocked.
func WithDefaultGuardRules(g *tree.Node) *tree.Node {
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
