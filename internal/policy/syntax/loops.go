package syntax

import (
	"maps"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/ccfleet/ccfleet/internal/tree"
)

func (e *evaluator) loop(x *hclsyntax.ForExpr, origin tree.Origin) *tree.Node {
	collection := e.value(x.CollExpr)
	if collection == nil {
		return nil
	}
	if collection.Kind < tree.List || x.Group {
		e.fault(invalidExpression, origin.Pos, "for takes a list or an object, and does not group").
			Detail("Write [for x in LIST : ...] or {for k, v in OBJECT : k => ...}.")
		return nil
	}
	outer := e.variables
	defer func() { e.variables = outer }()
	e.variables = map[string]*tree.Node{}
	maps.Copy(e.variables, outer)

	list, object, reported := tree.NewList(origin), newObjectBuilder(e, origin), len(e.into.Faults)
	step := func(key, value *tree.Node) {
		// One fault in the body is enough; every later turn would repeat it.
		if len(e.into.Faults) > reported || e.refused {
			return
		}
		e.variables[x.KeyVar], e.variables[x.ValVar] = key, value
		switch {
		case x.CondExpr != nil && !e.condition(x.CondExpr): // filtered out
		case x.KeyExpr != nil:
			object.add(e.key(x.KeyExpr), e.value(x.ValExpr))
		default:
			if item := e.value(x.ValExpr); item != nil {
				list.Items = append(list.Items, item)
			}
		}
	}
	for i, item := range collection.Items {
		step(tree.NewInt(i, item.Origin), item)
	}
	for _, field := range collection.SortedMembers() {
		step(tree.NewString(field.Name, tree.Origin{Pos: field.At}), field.Value)
	}
	if x.KeyExpr != nil {
		return object.node
	}
	return list
}

func (e *evaluator) condition(expression hclsyntax.Expression) bool {
	value := e.value(expression)
	if value != nil && value.Kind != tree.Bool {
		e.fault(invalidExpression, position(expression.Range()), "the condition is %s", value.Kind).
			Detail("Write a comparison with == or !=.")
	}
	return value.IsTrue()
}
