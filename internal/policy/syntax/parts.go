package syntax

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	fragmentAttributes = []attribute{
		{name: "managed", types: objectType},
		{name: "user", types: objectType},
		{name: "project", types: objectType},
		{name: "mcp", types: objectType},
		{name: "floor", types: objectType, inFloor: true},
		{name: "include", types: stringsType},
		{name: "files", types: stringsType},
	}
	onAttributes = append(slices.Clip(fragmentAttributes), attribute{name: "drop", types: objectType})
	partBlocks   = []string{"protect", "guard", "test", "on"}
)

// part reads what profiles, fragments and on blocks have in common, and returns all of the block's attributes.
// The caller reads the nested blocks that only it has.
func (r *reader) part(p *Part, block *hclsyntax.Block, known []attribute, ownBlocks ...string) *tree.Node {
	r = r.recording(&p.Uses)
	body := r.object(block, known, slices.Concat(partBlocks, ownBlocks)...)
	p.Settings = Settings{body.Get("managed"), body.Get("user"), body.Get("project")}
	p.MCP, p.Floor, p.Drop = body.Get("mcp"), body.Get("floor"), body.Get("drop")
	p.Include, p.Files = body.Get("include"), body.Get("files")
	r.into.Varies = r.into.Varies || p.Files != nil

	seen := map[string]tree.Pos{}
	for _, nested := range block.Body.Blocks {
		switch kind := nested.Type; {
		case kind == "on":
			if r.isFor(nested) {
				p.On = append(p.On, &Part{})
				r.part(p.On[len(p.On)-1], nested, onAttributes)
			}
		case !slices.Contains(partBlocks, kind) || !r.unique(nested, seen):
		case kind == "protect" && r.labels(nested, 0):
			p.Protect = r.object(nested, protectAttributes)
		case kind == "guard" && r.labels(nested, 0):
			p.Guard = r.guard(nested)
		case kind == "test" && r.labels(nested, 1):
			p.Tests = append(p.Tests, &Test{nested.Labels[0], r.origin(nested), r.object(nested, testAttributes)})
		}
	}
	return body
}

// isFor reports whether an on block names the system that is being read.
func (r *reader) isFor(on *hclsyntax.Block) bool {
	r.into.Varies = true
	if len(on.Labels) == 0 {
		r.fault(invalidBlock, position(on.DefRange()), "an on block names its systems").Detail(`Write on "macos" "linux" { ... }.`)
	}
	names := make([]string, len(catalog.Systems))
	for i, system := range catalog.Systems {
		names[i] = string(system)
	}
	for i, label := range on.Labels {
		if !slices.Contains(names, label) {
			r.fault(invalidBlock, position(on.LabelRanges[i]), "there is no system %q", label).Detail("%s", text.Suggest(label, names))
		}
	}
	return slices.Contains(on.Labels, string(r.system))
}

// readEach reads a declaration for Linux, and again for each other system if it varies.
// It returns the first reading and, if there are more, all of them. Each has the faults of all.
func readEach[T interface{ declaration() *Declaration }](r *reader, read func(*reader) T) (T, map[catalog.System]T) {
	first := read(r)
	all := first.declaration()
	if !all.Varies {
		return first, nil
	}
	readings := map[catalog.System]T{r.system: first}
	for _, system := range catalog.Systems[1:] {
		again := *r
		again.system = system
		readings[system] = read(&again)
		d := readings[system].declaration()
		all.Faults, all.Incomplete = append(all.Faults, d.Faults...), all.Incomplete || d.Incomplete
	}
	all.Faults = all.Faults.Merged()
	for _, reading := range readings {
		*reading.declaration() = *all
	}
	return first, readings
}

func (d *Declaration) declaration() *Declaration { return d }

// Each visits the part and its on blocks, in the order in which they apply.
func (p *Part) Each(visit func(*Part)) {
	visit(p)
	for _, on := range p.On {
		on.Each(visit)
	}
}

// For returns the fragment as read for a system.
func (f *Fragment) For(system catalog.System) *Fragment {
	if reading := f.readings[system]; reading != nil {
		return reading
	}
	return f
}

// For returns the profile as read for a system. Only its part, its isolation and its exceptions can differ.
func (p *Profile) For(system catalog.System) *Profile {
	form := *p
	if reading := p.readings[system]; reading != nil {
		form.Part, form.Isolation, form.Exceptions = reading.Part, reading.Isolation, reading.Exceptions
	}
	return &form
}

var (
	guardAttributes = []attribute{
		{name: "block", types: stringsType, inFloor: true},
		{name: "ask", types: stringsType, inFloor: true},
		{name: "repository_env", types: stringsType, inFloor: true},
		{name: "help", types: stringType},
	}
	guardRuleAttributes = []attribute{
		{name: "program", types: stringType, required: true, inFloor: true},
		{name: "subcommand", types: stringType, inFloor: true},
		{name: "flags", types: stringsType, inFloor: true},
		{name: "reason", types: stringType, required: true, inFloor: true},
	}
)

// guard reads the block as an object: help, the lists block, ask and repository_env, and under rule the definitions by name.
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
