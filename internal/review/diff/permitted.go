package diff

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// openings compares what the floors of two lineages approve and delegate. Every floor must admit an addition, so each is
// compared with itself. One that is gone is compared with the narrowest that is left.
func (floors floorPair) openings() (found changes) {
	now := lists.Filter(floors.after.Lineage(), (*resolve.Profile).HasFloor)
	for _, old := range lists.Filter(floors.before.Lineage(), (*resolve.Profile).HasFloor) {
		var candidates []changes
		for _, holder := range now {
			var c changes
			c.list(listChange{
				key: floorPrefix + "delegate", before: old.Delegated(), after: holder.Delegated(), gain: looser, covers: keyCovers,
			})
			c.list(listChange{
				key: floorPrefix + "approve", before: old.ApprovedPaths(), after: holder.ApprovedPaths(), gain: looser, covers: pathCovers,
			})
			if holder.Source.Name == old.Source.Name {
				candidates = []changes{c}
				break
			}
			candidates = append(candidates, c.loosenings())
		}
		if len(candidates) > 0 {
			found = append(found, slices.MinFunc(candidates, func(a, b changes) int { return len(a) - len(b) })...)
		}
	}
	return lists.UniqueBy(found, change.id) // a holder with no floor attribute repeats its ancestors' lists
}

func pathCovers(wide, narrow *tree.Node) bool {
	return wide.Text == "." && !pattern.Within(narrow.Text, "..") || pattern.Within(narrow.Text, wide.Text)
}

// loosenings returns the changes that may loosen, for something that is new. It has no old verdicts, so none has a witness.
func (c changes) loosenings() changes {
	kept := slices.DeleteFunc(c, func(c change) bool { return !c.Direction.MayLoosen() })
	for i := range kept {
		if kept[i].probe = nil; kept[i].Direction == mixed {
			kept[i].Direction = looser
		}
	}
	return kept
}

// permitted returns the changes in what a profile could have, less those that some profile has already shown.
func (f *fleets) permitted(names []string, all bool, shown []changes) (found changes) {
	extended := map[string]bool{}
	for _, name := range names {
		for _, ancestor := range f.after.Profile(name).Lineage() {
			extended[ancestor.Source.Name] = true
		}
	}
	var approvers []*resolve.Profile
	for _, holder := range f.after.Profiles {
		old := f.before.Profile(holder.Name)
		if old == nil || !readable(old) || !readable(holder) || !all && !extended[holder.Source.Name] {
			continue
		}
		if !extended[holder.Source.Name] {
			found = append(found, f.unextended(old, holder)...)
		}
		if holder.Source.Approve != nil && holder.HasFloor() {
			approvers = append(approvers, holder)
		}
	}
	if found = append(found, f.offers(approvers)...); len(found) == 0 {
		return nil
	}
	causes := map[result.Cause]bool{}
	for _, change := range slices.Concat(shown...) {
		causes[change.Cause] = causes[change.Cause] || change.Direction.MayLoosen()
	}
	return slices.DeleteFunc(found, func(c change) bool {
		loosened, said := causes[c.Cause]
		return c.Direction == same || loosened || said && !c.Direction.MayLoosen()
	})
}

// unextended compares the floors of an abstract profile that has no descendant to show them.
func (f *fleets) unextended(before, after *resolve.Profile) (found changes) {
	for _, system := range catalog.Systems {
		p := f.on(system, before, after)
		p.floors()
		found = append(found, p.changes...)
	}
	return found
}

// offer is an approved fragment that is new or has changed, under one profile that approves it.
type offer struct {
	holder, fragment string
	isNew            bool
}

// child names a stand-in for a descendant that includes the fragment, or none. Its spaces keep any exception from matching it.
func (o offer) child(including bool) string {
	if including {
		return o.holder + " with " + o.fragment
	}
	return o.holder + " with nothing else"
}

// offers compares what a descendant of each approver would get from the fragments that it approves.
func (f *fleets) offers(approvers []*resolve.Profile) (found changes) {
	var changed []offer
	for _, holder := range approvers {
		old := f.before.Profile(holder.Name)
		offered, widened := old.OfferNames(), len(uncovered(holder.ApprovedPaths(), old.ApprovedPaths(), nil, pathCovers)) > 0
		for _, name := range holder.OfferNames() {
			isSame := func(other string) bool { return resolve.SameFragment(f.before, other, f.after, name) }
			// A wider approve is reported by itself, and not by each fragment that it takes in.
			if !slices.ContainsFunc(offered, isSame) && (!widened || !isSame(name)) {
				changed = append(changed, offer{holder.Source.Name, name, !slices.Contains(offered, name)})
			}
		}
	}
	if len(changed) == 0 {
		return nil
	}
	before, after := withChildren(f.before, changed, false), withChildren(f.after, changed, true)
	shownBy := map[changeID]string{}
	for _, o := range changed {
		var own changes
		plain, including := after.Profile(o.child(false)), after.Profile(o.child(true))
		switch {
		case !readable(including):
			own.unresolved(faultOf(including), false)
		case o.isNew:
			own = f.compareSystems(plain, including).loosenings()
		default:
			inherited := f.compareSystems(before.Profile(o.child(false)), plain)
			own = slices.DeleteFunc(f.compareSystems(before.Profile(o.child(true)), including), func(c change) bool {
				return slices.ContainsFunc(inherited, func(other change) bool { return other.Cause == c.Cause && other.Key == c.Key })
			})
		}
		for _, change := range own {
			// A fragment also shows the changes of those that it includes.
			id := changeID{cause: change.Cause, key: change.Key, direction: change.Direction}
			if shownBy[id] = cmp.Or(shownBy[id], o.fragment); shownBy[id] != o.fragment {
				continue
			}
			change.Key = "fragment." + o.fragment + "." + change.Key
			change.Detail = strings.TrimSpace(change.Detail + " A team gets this by including the approved fragment.")
			found = append(found, change)
		}
	}
	return found
}

// withChildren resolves a policy again with the stand-ins of the offers, on every system.
func withChildren(fleet *resolve.Fleet, offers []offer, isAfter bool) *resolve.Fleet {
	children := map[string]*syntax.Profile{}
	for _, o := range offers {
		origin := fleet.Profile(o.holder).Source.Origin
		for _, including := range []bool{false, isAfter || !o.isNew} {
			child := &syntax.Profile{
				Declaration: syntax.Declaration{Origin: origin, Name: o.child(including)}, Extends: tree.NewString(o.holder, origin),
				Targets: tree.NewStrings(origin, "ansible", string(catalog.Windows)), Variants: tree.NewList(origin),
			}
			if children[child.Name] = child; including {
				child.Include = tree.NewStrings(origin, o.fragment)
			}
		}
	}
	return fleet.With(slices.Collect(maps.Values(children)))
}
