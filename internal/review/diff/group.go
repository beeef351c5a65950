package diff

import (
	"cmp"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/lists"
)

// reach is a change of one profile. The name is empty for a change that reaches none.
type reach struct {
	*change
	profile string
}

// group gathers each profile's changes by the place that causes them.
func group(names []string, found []changes) []result.Edit {
	var all []reach
	for i, name := range names {
		for j := range found[i] {
			all = append(all, reach{&found[i][j], name})
		}
	}
	edits := []result.Edit{}
	for _, caused := range lists.Group(all, func(r reach) changeID { return changeID{cause: r.Cause, direction: r.Direction} }) {
		edits = append(edits, editOf(caused))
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
			cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return edits
}

// editOf joins the changes that have one cause and direction.
func editOf(caused []reach) result.Edit {
	profiles := slices.Compact(lists.Map(caused, func(r reach) string { return r.profile }))
	return result.Edit{
		Direction: caused[0].Direction, Cause: caused[0].Cause, Changes: lists.Map(lists.Group(caused, reach.id), merge),
		Profiles: slices.DeleteFunc(profiles, func(name string) bool { return name == "" }),
	}
}

// merge joins what one change does to several profiles: the best witness, and the dead rules of all.
func merge(alike []reach) result.Change {
	merged := alike[0].Change
	var dead []result.DeadRule
	for _, r := range alike {
		if isBetterWitness(r.Witness, merged.Witness) {
			merged = r.Change
		}
		for _, rule := range r.DeadRules {
			isSame := func(other result.DeadRule) bool { return other.Place == rule.Place && other.Rule == rule.Rule }
			if i := slices.IndexFunc(dead, isSame); i >= 0 {
				dead[i].Profiles = append(dead[i].Profiles, rule.Profiles...)
			} else {
				dead = append(dead, rule)
			}
		}
	}
	merged.DeadRules = dead
	return merged
}
