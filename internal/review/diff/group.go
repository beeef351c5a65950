package diff

import (
	"cmp"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
)

// group gathers each profile's changes by the place that causes them.
func group(names []string, found []changes) []result.Edit {
	type editID struct {
		direction result.Direction
		cause     result.Cause
	}
	type listedID struct {
		edit         int
		key, summary string
	}
	edits, editIndex, changeIndex := []result.Edit{}, map[editID]int{}, map[listedID]int{}
	for i, name := range names {
		for _, change := range found[i] {
			at, seen := editIndex[editID{change.Direction, change.Cause}]
			if !seen {
				at = len(edits)
				editIndex[editID{change.Direction, change.Cause}] = at
				edits = append(edits, result.Edit{Direction: change.Direction, Cause: change.Cause, Profiles: []string{}})
			}
			edit := &edits[at]
			if last := len(edit.Profiles) - 1; name != "" && (last < 0 || edit.Profiles[last] != name) {
				edit.Profiles = append(edit.Profiles, name)
			}
			id := listedID{at, change.Key, change.Summary}
			if j, listed := changeIndex[id]; !listed {
				changeIndex[id] = len(edit.Changes)
				change.DeadRules = slices.Clone(change.DeadRules) // merge changes them
				edit.Changes = append(edit.Changes, change.Change)
			} else {
				edit.Changes[j] = merge(edit.Changes[j], change.Change)
			}
		}
	}
	// If an edit has an effect on some profiles, do not also list those on which it has none.
	effective := map[result.Cause]bool{}
	for _, edit := range edits {
		effective[edit.Cause] = effective[edit.Cause] || edit.Direction != same
	}
	edits = slices.DeleteFunc(edits, func(edit result.Edit) bool {
		return edit.Direction == same && effective[edit.Cause] &&
			!slices.ContainsFunc(edit.Changes, func(c result.Change) bool { return c.Neutral })
	})
	stays := func(e result.Edit) int {
		if e.Changes[0].Key == result.MoveKey {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(edits, func(a, b result.Edit) int {
		return cmp.Or(rank(a.Direction)-rank(b.Direction), stays(a)-stays(b), len(b.Profiles)-len(a.Profiles),
			cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Column, b.Column))
	})
	return edits
}

// merge joins what one change does to two profiles: the better witness, and the dead rules of both.
func merge(a, b result.Change) result.Change {
	dead := a.DeadRules
	for _, rule := range b.DeadRules {
		isSame := func(other result.DeadRule) bool { return other.Place == rule.Place && other.Rule == rule.Rule }
		if i := slices.IndexFunc(dead, isSame); i >= 0 {
			dead[i].Profiles = append(dead[i].Profiles, rule.Profiles...)
		} else {
			dead = append(dead, rule)
		}
	}
	if isBetterWitness(b.Witness, a.Witness) {
		a = b
	}
	a.DeadRules = dead
	return a
}
