package syntax

import (
	"fmt"
	"maps"
	"slices"
	"strings"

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

// block is a block as written, with its line of the language's table.
type block struct {
	*hclsyntax.Block
	term *Term
}

// id names the block as messages do: its type, and its label if it has one.
func (b block) id() string {
	if len(b.Labels) == 0 {
		return b.Type
	}
	return fmt.Sprintf("%s %q", b.Type, b.Labels[0])
}

// declare starts a declaration and returns the reader for its body.
func (r *reader) declare(d *Declaration, block block) *reader {
	d.Pos, d.Owner = position(block.DefRange()), block.id()
	if len(block.Labels) > 0 {
		d.Name = block.Labels[0]
	}
	if block.Type == "profile" || block.Type == "fragment" || block.Type == "assignments" {
		d.Faults, d.Incomplete = r.source.strays, len(r.source.strays) > 0
	}
	return &reader{source: r.source, names: r.names, into: d, system: r.system}
}

func (r *reader) origin(block block) tree.Origin {
	return tree.Origin{Pos: position(block.DefRange()), Owner: r.into.Owner}
}

// fault reports something that could not be read.
func (r *reader) fault(check *diag.Check, at tree.Pos, summary string, args ...any) diag.Draft {
	return r.into.Fault(check, at, summary, args...)
}

// nested returns the blocks in parent that can be read, and reports the others.
func (r *reader) nested(parent block) (valid []block) {
	seen := map[string]tree.Pos{}
	for _, written := range parent.Body.Blocks {
		b := block{written, parent.term.Blocks.Get(written.Type)}
		if b.term != nil && r.hasLabels(b) && (b.term.Repeats || r.unique(b, seen)) {
			valid = append(valid, b)
		}
	}
	return valid
}

// hasLabels reports whether the block has as many labels as it takes. It also reports a label that is not one of the fixed ones.
func (r *reader) hasLabels(b block) bool {
	at := position(b.DefRange())
	switch takesSeveral := strings.HasSuffix(b.term.Type, "..."); {
	case takesSeveral && len(b.Labels) == 0:
		r.fault(invalidBlock, at, "an on block names its systems").Detail(`Write on "macos" "linux" { ... }.`)
	case b.term.Type == "" && len(b.Labels) > 0:
		r.fault(invalidBlock, at, "a %s block takes no name", b.Type).Detail("Write %s { ... }.", b.Type)
	case b.term.Type != "" && !takesSeveral && len(b.Labels) != 1:
		r.fault(invalidBlock, at, "a %s block takes one name", b.Type).Detail(`Write %s "NAME" { ... }.`, b.Type)
	default:
		for i, label := range b.Labels {
			if takesSeveral && !slices.Contains(b.term.Values, label) {
				r.fault(invalidBlock, position(b.LabelRanges[i]), "there is no system %q", label).
					Detail("%s", text.Suggest(label, b.term.Values))
			}
		}
		return true
	}
	return false
}

// members evaluates a body's attributes and returns the valid ones as an object's fields. It reports the blocks that term lacks.
func (r *reader) members(body *hclsyntax.Body, term *Term) (fields []tree.Field) {
	for _, nested := range body.Blocks {
		if term.Blocks.Get(nested.Type) == nil {
			r.unknownBlock(nested, term)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(body.Attributes)) {
		written, known := body.Attributes[name], term.Attributes.Get(name)
		if known == nil {
			r.unknownAttribute(written, term)
		} else if value := r.evaluate(written.Expr, known); value != nil && r.hasType(value, name, known.Types) {
			fields = append(fields, tree.Field{Name: name, At: position(written.NameRange), Value: value})
		}
	}
	return fields
}

// object reads a block's attributes as an object. The caller reads the nested blocks.
func (r *reader) object(b block) *tree.Node {
	for _, a := range b.term.Attributes {
		if a.Required && b.Body.Attributes[a.Name] == nil {
			r.fault(invalidBlock, position(b.DefRange()), "the %s block needs %q", b.Type, a.Name).
				Detail("Add %s, which takes %s.", a.Name, catalog.Describe(a.Types))
		}
	}
	return tree.NewObject(r.origin(b), r.members(b.Body, b.term)...)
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

// place names a block in a message.
func (t *Term) place() string {
	if t.Name == "" {
		return "the top level"
	}
	return "the " + t.Name + " block"
}

const moveIntoProfile = "It belongs inside a profile. Move it above that profile's closing brace."

func (r *reader) unknownAttribute(written *hclsyntax.Attribute, in *Term) {
	name := written.Name
	finding := r.fault(invalidBlock, position(written.NameRange), "%s has no attribute %q", in.place(), name)
	switch {
	case in.Blocks.Get(name) != nil:
		finding.Detail("It is a block: write %s { ... } with no equals sign.", name)
	case catalog.Lookup(name) != nil:
		finding.Detail("It is one of the client's settings: write managed = { %s = ... } in a profile.", name)
	case in.Name == "" && in.Blocks.Get("profile").Attributes.Get(name) != nil:
		finding.Detail(moveIntoProfile)
	case len(in.Attributes) == 0:
		finding.Detail("Define a shared value in a locals block.")
	default:
		finding.Detail("%s", text.Suggest(name, in.Attributes.Names()))
	}
}

func (r *reader) unknownBlock(written *hclsyntax.Block, in *Term) {
	name := written.Type
	finding := r.fault(invalidBlock, position(written.TypeRange), "%s has no block %q", in.place(), name)
	switch {
	case in.Attributes.Get(name) != nil:
		finding.Detail("It is an attribute: write %s = { ... }.", name)
	case catalog.Lookup(name) != nil:
		finding.Detail("It is one of the client's settings: write managed = { %s = { ... } } in a profile.", name)
	case in.Name == "" && in.Blocks.Get("profile").Blocks.Get(name) != nil:
		finding.Detail(moveIntoProfile)
	case len(in.Blocks) == 0:
		finding.Detail("It takes attributes only.")
	default:
		finding.Detail("%s", text.Suggest(name, in.Blocks.Names()))
	}
}

// unique reports whether a nested block is the first with its type and name.
func (r *reader) unique(block block, seen map[string]tree.Pos) bool {
	id := block.id()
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
