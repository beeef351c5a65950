package resolve

import (
	"cmp"
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Floor is the part of a profile's floor that one fragment holds, or the profile's own block, with their on blocks.
type Floor struct {
	Settings, Protect, Guard, Bans *tree.Node
	Tests                          []*syntax.Test
	// Approver is the highest ancestor that approves the fragment, or nil. If there is one, only its exceptions relax this part.
	Approver *Profile
}

func (f *Floor) add(more Floor) {
	join := func(entry *catalog.Entry, a, b *tree.Node) *tree.Node {
		if a == nil {
			return b
		}
		return entry.Merge(a, b)
	}
	f.Settings, f.Protect = join(catalog.Root(), f.Settings, more.Settings), join(nil, f.Protect, more.Protect)
	f.Guard, f.Bans, f.Tests = join(nil, f.Guard, more.Guard), join(nil, f.Bans, more.Bans), append(f.Tests, more.Tests...)
}

// holdParts adds the floors, protect, guard and ban blocks and tests of the profile's fragments and on blocks to its Source.
func (p *Profile) holdParts() {
	var all Floor
	floors := map[*syntax.Fragment]*Floor{nil: {}}
	for _, fragment := range p.fragments {
		floors[fragment] = &Floor{Approver: p.Parent.approverOf(p, fragment)}
	}
	for i, part := range p.parts {
		if slices.Index(p.parts, part) == i {
			blocks := Floor{Protect: part.Protect, Guard: p.Fleet.spelledOut(part.Guard), Bans: part.Bans, Tests: part.Tests}
			all.add(blocks)
			blocks.Settings = part.Floor
			floors[part.in].add(blocks)
		}
	}
	// A guard block that names no rule blocks the default ones, as an empty one does, unless it inherits rules.
	namesNoRule := func(g *tree.Node) bool { return g != nil && g.With(nil, "help").With(nil, GuardVariables).IsEmpty() }
	if (namesNoRule(p.Source.Guard) && !p.Source.Guard.IsEmpty() || namesNoRule(all.Guard)) &&
		!slices.ContainsFunc(p.Parent.Lineage(), func(ancestor *Profile) bool { return ancestor.Source.Guard != nil }) {
		all.Guard = blockingDefaults(all.Guard)
		blocked := tree.NewObject(all.Guard.Origin, tree.Member("block", all.Guard.Get("block")))
		floors[nil].add(Floor{Guard: blocked})
		p.steps = slices.Insert(p.steps, 1, step{add: Documents{Guard: blocked}})
	}
	for _, in := range append(slices.Clip(p.fragments), nil) {
		if !slices.Contains(p.Floors, floors[in]) {
			p.Floors = append(p.Floors, floors[in])
			all.add(Floor{Settings: floors[in].Settings})
		}
	}
	held := *p.Source
	held.Floor, held.Protect, held.Guard, held.Tests = all.Settings, all.Protect, all.Guard, all.Tests
	held.Seal = cmp.Or(held.Seal, p.impliedSeal(held.Protect))
	p.Source, p.ownFloor = &held, floors[nil].Settings != nil
}

// HasFloor reports whether the profile limits its descendants in any way.
func (p *Profile) HasFloor() bool {
	s := p.Source
	return s.Floor != nil || s.Protect != nil || s.Guard != nil || s.Forbid != nil || s.Seal.IsTrue()
}

// Waiver returns the profile whose exceptions can waive one of this profile's tests.
func (p *Profile) Waiver(test *syntax.Test) *Profile {
	for _, floor := range p.Floors {
		if floor.Approver != nil && slices.Contains(floor.Tests, test) {
			return floor.Approver
		}
	}
	return p
}
