package resolve

import (
	"maps"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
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
		cycle := lists.Map(w.open[start:], func(member *syntax.Fragment) string { return member.Name })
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
	p.steps, p.parts, p.fragments, p.declared = w.steps, w.parts, w.fragments, append(p.declared, w.faults...)
	p.broken = p.broken || w.broken || p.Parent != nil && p.Parent.broken
	p.holdParts()
	// An on block may drop the seal, and so comes after it.
	p.steps = slices.Insert(p.steps, 1, step{add: Documents{Isolation: p.Source.Isolation, Seal: p.Source.Seal}})
	p.gatherFiles()
	p.measure()
	p.checkDeclaration()
}

// Drops returns the drop attributes of the profile's own block, its fragments and their on blocks, in order.
func (p *Profile) Drops() []*tree.Node {
	return lists.Collect(p.steps, func(s step) *tree.Node { return s.drop })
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
