package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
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
	return slices.DeleteFunc(slices.Clone(fleet.Profiles), func(p *resolve.Profile) bool {
		return p.Abstract() || !readable(p) || concrete(other, p.Name) != nil
	})
}

// findRenames pairs each removed profile with an added one that has the same effect.
func (f *fleets) findRenames() {
	f.oldNames, f.newNames = map[string]string{}, map[string]string{}
	added := map[string][]*resolve.Profile{}
	for _, p := range onlyIn(f.after, f.before) {
		added[p.Managed.Identity()] = append(added[p.Managed.Identity()], p)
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

// withPlaceholders resolves the old policy again, with an empty placeholder profile for each added one.
// An added profile is compared with its placeholder, since it does not inherit its parent's targets, bypass, tests or exceptions.
func (f *fleets) withPlaceholders() *resolve.Fleet {
	var placeholders []*syntax.Profile
	declared := map[string]bool{}
	for _, p := range onlyIn(f.after, f.before) {
		if ancestor := f.oldAncestor(p); ancestor != nil && !declared[p.Source.Name] {
			declared[p.Source.Name] = true
			placeholders = append(placeholders, &syntax.Profile{
				Declaration: syntax.Declaration{Origin: p.Source.Origin, Name: placeholderName(p)},
				Extends:     tree.NewString(ancestor.Source.Name, p.Source.Origin), Targets: p.Source.Targets,
			})
		}
	}
	return f.before.With(placeholders)
}

// placeholderName returns the name of a profile's placeholder. Its spaces keep any exception from matching it.
func placeholderName(p *resolve.Profile) string { return p.Source.Name + " as inherited" }

// oldAncestor returns the nearest of a new profile's ancestors that the old policy had, or nil.
// It may be the profile, if that was abstract.
func (f *fleets) oldAncestor(p *resolve.Profile) *resolve.Profile {
	for ; p != nil; p = p.Parent {
		for _, name := range []string{p.Source.Name, f.oldNames[p.Name]} {
			if old := f.before.Profile(name); old != nil {
				return old
			}
		}
	}
	return nil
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
	case p.after == nil && f.after.Profile(name) != nil && !f.after.Profile(name).Source.Abstract.IsTrue():
		p.add(unclassified, "profile", is(f.after.Profile(name).Source.Origin), "%q is now written only as its variants", name).
			Detail = "Its machines get no more builds until whatever delivers them names a variant."
	case p.after == nil:
		p.add(looser, "profile", was(p.before.Source.Origin), "%q is removed", name).
			Detail = "Its machines get no more builds, and none at all where the policy is uninstalled."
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

// added reports a new profile, and what it may allow beyond what it inherits from the old policy.
func (p *pair) added() {
	profile, ancestor := p.after, p.oldAncestor(p.after)
	added := func() *change {
		return p.add(unclassified, "profile", is(profile.Source.Origin), "%q is added", profile.Name)
	}
	if ancestor != nil {
		variant := strings.TrimPrefix(profile.Name, profile.Source.Name)
		p.before = cmp.Or(p.placeholders().Profile(placeholderName(profile)+variant), p.placeholders().Profile(placeholderName(profile)))
	}
	if p.before == nil || !readable(p.before) {
		if profile.Bypass() {
			p.add(looser, "isolation.bypass", is(profile.Isolation.Get("bypass").Origin), "is set to true")
		}
		added().Detail = "It inherits from no profile of the old policy, so there is nothing to compare it with."
		return
	}
	p.changes = slices.DeleteFunc(p.compareSystems(p.before, profile), func(c change) bool { return !c.Direction.MayLoosen() })
	for i := range p.changes {
		// A witness would name a profile that the old policy does not have.
		if p.changes[i].probe = nil; p.changes[i].Direction == mixed {
			p.changes[i].Direction = looser
		}
	}
	if len(p.changes) == 0 {
		added().neutral("It allows nothing beyond what it inherits from " + ancestor.Name + ".")
	} else {
		added().neutral("It is compared with what it inherits from " + ancestor.Name + ".")
	}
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
