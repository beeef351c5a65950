package diff

import (
	"cmp"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

const floorPrefix = "floor."

// floorPair names the floors that end at a profile of each side. Either may be nil.
type floorPair struct{ before, after *resolve.Profile }

// floors compares the floors that apply to the profile. Moving a floor between ancestors is no change.
// Moving it down to the profile itself, or out of the fleet's root, loosens, since other people can then edit it.
func (p *pair) floors() {
	type id struct{ key, summary string }
	// What the settings already show is not said again about the floor.
	loosened, touched, places := map[id]bool{}, map[string]bool{}, map[result.Cause]bool{}
	for _, change := range p.changes {
		if change.Direction != same {
			touched[change.Key] = true
		}
		if change.Direction.Loosens() {
			loosened[id{change.Key, change.Summary}], places[change.Cause] = true, true
		}
	}
	unsealed := p.before.Seal.IsTrue() && !p.after.Seal.IsTrue()
	pairs := []floorPair{{p.before, p.after}, {p.before.Parent, p.after.Parent}}
	if p.fleets.before.Config.Root != nil && p.fleets.after.Config.Root != nil {
		pairs = append(pairs, floorPair{p.before.Lineage()[0], p.after.Lineage()[0]})
	}
	for i, floors := range pairs {
		whole := i == 0 // the others leave out the floors nearest to the profile
		floors = floorPair{nearestFloorOrBan(floors.before), nearestFloorOrBan(floors.after)}
		for _, change := range p.comparedFloors.Get(floors, func() changes { return p.compareFloors(floors) }) {
			key := strings.TrimPrefix(change.Key, floorPrefix)
			if change.Direction == looser {
				if loosened[id{key, change.Summary}] || places[change.Cause] || key == sealKey && unsealed {
					continue
				}
				loosened[id{key, change.Summary}] = true
				if change.Detail = "Descendants are no longer held to this."; !whole {
					change.Detail = "It is still in a floor, but lower down, where other people may change it."
				}
			} else if change.Direction == same || !whole || touched[key] {
				continue
			}
			change.probe = nil
			p.changes = append(p.changes, change)
		}
	}
	holders := floorPair{nearestHolder(p.before), nearestHolder(p.after)}
	p.changes = append(p.changes, p.comparedOpenings.Get(holders, holders.openings)...)
}

func nearestHolder(p *resolve.Profile) *resolve.Profile {
	for p != nil && !p.HasFloor() {
		p = p.Parent
	}
	return p
}

func nearestFloorOrBan(p *resolve.Profile) *resolve.Profile {
	for p != nil && !p.HasFloor() && len(p.HeldBans()) == len(p.Parent.HeldBans()) {
		p = p.Parent
	}
	return p
}

// compareFloors compares two chains of floors. All the profiles below them share the result, so it must depend on none
// of those: where a change is judged beside other settings, they are the holders' own.
func (f *fleets) compareFloors(floors floorPair) changes {
	from, to := cmp.Or(floors.before, floors.after), cmp.Or(floors.after, floors.before)
	if from == nil {
		return nil
	}
	holders := &pair{fleets: f, before: from.On(from.System), after: to.On(to.System)}
	before, after := totalOf(floors.before), totalOf(floors.after)
	found := holders.documents(floorScope, before.settings, after.settings)
	found.list(listChange{key: floorPrefix + "protect.env", before: before.protectedEnv, after: after.protectedEnv, gain: stricter})
	if (before.seal == nil) != (after.seal == nil) {
		found.replaced(byPresence(after.seal != nil, stricter), floorPrefix+sealKey, before.seal, after.seal)
	}
	found.guardRules(floorPrefix, before.guard, after.guard)
	found.list(listChange{key: floorPrefix + "forbid", before: before.forbid, after: after.forbid, gain: stricter, covers: keyCovers})
	if floors.before != nil && floors.after == nil && len(found) == 0 {
		found.add(looser, "floor", was(floors.before.Source.Origin), "is removed")
	}
	return found
}

// total is the sum of the floors that a profile and its ancestors set for their descendants. An absent part is nil.
type total struct {
	settings                          *tree.Node // with what protect and the bans stand for
	protectedEnv, guard, forbid, seal *tree.Node
}

// totalOf sums the floors of a profile and its ancestors. The profile may be nil.
func totalOf(holder *resolve.Profile) (t total) {
	var plain *catalog.Entry
	var protection []*tree.Node
	for _, p := range holder.Lineage() {
		s := p.Source
		t.settings = stack(catalog.Root(), t.settings, s.Floor)
		t.protectedEnv, t.guard = plain.Merge(t.protectedEnv, s.Protect.Get("env")), plain.Merge(t.guard, s.Guard)
		t.forbid = plain.Merge(t.forbid, s.Forbid)
		if s.Seal.IsTrue() {
			t.seal = cmp.Or(t.seal, s.Seal)
		}
		for _, path := range resolve.ProtectedPaths(s.Protect) {
			protection = append(protection, tree.NewStrings(resolve.Protecting(path.Entry), path.Rules()...).Items...)
		}
	}
	if len(protection) > 0 {
		rules := tree.NewList(protection[0].Origin, protection...)
		t.settings = catalog.Root().Merge(t.settings, (*tree.Node)(nil).Set(catalog.KeyDeny, rules))
	}
	t.settings = catalog.Root().Merge(t.settings, resolve.BanSettings(holder.HeldBans(), resolve.Documents{Managed: t.settings}))
	return t
}

// stack merges a floor into its ancestors' floors. Where both limit a list of grants, the inner list replaces the outer.
func stack(entry *catalog.Entry, outer, inner *tree.Node) *tree.Node {
	switch {
	case inner.Is(tree.List) && entry.Gain() == looser:
		return inner
	case !inner.Is(tree.Object) || !outer.Is(tree.Object):
		return entry.Merge(outer, inner)
	}
	for _, field := range inner.Fields {
		outer = outer.With(stack(entry.Child(field.Name), outer.Get(field.Name), field.Value), field.Name)
	}
	return outer
}

func keyCovers(wide, narrow *tree.Node) bool { return resolve.NamesKey(wide.Text, narrow.Text) }

// floorKey reports a key that enters or leaves a floor. Whatever its value, the floor is weaker without it.
func (d *document) floorKey(key string, entry *catalog.Entry, before, after *tree.Node) {
	switch value := cmp.Or(after, before); {
	case entry.Gain() == stricter && value.Is(tree.List):
		d.listValue(key, entry, before, after)
	case !entry.IsLoosest(value):
		d.report(byPresence(after != nil, stricter), key, before, after)
	}
}
