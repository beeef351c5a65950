package syntax

import (
	"cmp"
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// part reads what profiles, fragments and on blocks have in common.
// It returns all of the block's attributes and nested blocks, for the caller to read those that only it has.
func (r *reader) part(p *Part, block block) (*tree.Node, []block) {
	r = r.recording(&p.Uses)
	body, blocks := r.object(block), r.nested(block)
	p.Settings = Settings{body.Get("managed"), body.Get("user"), body.Get("project")}
	p.MCP, p.Floor, p.Drop = body.Get("mcp"), body.Get("floor"), body.Get("drop")
	p.Include, p.Files = body.Get("include"), body.Get("files")
	r.into.Varies = r.into.Varies || p.Files != nil

	for _, nested := range blocks {
		switch nested.Type {
		case "on":
			if r.isFor(nested) {
				p.On = append(p.On, &Part{})
				r.part(p.On[len(p.On)-1], nested)
			}
		case "protect":
			p.Protect = r.object(nested)
		case "guard":
			p.Guard = r.guard(nested)
		case "ban":
			ban := r.object(nested)
			r.reason(ban)
			p.Bans = cmp.Or(p.Bans, tree.NewObject(ban.Origin)).With(ban, nested.Labels[0])
		case "test":
			p.Tests = append(p.Tests, &Test{nested.Labels[0], r.origin(nested), r.object(nested)})
		}
	}
	return body, blocks
}

// isFor reports whether an on block names the system that is being read.
func (r *reader) isFor(on block) bool {
	r.into.Varies = true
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
func (f *Fragment) For(system catalog.System) *Fragment { return cmp.Or(f.readings[system], f) }

// For returns the profile as read for a system. Only its part, its isolation and its exceptions can differ.
func (p *Profile) For(system catalog.System) *Profile {
	form := *p
	if reading := p.readings[system]; reading != nil {
		form.Part, form.Isolation, form.Exceptions = reading.Part, reading.Isolation, reading.Exceptions
	}
	return &form
}

// guard reads a guard block as an object: its attributes, and under the key "rule" its rule blocks by name.
func (r *reader) guard(b block) *tree.Node {
	g := r.object(b)
	rules := lists.Map(r.nested(b), func(rule block) tree.Field {
		return tree.Field{Name: rule.Labels[0], At: position(rule.LabelRanges[0]), Value: r.object(rule)}
	})
	if len(rules) > 0 {
		g = g.With(tree.NewObject(g.Origin, rules...), "rule")
	}
	return g
}
