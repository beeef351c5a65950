package diff

import (
	"fmt"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/secret"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// change is a difference in effect, and how to look for its witness if it can have one.
type change struct {
	result.Change
	probe   *probe
	system  catalog.System   // the first that has the change, if the profile was compared on each
	entry   *tree.Node       // the entry that a list gains or loses, if that is the change
	rule    *permission.Rule // that entry, if it is a rule
	derived *tree.Derivation // of the value, if the compiler wrote it
	call    permission.Call  // the witness's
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
	if after == nil || before != nil && tree.Equal(before.Overrode, after) && after.Overrode == nil {
		return was(before.Origin)
	}
	return is(after.Origin)
}

func (c cause) place() result.Cause { return result.Cause{Place: c.Place(), Old: c.old} }

// add appends a change and returns it, to be completed before the next is added.
func (c *changes) add(direction result.Direction, key string, at cause, summary string, args ...any) *change {
	*c = append(*c, change{
		Change: result.Change{
			Key: key, Direction: direction, Summary: fmt.Sprintf(summary, args...), Cause: at.place(), Derived: at.Derived.Why(),
		},
		derived: at.Derived,
	})
	return &(*c)[len(*c)-1]
}

// entry reports an entry of a list that only the old side has, or only the new one.
func (c *changes) entry(direction result.Direction, key string, entry *tree.Node, old bool) *change {
	change := c.add(direction, key, cause{entry.Origin, old}, "%s %s", verbOf(old), secret.Show(key, entry))
	change.entry = entry
	return change
}

func verbOf(old bool) string {
	if old {
		return "loses"
	}
	return "gains"
}

// reword is for an entry that both sides have after all, and that means something else on each.
func (c *change) reword(at cause, summary string) {
	c.Cause, c.Summary = at.place(), summary
	c.Derived, c.derived, c.entry, c.rule = "", nil, nil, nil
}

// standsFor reports whether the change is to a value that the compiler derives from "protect" or from "seal".
func (c *change) standsFor(source string) bool { return c.derived != nil && c.derived.From == source }

// replaced reports a value as a whole. Either side may be absent.
func (c *changes) replaced(direction result.Direction, key string, before, after *tree.Node) *change {
	switch at := causeOf(before, after); {
	case before == nil:
		return c.add(direction, key, at, "is set to %s", secret.Show(key, after))
	case after == nil:
		return c.add(direction, key, at, "is no longer set (was %s)", secret.Show(key, before))
	default:
		return c.add(direction, key, at, "changes from %s to %s", secret.Show(key, before), secret.Show(key, after))
	}
}

func (c changes) direction() result.Direction {
	return overall(c, func(c change) result.Direction { return c.Direction })
}

// overall sums directions up. A tightening never hides an unclassified change.
func overall[T any](items []T, direction func(T) result.Direction) result.Direction {
	has := func(d result.Direction) bool {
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

func rank(d result.Direction) int { return slices.Index(result.Directions, d) }

// effective returns the changes that have an effect, loosest first.
func (c changes) effective() []result.Change {
	effective := []result.Change{}
	for _, change := range c {
		if change.Direction != same || change.Neutral {
			effective = append(effective, change.Change)
		}
	}
	slices.SortStableFunc(effective, func(a, b result.Change) int { return rank(a.Direction) - rank(b.Direction) })
	return effective
}

// redact hides the credentials that the changes quote, since a diff is posted for many to read.
func (c changes) redact() {
	for i := range c {
		change := &c[i]
		for _, text := range []*string{&change.Key, &change.Summary, &change.Detail, &change.Derived} {
			*text = secret.Mask(*text)
		}
		// With its credential hidden, a call would no longer have the verdicts.
		holdsOne := func(text string) bool { return secret.Mask(text) != text }
		if w := change.Witness; w != nil && (holdsOne(w.Call) || holdsOne(change.call.Subject())) {
			change.Witness = nil
		}
	}
}
