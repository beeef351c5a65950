package syntax

import (
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Use is a local or a file that an attribute depends on, directly or through others. Only one local is listed for each defining file.
type Use struct {
	// Name is spelt as in an expression, such as "local.hosts".
	Name        string
	At, Defined tree.Pos
	Attribute   string
	InFloor     bool
	// File is set for a file, and Ships if the attribute's value holds its path.
	File  *File
	Ships bool
}

// lookUp evaluates a local or a file and returns it, or nil after a fault.
// Its faults are copied to the block that uses it, so that compiling only that profile reports them.
func (e *evaluator) lookUp(kind, name string, at tree.Pos) *named {
	e.source.selfContained = false
	v := e.names.byName[kind][name]
	switch {
	case v == nil && len(e.names.partial) > 0:
		e.into.Faults, e.into.Incomplete = append(e.into.Faults, e.names.partial...), true
		return nil
	case v == nil:
		hint := "Check its spelling."
		if e.source.hints++; e.source.hints <= text.MostHints {
			hint = text.Suggest(name, e.names.sorted[kind])
		}
		e.fault(invalidExpression, at, "unknown %s %q", kind, name).Detail("%s", hint)
		return nil
	case v.started && !v.done:
		e.fault(invalidExpression, at, "%s.%s depends on itself", kind, name).Detail("Break the cycle.").See(v.Pos, "defined here")
		return nil
	case !v.done && e.names.chain > tree.MaxNesting:
		e.fault(diag.OverLimit, at, "more than %d locals depend on each other in a chain", tree.MaxNesting).Detail("Write the value out.")
		return nil
	}
	e.names.evaluate(v)
	if !e.used[v] {
		e.used[v] = true
		e.into.Faults = append(e.into.Faults, v.Faults...)
		e.into.Incomplete, e.into.Varies = e.into.Incomplete || v.Incomplete, e.into.Varies || v.Varies
		e.use(Use{Name: kind + "." + name, Defined: v.Pos, File: v.file}, at)
		for _, use := range v.on(e.system).uses {
			e.use(use, at)
		}
	}
	return v
}

// useID is the same for two uses that are listed as one.
type useID struct {
	definedIn string
	file      *File
}

func (e *evaluator) use(use Use, at tree.Pos) {
	if id := (useID{use.Defined.File, use.File}); !e.listed[id] {
		use.At, e.listed[id] = at, true
		e.found = append(e.found, use)
	}
}

// fileValue returns a file's path or text. Both are empty on a system where it has no source, which package resolve reports.
func (e *evaluator) fileValue(f *File, member string, at tree.Pos) *tree.Node {
	e.into.Varies = true
	value, origin := f.values[e.system], tree.Origin{Pos: at}
	switch {
	case member != "path" && member != "text":
		e.fault(invalidExpression, at, "a file has only a path and a text").Detail("Write file.%s.path or file.%[1]s.text.", f.Name)
		return nil
	case f.Incomplete:
		return nil
	case value.Path == "":
		return tree.NewString("", origin)
	case member == "path":
		return tree.NewString(value.Path, origin)
	}
	content := text.Decode(value.Content)
	if !value.IsFile || !utf8.Valid(content) {
		e.fault(invalidExpression, at, "file %q has no text", f.Name).Detail("Its source is a directory, or is neither UTF-8 nor UTF-16.")
		return nil
	}
	return tree.NewString(string(content), origin)
}

func (e *evaluator) reference(path hcl.Traversal, at tree.Pos) *tree.Node {
	root, steps := path.RootName(), path[1:]
	value, bound := e.variables[root]
	if !bound {
		name, ok := hcl.TraverseAttr{}, false
		if e.names.byName[root] != nil && len(steps) > 0 {
			name, ok = steps[0].(hcl.TraverseAttr)
		}
		if !ok {
			e.fault(invalidExpression, at, "unknown name %q", root).
				Detail(`A policy reads no environment. `+
					`For the literal text write "$${%s}"; for a string, "%s" in quotes; for a local, local.%s.`, root, root, root)
			return nil
		}
		switch v := e.lookUp(root, name.Name, at); {
		case v == nil:
			return nil
		case v.file == nil:
			value, steps = v.on(e.system).value, steps[1:]
		default:
			wanted, _ := steps[len(steps)-1].(hcl.TraverseAttr)
			if len(steps) != 2 {
				wanted.Name = ""
			}
			value, steps = e.fileValue(v.file, wanted.Name, at), nil
		}
	}
	for _, step := range steps {
		if value == nil {
			return nil
		}
		if value = member(value, step); value == nil {
			e.fault(invalidExpression, position(step.SourceRange()), "the value has no such member").
				Detail("Check the key or index against its definition.")
		}
	}
	return e.copyForBlock(value, at)
}

func member(value *tree.Node, step hcl.Traverser) *tree.Node {
	switch s := step.(type) {
	case hcl.TraverseAttr:
		return value.Get(s.Name)
	case hcl.TraverseIndex:
		if s.Key.Type() == cty.String {
			return value.Get(s.Key.AsString())
		}
		if s.Key.Type() == cty.Number {
			if i, _ := s.Key.AsBigFloat().Int64(); s.Key.AsBigFloat().IsInt() && i >= 0 && i < int64(len(value.Items)) {
				return value.Items[i]
			}
		}
	}
	return nil
}

// copyForBlock copies a shared value for the block that uses it. Positions stay with the literals.
func (e *evaluator) copyForBlock(value *tree.Node, at tree.Pos) *tree.Node {
	defer e.ascend()
	if !e.descend(at) || value == nil || !e.grow(1+len(value.Text)/tree.BytesPerValue, at) {
		return nil
	}
	copied := &tree.Node{Origin: tree.Origin{Pos: value.Pos, Owner: e.into.Owner}, Kind: value.Kind, Text: value.Text}
	copied.Items = lists.Map(value.Items, func(item *tree.Node) *tree.Node { return e.copyForBlock(item, at) })
	copied.Fields = value.MapMembers(func(field tree.Field) *tree.Node {
		e.grow(len(field.Name)/tree.BytesPerValue, at)
		return e.copyForBlock(field.Value, at)
	})
	if e.refused {
		return nil
	}
	return copied
}
