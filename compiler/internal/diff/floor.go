package diff

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/internal/resolve"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/review"
	"github.com/ccfleet/ccfleet/internal/tree"
)

const floorPrefix = "floor."

// floorPair names the floors that end at a profile of each side. Either may be nil.
type floorPair struct{ before, after *resolve.Profile }

// floor compares what the profile is held to. A floor may move between ancestors freely, but not
// from an ancestor to the profile itself or out of the fleet's root, where other people own it.
func (p *pair) floor() {
	type id struct {
		key, summary string
	}
	loosened, touched, places := map[id]bool{}, map[string]bool{}, map[review.Cause]bool{}
	for _, change := range p.changes {
		if change.Direction != same {
			touched[change.Key] = true
		}
		if change.Direction == looser || change.Direction == mixed {
			loosened[id{change.Key, change.Summary}], places[change.Cause] = true, true
		}
	}
	pairs := []floorPair{{p.before, p.after}, {p.before.Parent, p.after.Parent}}
	if p.fleets.before.Config.Root != nil && p.fleets.after.Config.Root != nil {
		pairs = append(pairs, floorPair{p.before.Lineage()[0], p.after.Lineage()[0]})
	}
	for i, floors := range pairs {
		for _, change := range p.floorChanges(floors) {
			// What the settings already show is not said again about the floor.
			key := strings.TrimPrefix(change.Key, floorPrefix)
			switch {
			case change.Direction == looser && !loosened[id{key, change.Summary}] && !places[change.Cause]:
				loosened[id{key, change.Summary}] = true
				change.Detail = "Descendants are no longer held to this."
				if i > 0 {
					change.Detail = "It is still in a floor, but lower down, where other people may change it."
				}
			case change.Direction != looser && change.Direction != same && i == 0 && !touched[key]:
			default:
				continue
			}
			change.probe = nil
			p.changes = append(p.changes, change)
		}
	}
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
	if found, done := p.floors.Load(floors); done {
		return found.(changes)
	}
	before, after := heldBy(floors.before), heldBy(floors.after)
	found := (&document{pair: p, scope: floorScope, prefix: floorPrefix, before: before.settings, after: after.settings}).compare()
	found.list(listChange{key: floorPrefix + "protect.env", before: before.env, after: after.env, gain: stricter})
	found.guardRules(floorPrefix, before.guard, after.guard)
	found.list(listChange{key: floorPrefix + "forbid", before: before.forbid, after: after.forbid, gain: stricter, covers: keyCovers})
	if floors.before != nil && floors.after != nil {
		found.list(listChange{key: floorPrefix + "delegate", before: before.delegate, after: after.delegate, gain: looser, covers: keyCovers})
	} else if floors.before != nil && len(found) == 0 {
		found.add(looser, "floor", was(floors.before.Source.Origin), "is removed")
	}
	p.floors.Store(floors, found)
	return found
}

func keyCovers(wide, narrow *tree.Node) bool { return strings.HasPrefix(narrow.Text, wide.Text+".") }

// held is all that a profile and its ancestors hold their descendants to.
type held struct{ settings, env, guard, forbid, delegate *tree.Node }

func heldBy(holder *resolve.Profile) (h held) {
	var plain *client.Entry
	var protection []*tree.Node
	for _, p := range holder.Lineage() {
		s := p.Source
		h.settings = stack(client.Root(), h.settings, s.Floor)
		h.env, h.guard = plain.Merge(h.env, s.Protect.Get("env")), plain.Merge(h.guard, s.Guard)
		h.forbid, h.delegate = plain.Merge(h.forbid, s.Forbid), plain.Merge(h.delegate, s.Delegate)
		protection = append(protection, protectRules(s.Protect)...)
	}
	if len(protection) > 0 {
		rules := tree.NewList(protection[0].Origin, protection...)
		h.settings = client.Root().Merge(h.settings, (*tree.Node)(nil).With(rules, "permissions", "deny"))
	}
	return h
}

func protectRules(protect *tree.Node) (rules []*tree.Node) {
	for _, path := range resolve.ProtectedPaths(protect) {
		for _, rule := range path.Rules() {
			rules = append(rules, tree.NewString(rule, path.Entry.Because("protect "+path.Entry.String())))
		}
	}
	return rules
}

// stack lays a floor over its ancestors'. Of two ceilings on one list, the lower one holds.
func stack(entry *client.Entry, outer, inner *tree.Node) *tree.Node {
	switch {
	case inner.Is(tree.List) && (entry.Has(client.Grants) || entry.Has(client.Allowlist)):
		return inner
	case !inner.Is(tree.Object) || !outer.Is(tree.Object):
		return entry.Merge(outer, inner)
	}
	for _, field := range inner.Fields {
		outer = outer.With(stack(entry.Child(field.Name), outer.Get(field.Name), field.Value), field.Name)
	}
	return outer
}

// floorKey reports a key that enters or leaves a floor. Whatever its value, a floor without it holds less.
func (d *document) floorKey(key string, entry *client.Entry, before, after *tree.Node) {
	value, direction := after, stricter
	if after == nil {
		value, direction = before, looser
	}
	switch {
	case entry.Has(client.Restricts) && value.Is(tree.List):
		d.listValue(key, entry, before, after)
	case slices.Index(entry.Order(), value.Text) != 0:
		d.report(direction, key, before, after)
	}
}
