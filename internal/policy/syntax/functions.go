package syntax

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// call applies a function. Entries pass through as they are, so they keep their positions.
func (e *evaluator) call(x *hclsyntax.FunctionCallExpr, origin tree.Origin) *tree.Node {
	functions := Language().Functions
	function := functions.Get(x.Name)
	if function == nil {
		e.fault(invalidExpression, position(x.NameRange), "unknown function %q", x.Name).
			Detail("%s", text.Suggest(x.Name, functions.Names()))
		return nil
	}
	var args []*tree.Node
	for i, expression := range x.Args {
		arg := e.value(expression)
		if x.ExpandFinal && i == len(x.Args)-1 && arg.Is(tree.List) {
			args = append(args, arg.Items...)
		} else {
			args = append(args, arg)
		}
	}
	if slices.Contains(args, nil) {
		return nil
	}
	result := e.apply(x.Name, args, origin)
	if result == nil && !e.refused {
		usage := strings.TrimSuffix(function.Type+", "+function.Advice, ", ")
		e.fault(invalidExpression, origin.Pos, "wrong arguments for %s", x.Name).Detail("Write %s.", usage)
	}
	return result
}

// apply returns nil if the arguments do not fit.
func (e *evaluator) apply(name string, args []*tree.Node, origin tree.Origin) *tree.Node {
	var separator *tree.Node
	if name == "join" && len(args) > 0 {
		separator, args = args[0], args[1:]
	}
	var items []*tree.Node
	for _, arg := range args {
		if arg.Kind != tree.List {
			return nil
		}
		items = append(items, arg.Items...)
	}
	switch {
	case name == "concat":
		return tree.NewList(origin, items...)
	case name == "join" && separator.Is(tree.String) && len(args) > 0:
		return e.join(separator.Text, items, origin)
	case name == "flatten" && len(args) == 1:
		return tree.NewList(origin, flatten(nil, items)...)
	case name == "distinct" && len(args) == 1:
		return tree.NewList(origin, lists.UniqueBy(items, (*tree.Node).Identity)...)
	case name == "shell" && len(args) == 1:
		return e.shell(items, origin)
	}
	return nil
}

// shell gives each command as a rule for each of the tools that run commands.
func (e *evaluator) shell(commands []*tree.Node, origin tree.Origin) *tree.Node {
	tools, rules := []string{"Bash(", "PowerShell("}, tree.NewList(origin)
	for _, command := range commands {
		for _, tool := range tools {
			if strings.TrimSpace(command.Str()) == "" || strings.HasPrefix(command.Text, tool) ||
				!e.grow(1+len(command.Text)/tree.BytesPerValue, origin.Pos) {
				return nil
			}
			rules.Items = append(rules.Items, tree.NewString(tool+command.Text+")", command.Origin))
		}
	}
	return rules
}

func (e *evaluator) join(separator string, items []*tree.Node, origin tree.Origin) *tree.Node {
	isNested := func(item *tree.Node) bool { return item.Kind >= tree.List }
	if !e.grow(len(separator)*len(items)/tree.BytesPerValue, origin.Pos) || slices.ContainsFunc(items, isNested) {
		return nil
	}
	return tree.NewString(strings.Join(tree.Texts(items), separator), origin)
}

func flatten(flat, items []*tree.Node) []*tree.Node {
	for _, item := range items {
		if item.Kind == tree.List {
			flat = flatten(flat, item.Items)
		} else {
			flat = append(flat, item)
		}
	}
	return flat
}
