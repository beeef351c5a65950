package syntax

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	invalidBlock   = diag.Define("invalid-block", diag.Error)
	duplicateBlock = diag.Define("duplicate-name", diag.Error)
)

// reader reads blocks of one file and records faults on one declaration.
type reader struct {
	source *source
	names  *names
	into   *Declaration
	system catalog.System
	uses   *[]Use // where the locals and files that it meets are listed, if anywhere
}

func (r reader) recording(uses *[]Use) *reader {
	r.uses = uses
	return &r
}

// attribute describes one attribute of a block.
type attribute struct {
	name     string
	types    []catalog.Type
	required bool
	// inFloor marks part of a floor: a local or a file from elsewhere would let other people edit it.
	inFloor bool
}

var (
	stringType  = catalog.ParseTypes("string")
	boolType    = catalog.ParseTypes("boolean")
	objectType  = catalog.ParseTypes("object")
	stringsType = catalog.ParseTypes("array<string>")
)

// declare starts a declaration and returns the reader for its body.
func (r *reader) declare(d *Declaration, block *hclsyntax.Block) *reader {
	d.Pos, d.Owner = position(block.DefRange()), block.Type
	if len(block.Labels) > 0 {
		d.Name, d.Owner = block.Labels[0], fmt.Sprintf("%s %q", block.Type, block.Labels[0])
	}
	if block.Type == "profile" || block.Type == "fragment" || block.Type == "assignments" {
		d.Faults, d.Incomplete = r.source.strays, len(r.source.strays) > 0
	}
	return &reader{source: r.source, names: r.names, into: d, system: r.system}
}

func (r *reader) origin(block *hclsyntax.Block) tree.Origin {
	return tree.Origin{Pos: position(block.DefRange()), Owner: r.into.Owner}
}

// fault reports something that could not be read.
func (r *reader) fault(check *diag.Check, at tree.Pos, summary string, args ...any) diag.Draft {
	return r.into.Fault(check, at, summary, args...)
}

// labels reports whether the block has that many labels, 0 or 1.
func (r *reader) labels(block *hclsyntax.Block, want int) bool {
	if len(block.Labels) == want {
		return true
	}
	header := []string{"%s { ... }", `%s "NAME" { ... }`}[want]
	r.fault(invalidBlock, position(block.DefRange()), "a %s block takes %s", block.Type, []string{"no name", "one name"}[want]).
		Detail("Write "+header+".", block.Type)
	return false
}

// attributes evaluates a body's attributes and returns the valid ones as an object's fields.
// blocks names the nested blocks that the body may have, for the hint on `name = {`.
func (r *reader) attributes(body *hclsyntax.Body, where string, known []attribute, blocks ...string) []tree.Field {
	var fields []tree.Field
	for _, name := range slices.Sorted(maps.Keys(body.Attributes)) {
		written := body.Attributes[name]
		i := slices.IndexFunc(known, func(a attribute) bool { return a.name == name })
		if i < 0 {
			r.unknownAttribute(written, where, known, blocks)
			continue
		}
		value := r.evaluate(written.Expr, known[i])
		if value != nil && r.hasType(value, name, known[i].types) {
			fields = append(fields, tree.Field{Name: name, At: position(written.NameRange), Value: value})
		}
	}
	return fields
}

// object reads a block's attributes as an object. The caller reads the nested blocks that it names.
func (r *reader) object(block *hclsyntax.Block, known []attribute, blocks ...string) *tree.Node {
	where := "the " + block.Type + " block"
	for _, a := range known {
		if a.required && block.Body.Attributes[a.name] == nil {
			r.fault(invalidBlock, position(block.DefRange()), "%s needs %q", where, a.name).
				Detail("Add %s, which takes %s.", a.name, catalog.Describe(a.types))
		}
	}
	for _, nested := range block.Body.Blocks {
		if !slices.Contains(blocks, nested.Type) {
			r.unknownBlock(nested, where, blocks, known)
		}
	}
	return tree.NewObject(r.origin(block), r.attributes(block.Body, where, known, blocks...)...)
}

func (r *reader) hasType(value *tree.Node, name string, types []catalog.Type) bool {
	form, ok := catalog.Match(types, value.Kind)
	wrong := value
	for _, item := range value.Items {
		if _, fits := catalog.Match(form.Elements, item.Kind); ok && !fits {
			wrong, ok = item, false
		}
	}
	if !ok {
		r.fault(invalidBlock, wrong.Pos, "%s takes %s", name, catalog.Describe(types)).Detail("This is %s.", wrong.Kind)
	}
	return ok
}

func attributeNames(known []attribute) []string {
	names := make([]string, len(known))
	for i, a := range known {
		names[i] = a.name
	}
	return names
}

const moveIntoProfile = "It belongs inside a profile. Move it above that profile's closing brace."

func (r *reader) unknownAttribute(written *hclsyntax.Attribute, where string, known []attribute, blocks []string) {
	name := written.Name
	finding := r.fault(invalidBlock, position(written.NameRange), "%s has no attribute %q", where, name)
	switch {
	case slices.Contains(blocks, name):
		finding.Detail("It is a block: write %s { ... } with no equals sign.", name)
	case catalog.Lookup(name) != nil:
		finding.Detail("It is one of the client's settings: write managed = { %s = ... } in a profile.", name)
	case where == topLevel && slices.Contains(attributeNames(profileAttributes), name):
		finding.Detail(moveIntoProfile)
	case len(known) == 0:
		finding.Detail("Define a shared value in a locals block.")
	default:
		finding.Detail("%s", text.Suggest(name, attributeNames(known)))
	}
}

func (r *reader) unknownBlock(block *hclsyntax.Block, where string, blocks []string, known []attribute) {
	name := block.Type
	finding := r.fault(invalidBlock, position(block.TypeRange), "%s has no block %q", where, name)
	switch {
	case slices.Contains(attributeNames(known), name):
		finding.Detail("It is an attribute: write %s = { ... }.", name)
	case catalog.Lookup(name) != nil:
		finding.Detail("It is one of the client's settings: write managed = { %s = { ... } } in a profile.", name)
	case where == topLevel && (slices.Contains(partBlocks, name) || slices.Contains(profileBlocks, name)):
		finding.Detail(moveIntoProfile)
	case len(blocks) == 0:
		finding.Detail("It takes attributes only.")
	default:
		finding.Detail("%s", text.Suggest(name, blocks))
	}
}

// unique reports whether a nested block is the first with its type and name.
func (r *reader) unique(block *hclsyntax.Block, seen map[string]tree.Pos) bool {
	id := block.Type
	if len(block.Labels) > 0 {
		id = fmt.Sprintf("%s %q", block.Type, block.Labels[0])
	}
	first, repeated := seen[id]
	if repeated {
		r.into.Incomplete = true
		Duplicate(&r.into.Faults, id, position(block.DefRange()), first)
	} else {
		seen[id] = position(block.DefRange())
	}
	return !repeated
}

// Duplicate reports a second definition of something that may have only one.
func Duplicate(faults *diag.List, what string, second, first tree.Pos) {
	faults.Add(duplicateBlock, second, "%s is defined twice", what).
		Detail("Join the two, or rename one.").See(first, "first defined here")
}
