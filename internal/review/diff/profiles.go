package diff

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/text"
)

// concrete returns the profile of that name if it is built, and otherwise nil.
func concrete(fleet *resolve.Fleet, name string) *resolve.Profile {
	if p := fleet.Profile(name); p != nil && !p.Abstract() {
		return p
	}
	return nil
}

// onlyIn returns the concrete profiles of a fleet that the other has not.
func onlyIn(fleet, other *resolve.Fleet) []*resolve.Profile {
	return lists.Filter(fleet.Profiles, func(p *resolve.Profile) bool {
		return !p.Abstract() && readable(p) && concrete(other, p.Name) == nil
	})
}

// findRenames pairs each removed profile with an added one that has the same effect.
func (f *fleets) findRenames() {
	f.oldNames, f.newNames = map[string]string{}, map[string]string{}
	added := map[string][]*resolve.Profile{}
	for _, p := range onlyIn(f.after, f.before) {
		if f.oldSiblings(p) == nil || concrete(f.before, p.Source.Name) == nil {
			added[p.Managed.Identity()] = append(added[p.Managed.Identity()], p)
		}
	}
	for _, old := range onlyIn(f.before, f.after) {
		id := old.Managed.Identity()
		i := slices.IndexFunc(added[id], func(renamed *resolve.Profile) bool {
			return f.compareSystems(old, renamed).direction() == same
		})
		if i >= 0 {
			f.newNames[old.Name], f.oldNames[added[id][i].Name] = added[id][i].Name, old.Name
			added[id] = slices.Delete(added[id], i, i+1)
		}
	}
}

func (f *fleets) profile(name string) changes {
	p := &pair{fleets: f, before: concrete(f.before, name), after: concrete(f.after, name)}
	switch {
	case p.after != nil && !readable(p.after):
		p.unresolved(faultOf(p.after), false)
	case p.before != nil && !readable(p.before):
		p.unresolved(faultOf(p.before), true)
	case f.newNames[name] != "":
		p.renamed(name, f.newNames[name])
	case f.oldNames[name] != "":
		p.changes = f.compareSystems(f.before.Profile(f.oldNames[name]), p.after)
		p.renamed(f.oldNames[name], name)
	case p.after == nil && isBuilt(f.after, name):
		p.add(same, "profile", is(f.after.Profile(name).Source.Origin), "%q is now written only as its variants", name).
			neutral("Each is compared with it. Whatever delivers it must name one of them.")
	case p.after == nil:
		p.add(looser, "profile", was(p.before.Source.Origin), "%q is removed", name).
			Detail = "Its machines get no more builds, and none at all where the policy is uninstalled."
	case p.before == nil && f.oldSiblings(p.after) != nil:
		p.addedVariant()
	case p.before == nil:
		p.added()
	default:
		p.changes = f.compareSystems(p.before, p.after, (*pair).nameDeadRules)
	}
	return p.changes
}

func (p *pair) renamed(from, to string) {
	p.add(same, "profile", is(p.fleets.after.Profile(to).Source.Origin), "%q is renamed to %q", from, to).
		neutral("Its settings are the same. Whatever delivers them must use the new name.")
}

// on pairs the two profiles' forms for a system. With AnySystem, the pair stands for all their systems.
func (f *fleets) on(system catalog.System, before, after *resolve.Profile) *pair {
	p := &pair{fleets: f, before: before.On(system), after: after.On(system), system: system, systems: []catalog.System{system}}
	if system == catalog.AnySystem {
		p.system, p.systems = findSystem(before, after), after.Systems()
	}
	return p
}

// compareSystems compares a profile on each of its systems, or once if neither side depends on the system.
// Each change is listed once, and names its systems unless it is on all of them.
func (f *fleets) compareSystems(before, after *resolve.Profile, more ...func(*pair)) changes {
	systems := []catalog.System{catalog.AnySystem}
	if before.System != catalog.AnySystem || after.System != catalog.AnySystem {
		systems = after.TargetSystems()
	}
	var found changes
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
		for i := range p.changes {
			p.changes[i].system = system
		}
		if len(systems) == 1 {
			return p.changes
		}
		found = append(found, p.changes...)
	}
	return lists.Map(lists.Group(found, change.id), func(alike []change) change {
		first, names := alike[0], slices.Compact(lists.Map(alike, func(c change) string { return c.system.Name() }))
		if len(names) < len(systems) {
			first.Summary += " (on " + text.Series(names, "and") + ")"
		}
		return first
	})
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
