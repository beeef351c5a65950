package syntax

import (
	"slices"
	"unicode/utf8"

	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Use is a local or a file that an attribute depends on, directly or through others.
// Of the locals that one file defines, one stands for all.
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

// lookUp returns what the name stands for, once it is evaluated, or nil after a fault.
// Its faults become the user's too, so that compiling one profile reports them.
func (e *evaluator) lookUp(kind, name string, at tree.Pos) *named {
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
		if e.used == nil {
			e.used = map[*named]bool{}
		}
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

func (e *evaluator) use(use Use, at tree.Pos) {
	if !slices.ContainsFunc(e.found, func(other Use) bool { return other.Defined.File == use.Defined.File && other.File == use.File }) {
		use.At = at
		e.found = append(e.found, use)
	}
}

// fileValue returns the path or the text of a file. On a system where it has no source both are empty, and package resolve says so.
func (e *evaluator) fileValue(f *File, member string, at tree.Pos) *tree.Node {
	e.into.Varies = true
	installed, origin := f.On[e.system], tree.Origin{Pos: at}
	switch {
	case member != "path" && member != "text":
		e.fault(invalidExpression, at, "a file has only a path and a text").Detail("Write file.%s.path or file.%[1]s.text.", f.Name)
		return nil
	case f.Incomplete:
		return nil
	case installed == nil:
		return tree.NewString("", origin)
	case member == "path":
		return tree.NewString(e.system.Absolute(installed.Path), origin)
	}
	content := text.Decode(installed.Files[0].Data)
	if installed.Files[0].Path != installed.Path || !utf8.Valid(content) {
		e.fault(invalidExpression, at, "file %q has no text", f.Name).Detail("Its source is a directory, or is neither UTF-8 nor UTF-16.")
		return nil
	}
	return tree.NewString(string(content), origin)
}
