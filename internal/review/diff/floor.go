package diff

import (
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/floor"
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
		for _, change := range p.floorChanges(floors) {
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

// floorChanges compares two chains of floors, once for all the profiles below them.
func (p *pair) floorChanges(floors floorPair) changes {
	floors = floorPair{nearestHolder(floors.before), nearestHolder(floors.after)}
	return p.comparedFloors.Get(floors, func() changes { return p.compareFloors(floors) })
}

func (p *pair) compareFloors(floors floorPair) changes {
	before, after := floor.TotalOf(floors.before), floor.TotalOf(floors.after)
	found := p.documents(floorScope, before.Settings, after.Settings)
	found.list(listChange{key: floorPrefix + "protect.env", before: before.ProtectedEnv, after: after.ProtectedEnv, gain: stricter})
	if from, to := before.Seal, after.Seal; (from == nil) != (to == nil) {
		found.replaced(byPresence(to != nil, stricter), floorPrefix+sealKey, from, to)
	}
	found.guardRules(floorPrefix, before.Guard, after.Guard)
	found.list(listChange{key: floorPrefix + "forbid", before: before.Forbid, after: after.Forbid, gain: stricter, covers: keyCovers})
	if floors.before != nil && floors.after == nil && len(found) == 0 {
		found.add(looser, "floor", was(floors.before.Source.Origin), "is removed")
	}
	return found
}

func keyCovers(wide, narrow *tree.Node) bool { return resolve.NamesKey(wide.Text, narrow.Text) }

// floorKey reports a key that enters or leaves a floor. Whatever its value, the floor is weaker without it.
func (d *document) floorKey(key string, entry *catalog.Entry, before, after *tree.Node) {
	value, direction := after, stricter
	if after == nil {
		value, direction = before, looser
	}
	switch {
	case entry.Gain() == stricter && value.Is(tree.List):
		d.listValue(key, entry, before, after)
	case !entry.IsLoosest(value):
		d.report(direction, key, before, after)
	}
}
