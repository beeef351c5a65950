package syntax

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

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
func (r *reader) guard(block *hclsyntax.Block) *tree.Node {
	g := r.object(block, guardAttributes, "rule")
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
	return g
}
