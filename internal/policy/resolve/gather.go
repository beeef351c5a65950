package resolve

import (
	"maps"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// step is one thing that a block does to the documents: it drops, and then adds.
type step struct {
	drop *tree.Node
	add  Documents
}

// part is a block's own content, or one of its on blocks.
type part struct {
	*syntax.Part
	// in is the fragment that holds it, or nil for the profile.
	in *syntax.Fragment
}

// walk lists what a block and the fragments that it includes do on one system, in order.
type walk struct {
	fleet  *Fleet
	system catalog.System
	steps  []step
	parts  []part
	// fragments have been applied. open are those being applied now, outermost first.
	fragments, open []*syntax.Fragment
	faults          diag.List
	broken          bool
}

func (w *walk) part(p *syntax.Part, in *syntax.Fragment) {
	w.parts = append(w.parts, part{p, in})
	w.steps = append(w.steps, step{p.Drop, Documents{Managed: p.Floor}})
	for _, name := range p.Include.Entries() {
		w.include(name)
	}
	guard := w.fleet.spelledOut(p.Guard)
	own := Documents{Managed: p.Managed, User: p.User, Project: p.Project, MCP: p.MCP, Protect: p.Protect, Guard: guard}
	w.steps = append(w.steps, step{add: own})
	for _, on := range p.On {
		w.part(on, in)
	}
}

// include applies a fragment. If several fragments include the same one, it applies once, so that it cannot undo the first one's changes.
func (w *walk) include(name *tree.Node) {
	f := w.fleet
	fragment := f.fragments[name.Text]
	switch start := slices.Index(w.open, fragment); {
	case fragment == nil:
		f.unknown(&w.faults, "fragment", name, func() []string { return slices.Sorted(maps.Keys(f.fragments)) })
	case start >= 0:
		var cycle []string
		for _, member := range w.open[start:] {
			cycle = append(cycle, member.Name)
		}
		w.faults.Add(inheritanceCycle, name.Pos, "fragments include each other in a cycle: %s -> %s",
			strings.Join(cycle, " -> "), name.Text).Detail("Remove one of the includes.")
	case len(w.open) == maxInheritanceDepth:
		w.faults.Add(diag.OverLimit, name.Pos, "fragments include each other more than %d deep", maxInheritanceDepth).
			Detail("Include them from the profile instead.")
	case len(w.open) > 0 && slices.Contains(w.fragments, fragment):
		return
	default:
		w.faults, w.broken = append(w.faults, fragment.Faults...), w.broken || fragment.Incomplete
		w.fragments, w.open = append(w.fragments, fragment), append(w.open, fragment)
		w.part(&fragment.For(w.system).Part, fragment)
		w.open = w.open[:len(w.open)-1]
		return
	}
	w.broken = true
}

// gather collects the steps, fragments and files of one form of a linked profile, and checks its own blocks.
func (p *Profile) gather() {
	w := walk{fleet: p.Fleet, system: p.System}
	w.part(&p.Source.Part, nil)
	if p.variant != nil {
		w.include(p.variant)
	}
	// An on block may drop the seal, and so comes after it.
	p.steps = slices.Insert(w.steps, 1, step{add: Documents{Isolation: p.Source.Isolation, Seal: p.Source.Seal}})
	p.parts, p.fragments, p.declared = w.parts, w.fragments, append(p.declared, w.faults...)
	p.broken = p.broken || w.broken || p.Parent != nil && p.Parent.broken
	p.holdParts()
	p.gatherFiles()
	p.measure()
	p.checkDeclaration()
}

// holdParts adds the floors, protect and guard blocks and tests of the profile's fragments and on blocks to its Source.
func (p *Profile) holdParts() {
	held, plain := *p.Source, (*catalog.Entry)(nil)
	held.Floor, held.Protect, held.Guard, held.Tests = nil, nil, nil, nil
	join := func(entry *catalog.Entry, a, b *tree.Node) *tree.Node {
		if a == nil {
			return b
		}
		return entry.Merge(a, b)
	}
	floors := map[*syntax.Fragment]*tree.Node{}
	for i, part := range p.parts {
		if slices.Index(p.parts, part) < i {
			continue
		}
		floors[part.in] = join(catalog.Root(), floors[part.in], part.Floor)
		held.Protect, held.Guard = join(plain, held.Protect, part.Protect), join(plain, held.Guard, p.Fleet.spelledOut(part.Guard))
		held.Tests = append(held.Tests, part.Tests...)
	}
	for _, in := range append(slices.Clip(p.fragments), nil) {
		if floor := floors[in]; floor != nil && !slices.Contains(p.Floors, floor) {
			p.Floors, held.Floor = append(p.Floors, floor), join(catalog.Root(), held.Floor, floor)
		}
	}
	p.ownFloor = floors[nil] != nil
	// A guard block with only help blocks the default rules, as an empty one does, unless it inherits rules.
	onlyHelp := func(g *tree.Node) bool { return g.Get("help") != nil && len(g.Fields) == 1 }
	if (onlyHelp(p.Source.Guard) || onlyHelp(held.Guard)) &&
		!slices.ContainsFunc(p.Parent.Lineage(), func(ancestor *Profile) bool { return ancestor.Source.Guard != nil }) {
		held.Guard = blockingDefaults(held.Guard)
		blocked := tree.NewObject(held.Guard.Origin, tree.Member("block", held.Guard.Get("block")))
		p.steps = slices.Insert(p.steps, 1, step{add: Documents{Guard: blocked}})
	}
	p.Source = &held
}

// Drops returns the drop attributes of the profile's own block, its fragments and their on blocks, in order.
func (p *Profile) Drops() (drops []*tree.Node) {
	for _, step := range p.steps {
		if step.drop != nil {
			drops = append(drops, step.drop)
		}
	}
	return drops
}

func (d Documents) apply(steps []step, faults *diag.List) Documents {
	for _, step := range steps {
		if step.drop != nil {
			d = d.drop(step.drop, faults)
		}
		d = d.merge(step.add)
	}
	return d
}
