package syntax

import "github.com/ccfleet/ccfleet/internal/tree"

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

func (r *reader) assignments(block block) *Assignments {
	a := &Assignments{}
	r = r.declare(&a.Declaration, block).recording(&a.Uses)
	r.hasLabels(block)
	body := r.object(block)
	a.Inventory, a.Columns = body.Get("inventory"), body.Get("columns")
	for _, nested := range r.nested(block) {
		switch body := r.object(nested); nested.Type {
		case "assign":
			a.Rules = append(a.Rules, Selection{tree.NewString(nested.Labels[0], body.Origin), body})
		case "ring":
			a.Rings = append(a.Rings, Selection{tree.NewString(nested.Labels[0], body.Origin), body})
		case "gateway":
			a.Gateway = body
		}
	}
	return a
}
