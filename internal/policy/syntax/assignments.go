package syntax

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Assignments is an assignments block. Absent attributes and blocks are nil.
type Assignments struct {
	Declaration
	Inventory, Columns *tree.Node
	Gateway            *tree.Node // as an object
	Rules, Rings       []Selection
	Uses               []Use
}

// Selection is an assign or a ring block: its label, and its attributes as an object.
type Selection struct{ Label, Body *tree.Node }

var (
	assignmentsAttributes = []attribute{{name: "inventory", types: stringType}, {name: "columns", types: objectType}}
	selectorAttributes    = []attribute{
		{name: "groups", types: stringsType},
		{name: "users", types: stringsType},
		{name: "hosts", types: stringsType},
		{name: "systems", types: stringsType},
	}
	assignAttributes  = append([]attribute{{name: "under", types: stringType}}, selectorAttributes...)
	ringAttributes    = append([]attribute{{name: "percent", types: catalog.ParseTypes("number")}}, selectorAttributes...)
	gatewayAttributes = []attribute{
		{name: "email_domains", types: stringsType},
		{name: "system", types: stringType},
		{name: "require_loaded_settings", types: boolType},
	}
)

func (r *reader) assignments(block *hclsyntax.Block) *Assignments {
	a := &Assignments{}
	r = r.declare(&a.Declaration, block).recording(&a.Uses)
	r.labels(block, 0)
	body := r.object(block, assignmentsAttributes, "assign", "ring", "gateway")
	a.Inventory, a.Columns = body.Get("inventory"), body.Get("columns")
	selection := func(nested *hclsyntax.Block, known []attribute) Selection {
		return Selection{tree.NewString(nested.Labels[0], r.origin(nested)), r.object(nested, known)}
	}
	seen := map[string]tree.Pos{}
	for _, nested := range block.Body.Blocks {
		switch kind := nested.Type; {
		case kind == "assign" && r.labels(nested, 1):
			a.Rules = append(a.Rules, selection(nested, assignAttributes))
		case kind == "ring" && r.labels(nested, 1) && r.unique(nested, seen):
			a.Rings = append(a.Rings, selection(nested, ringAttributes))
		case kind == "gateway" && r.labels(nested, 0) && r.unique(nested, seen):
			a.Gateway = r.object(nested, gatewayAttributes)
		}
	}
	return a
}
