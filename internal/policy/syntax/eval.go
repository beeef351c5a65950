package syntax

import (
	"maps"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	invalidExpression = diag.Define("invalid-expression", diag.Error)
	nullValue         = diag.Define("null-value", diag.Error)
)

// evaluator turns one attribute's expression into a tree. It walks the syntax itself,
// because hcl's own evaluation loses positions, repeated keys and a string's exact bytes.
// Methods return nil for a value that has been reported.
type evaluator struct {
	*reader
	variables map[string]*tree.Node // of the enclosing for expressions
	depth     int
	growth    int             // values made so far, beyond those written out
	refused   bool            // a limit was passed, so the rest is skipped
	used      map[*named]bool // the names that were looked up
	found     []Use           // the locals and files that the expression depends on
	listed    map[useID]bool  // those in found
}

func (r *reader) evaluate(expression hclsyntax.Expression, of *Term) *tree.Node {
	e := evaluator{reader: r, used: map[*named]bool{}, listed: map[useID]bool{}}
	value := e.value(expression)
	if e.refused {
		e.into.Incomplete = true
		return nil
	}
	mentions := mentionsOf(value)
	for _, use := range e.found {
		use.Attribute, use.InFloor = of.Name, of.InFloor
		if use.File != nil && use.File.values[r.system].Path != "" {
			use.Ships = mentions(use.File.values[r.system].Path)
		}
		if r.uses != nil {
			*r.uses = append(*r.uses, use)
		}
	}
	return value
}

func (e *evaluator) originOf(expression hclsyntax.Expression) tree.Origin {
	return tree.Origin{Pos: position(expression.Range()), Owner: e.into.Owner}
}

// grow charges the budgets for values that were not written out, and reports whether to go on.
func (e *evaluator) grow(values int, at tree.Pos) bool {
	if e.refused {
		return false
	}
	e.growth += values
	if e.growth > maxExpressionGrowth {
		e.fault(diag.OverLimit, at, "the expression expands to more than %d values", maxExpressionGrowth).
			Detail("Look for locals that repeat each other, or for nested for expressions.")
		e.refused = true
	} else {
		e.source.growth += int64(values)
		e.refused = e.names.growth.Add(int64(values)) > maxPolicyGrowth
	}
	return !e.refused
}

// descend enters one more level of nesting; the caller defers ascend.
func (e *evaluator) descend(at tree.Pos) bool {
	if e.depth++; e.depth > tree.MaxNesting && !e.refused {
		diag.RefuseNesting(&e.into.Faults, at)
		e.refused = true
	}
	return !e.refused
}

func (e *evaluator) ascend() { e.depth-- }

func (e *evaluator) value(expression hclsyntax.Expression) *tree.Node {
	origin := e.originOf(expression)
	defer e.ascend()
	if !e.descend(origin.Pos) || e.variables != nil && !e.grow(1, origin.Pos) {
		return nil
	}
	switch x := expression.(type) {
	case *hclsyntax.LiteralValueExpr:
		return e.literal(x, origin)
	case *hclsyntax.TemplateExpr:
		return e.template(x.Parts, origin)
	case *hclsyntax.TemplateWrapExpr:
		return e.template([]hclsyntax.Expression{x.Wrapped}, origin)
	case *hclsyntax.TupleConsExpr:
		list := &tree.Node{Origin: origin, Kind: tree.List, Items: make([]*tree.Node, 0, len(x.Exprs))}
		for _, element := range x.Exprs {
			if item := e.value(element); item != nil {
				list.Items = append(list.Items, item)
			}
		}
		return list
	case *hclsyntax.ObjectConsExpr:
		object := newObjectBuilder(e, origin)
		for _, item := range x.Items {
			object.add(e.key(item.KeyExpr), e.value(item.ValueExpr))
		}
		return object.node
	case *hclsyntax.ScopeTraversalExpr:
		return e.reference(x.Traversal, origin.Pos)
	case *hclsyntax.ForExpr:
		return e.loop(x, origin)
	case *hclsyntax.FunctionCallExpr:
		return e.call(x, origin)
	case *hclsyntax.ParenthesesExpr:
		return e.value(x.Expression)
	case *hclsyntax.UnaryOpExpr:
		if number, ok := x.Val.(*hclsyntax.LiteralValueExpr); ok && x.Op == hclsyntax.OpNegate && number.Val.Type() == cty.Number {
			negative := e.literal(number, origin)
			if negative != nil {
				negative.Text = "-" + negative.Text
			}
			return negative
		}
	case *hclsyntax.BinaryOpExpr:
		if x.Op == hclsyntax.OpEqual || x.Op == hclsyntax.OpNotEqual {
			if left, right := e.value(x.LHS), e.value(x.RHS); left != nil && right != nil {
				return tree.NewBool(tree.Equal(left, right) == (x.Op == hclsyntax.OpEqual), origin)
			}
			return nil
		}
	}
	e.fault(invalidExpression, origin.Pos, "this kind of expression is not supported").
		Detail(`A policy has literals, local.NAME, file.NAME.path, "${...}", for, == and !=, ` +
			`and the functions concat, flatten, distinct, join and shell. In a string, write a literal %%{ as %%%%{.`)
	return nil
}

