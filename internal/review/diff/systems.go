package diff

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/text"
)

// on returns the pair of the two profiles' forms for a system, or for all at once.
func (f *fleets) on(system catalog.System, before, after *resolve.Profile) *pair {
	p := &pair{fleets: f, before: before.On(system), after: after.On(system), system: system, systems: []catalog.System{system}}
	if system == catalog.AnySystem {
		p.system, p.systems = findSystem(before, after), after.Systems()
	}
	return p
}

// compareSystems compares a profile on each system that it now has, unless both sides are the same on all of them.
// A change is given once, and names its systems unless all have it.
func (f *fleets) compareSystems(before, after *resolve.Profile, more ...func(*pair)) (folded changes) {
	systems := []catalog.System{catalog.AnySystem}
	if before.System != catalog.AnySystem || after.System != catalog.AnySystem {
		systems = after.TargetSystems()
	}
	index, names := map[changeID]int{}, [][]string{}
	for _, system := range systems {
		p := f.on(system, before, after)
		if !p.before.Resolved { // it had no target for this system
			p.unresolved(firstError(p.before.Faults()), true)
			return p.changes
		}
		p.compare()
		for _, step := range more {
			step(p)
		}
		if len(systems) == 1 {
			for i := range p.changes {
				p.changes[i].system = system
			}
			return p.changes
		}
		for _, change := range p.changes {
			if _, seen := index[change.id()]; !seen {
				change.system = system
				index[change.id()], folded, names = len(folded), append(folded, change), append(names, nil)
			}
			names[index[change.id()]] = slices.Compact(append(names[index[change.id()]], system.Name()))
		}
	}
	for i := range folded {
		if len(names[i]) < len(systems) {
			folded[i].Summary += " (on " + text.Series(names[i], "and") + ")"
		}
	}
	return folded
}

// findSystem returns the one of the profile's systems on which to ask about verdicts: one that has the sandbox, if any has.
func findSystem(before, after *resolve.Profile) catalog.System {
	systems := after.Systems()
	for _, side := range []*resolve.Profile{after, before} {
		listed := side.Joined().Lookup(catalog.KeySandboxPlatforms)
		for _, system := range systems {
			if listed.Find(string(system)) != nil {
				return system
			}
		}
	}
	return systems[0]
}
