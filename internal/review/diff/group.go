package diff

import (
	"cmp"
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
)

// group gathers each profile's changes by the place that causes them.
func group(names []string, found []changes) []Edit {
	type editID struct {
		direction catalog.Shift
		cause     Cause
	}
	type listedID struct {
		edit         int
		key, summary string
	}
	edits, editIndex, changeIndex := []Edit{}, map[editID]int{}, map[listedID]int{}
	for i, name := range names {
		for _, change := range found[i] {
			at, seen := editIndex[editID{change.Direction, change.Cause}]
			if !seen {
				at = len(edits)
				editIndex[editID{change.Direction, change.Cause}] = at
				edits = append(edits, Edit{Direction: change.Direction, Cause: change.Cause, Profiles: []string{}})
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
	// That an edit changes nothing for some profiles is no news where it does for others.
	effective := map[Cause]bool{}
	for _, edit := range edits {
		effective[edit.Cause] = effective[edit.Cause] || edit.Direction != same
	}
	edits = slices.DeleteFunc(edits, func(edit Edit) bool {
		return edit.Direction == same && effective[edit.Cause] &&
			!slices.ContainsFunc(edit.Changes, func(c Change) bool { return c.Neutral })
	})
	slices.SortStableFunc(edits, func(a, b Edit) int {
		return cmp.Or(rank(a.Direction)-rank(b.Direction), len(b.Profiles)-len(a.Profiles),
			cmp.Compare(a.Cause.At.File, b.Cause.At.File), cmp.Compare(a.Cause.At.Line, b.Cause.At.Line),
			cmp.Compare(a.Cause.At.Column, b.Cause.At.Column))
	})
	return edits
}

// merge joins what one change does to two profiles: the better witness, and the dead rules of both.
func merge(a, b Change) Change {
	dead := a.DeadRules
	for _, rule := range b.DeadRules {
		if i := slices.IndexFunc(dead, func(other DeadRule) bool { return other.At == rule.At && other.Rule == rule.Rule }); i >= 0 {
			dead[i].Profiles = append(dead[i].Profiles, rule.Profiles...)
		} else {
			dead = append(dead, rule)
		}
	}
	if b.Witness.outdoes(a.Witness) {
		a = b
	}
	a.DeadRules = dead
	return a
}