func (e *evaluator) literal(x *hclsyntax.LiteralValueExpr, origin tree.Origin) *tree.Node {
	switch {
	case x.Val.IsNull():
		e.into.Faults.Add(nullValue, origin.Pos, "null is not a value").
			Detail("The client drops a null key, or the whole file. Leave the key out, or remove an inherited one with drop.")
		return nil
	case x.Val.Type() == cty.Bool:
		return tree.NewBool(x.Val.True(), origin)
	case x.Val.Type() == cty.String:
		return e.template([]hclsyntax.Expression{x}, origin)
	}
	spelling, ok := tree.ParseNumber(x.Range().SliceBytes(e.source.text))
	if !ok {
		diag.RefuseNumber(&e.into.Faults, origin.Pos)
		return nil
	}
	return &tree.Node{Origin: origin, Kind: tree.Number, Text: spelling}
}

func (e *evaluator) key(expression hclsyntax.Expression) *tree.Node {
	if key, ok := expression.(*hclsyntax.ObjectConsKeyExpr); ok {
		origin := e.originOf(key)
		if name := hcl.ExprAsKeyword(key.Wrapped); name != "" && !key.ForceNonLiteral {
			return tree.NewString(name, origin)
		}
		if dotted, ok := key.Wrapped.(*hclsyntax.ScopeTraversalExpr); ok && !key.ForceNonLiteral {
			e.fault(invalidExpression, origin.Pos, "a key cannot be a dotted path").
				Detail("Nest objects, as in %s = { ... }. Quote a key that holds a dot, and put a computed key in parentheses.",
					dotted.Traversal.RootName())
			return nil
		}
		expression = key.Wrapped
	}
	return e.template([]hclsyntax.Expression{expression}, e.originOf(expression))
}

// objectBuilder refuses a repeated key, where hcl would keep the last in silence.
type objectBuilder struct {
	e    *evaluator
	node *tree.Node
	seen map[string]*tree.Node // the keys
}

func newObjectBuilder(e *evaluator, origin tree.Origin) objectBuilder {
	return objectBuilder{e, tree.NewObject(origin), map[string]*tree.Node{}}
}

func (b objectBuilder) add(key, value *tree.Node) {
	if key == nil || value == nil {
		return
	}
	if first, repeated := b.seen[key.Text]; repeated {
		b.e.into.Faults.Add(diag.DuplicateKey, key.Pos, "the key %q is written twice", key.Text).
			Detail("One value would be lost. Join the two.").See(first.Pos, "first written here")
		return
	}
	if len(b.seen) == maxObjectKeys && !b.e.refused {
		b.e.fault(diag.OverLimit, b.node.Pos, "the object has more than %d keys", maxObjectKeys).
			Detail("No setting needs nearly that many.")
		b.e.refused = true
	}
	b.seen[key.Text] = key
	b.node.Fields = append(b.node.Fields, tree.Field{Name: key.Text, At: key.Pos, Value: value})
}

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
