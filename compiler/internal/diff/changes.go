package diff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/review"
	"github.com/ccfleet/ccfleet/internal/secret"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// change is a difference in effect, and how to look for its witness if it can have one.
type change struct {
	review.Change
	probe *probe
}

// changes collects what a comparison finds.
type changes []change

// cause is where a change comes from, on one side or the other.
type cause struct {
	tree.Origin
	old bool
}

func was(origin tree.Origin) cause { return cause{origin, true} }
func is(origin tree.Origin) cause  { return cause{origin, false} }

// causeOf blames the new value, unless there is none or the old one was an override that has gone.
func causeOf(before, after *tree.Node) cause {
	if after == nil || before != nil && equal(before.Overrode, after) && after.Overrode == nil {
		return was(before.Origin)
	}
	return is(after.Origin)
}

func (c cause) place() review.Cause {
	return review.Cause{Place: review.PlaceOf(c.Pos), Old: c.old}
}

// add appends a change and returns it, to be completed before the next is added.
func (c *changes) add(direction review.Direction, key string, at cause, summary string, args ...any) *change {
	*c = append(*c, change{Change: review.Change{Key: key, Direction: direction, Summary: fmt.Sprintf(summary, args...), Cause: at.place(), Derived: at.Derived}})
	return &(*c)[len(*c)-1]
}

// replaced reports a value as a whole. Either side may be absent.
func (c *changes) replaced(direction review.Direction, key string, before, after *tree.Node) *change {
	switch at := causeOf(before, after); {
	case before == nil:
		return c.add(direction, key, at, "is set to %s", after)
	case after == nil:
		return c.add(direction, key, at, "is no longer set (was %s)", before)
	default:
		return c.add(direction, key, at, "changes from %s to %s", before, after)
	}
}

func (c changes) direction() review.Direction {
	return overall(c, func(c change) review.Direction { return c.Direction })
}

// overall sums directions up. A tightening never hides an unclassified change.
func overall[T any](items []T, direction func(T) review.Direction) review.Direction {
	has := func(d review.Direction) bool {
		return slices.ContainsFunc(items, func(item T) bool { return direction(item) == d })
	}
	switch {
	case has(mixed) || has(looser) && has(stricter):
		return mixed
	case has(looser):
		return looser
	case has(unclassified):
		return unclassified
	case has(stricter):
		return stricter
	}
	return same
}

func opposite(d review.Direction) review.Direction {
	switch d {
	case looser:
		return stricter
	case stricter:
		return looser
	}
	return d
}

// byStrictness turns the result of comparing the new value's strictness with the old one's into a direction.
func byStrictness(comparison int) review.Direction {
	switch {
	case comparison > 0:
		return stricter
	case comparison < 0:
		return looser
	}
	return same
}

func rank(d review.Direction) int { return slices.Index(review.Directions, d) }

// effective returns the changes that have an effect, loosest first.
func (c changes) effective() []review.Change {
	effective := []review.Change{}
	for _, change := range c {
		if change.Direction != same {
			effective = append(effective, change.Change)
		}
	}
	slices.SortStableFunc(effective, func(a, b review.Change) int { return rank(a.Direction) - rank(b.Direction) })
	return effective
}

// redact hides the credentials that the changes quote, since a diff is posted for many to read.
func (c changes) redact() {
	for i := range c {
		change := &c[i]
		change.Summary, change.Detail = diag.Redact(change.Key, change.Summary), secret.Mask(change.Detail)
		if change.Witness != nil && len(secret.Find(change.Witness.Call)) > 0 {
			change.Witness = nil
		}
	}
}

// group gathers each profile's changes by the place that causes them.
func group(names []string, found []changes) []review.Edit {
	type editID struct {
		review.Direction
		review.Cause
	}
	type changeID struct {
		edit         int
		key, summary string
	}
	edits, editIndex, changeIndex := []review.Edit{}, map[editID]int{}, map[changeID]int{}
	for i, name := range names {
		for _, change := range found[i] {
			at, seen := editIndex[editID{change.Direction, change.Cause}]
			if !seen {
				at = len(edits)
				editIndex[editID{change.Direction, change.Cause}] = at
				edits = append(edits, review.Edit{Direction: change.Direction, Cause: change.Cause, Profiles: []string{}})
			}
			edit := &edits[at]
			if last := len(edit.Profiles) - 1; name != "" && (last < 0 || edit.Profiles[last] != name) {
				edit.Profiles = append(edit.Profiles, name)
			}
			id := changeID{at, change.Key, change.Summary}
			if j, listed := changeIndex[id]; !listed {
				changeIndex[id] = len(edit.Changes)
				edit.Changes = append(edit.Changes, change.Change)
			} else if leap(change.Witness) > leap(edit.Changes[j].Witness) {
				edit.Changes[j] = change.Change
			}
		}
	}
	// That an edit changes nothing for some profiles is no news where it does for others.
	effective := map[review.Cause]bool{}
	for _, edit := range edits {
		effective[edit.Cause] = effective[edit.Cause] || edit.Direction != same
	}
	edits = slices.DeleteFunc(edits, func(edit review.Edit) bool { return edit.Direction == same && effective[edit.Cause] })
	slices.SortStableFunc(edits, func(a, b review.Edit) int {
		return cmp.Or(rank(a.Direction)-rank(b.Direction), len(b.Profiles)-len(a.Profiles),
			cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
	return edits
}

// equal is tree.Equal without its allocations: most of two fleets is equal, and none of it shared.
func equal(a, b *tree.Node) bool {
	if a == nil || b == nil {
		return a == b
	}
	if a.Kind != b.Kind || a.Text != b.Text || len(a.Fields) != len(b.Fields) || !slices.EqualFunc(a.Items, b.Items, equal) {
		return false
	}
	for i, field := range a.Fields {
		if field.Name != b.Fields[i].Name {
			return tree.Equal(a, b)
		}
		if !equal(field.Value, b.Fields[i].Value) {
			return false
		}
	}
	return true
}

// eachField visits the fields of two objects that differ, the old one's first.
func eachField(before, after *tree.Node, visit func(name string, before, after *tree.Node)) {
	unmatched := make(map[string]*tree.Node, len(after.Members()))
	for _, field := range after.Members() {
		unmatched[field.Name] = field.Value
	}
	for _, field := range before.Members() {
		if value := unmatched[field.Name]; !equal(field.Value, value) {
			visit(field.Name, field.Value, value)
		}
		delete(unmatched, field.Name)
	}
	for _, field := range after.Members() {
		if unmatched[field.Name] != nil {
			visit(field.Name, nil, field.Value)
		}
	}
}
