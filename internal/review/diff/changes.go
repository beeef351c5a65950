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

// change is one difference in effect. Its probe, if set, says how to find a witness: a call whose verdict shows the change.
type change struct {
	result.Change
	probe   *probe
	system  catalog.System   // the first that has the change, if the profile was compared on each
	entry   *tree.Node       // the entry that a list gains or loses, if that is the change
	rule    *permission.Rule // that entry, if it is a rule
	derived *tree.Derivation // of the value, if the compiler wrote it
	call    permission.Call  // the witness's
}

// changeID is one change, whichever profiles it reaches.
type changeID struct {
	cause        result.Cause
	key, summary string
	direction    result.Direction
}

func (c change) id() changeID { return changeID{c.Cause, c.Key, c.Summary, c.Direction} }

// changes collects what a comparison finds.
type changes []change

// cause is the source line behind a change. old is set if that line is in the old policy.
type cause struct {
	tree.Origin
	old bool
}

func was(origin tree.Origin) cause { return cause{origin, true} }
func is(origin tree.Origin) cause  { return cause{origin, false} }

// causeOf points at the new value. It points at the old one if there is no new value, or if the old one was an override that is gone.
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

// reword redescribes a change whose entry is in both policies, but means something different in each.
func (c *change) reword(at cause, summary string) {
	c.Cause, c.Summary = at.place(), summary
	c.Derived, c.derived, c.entry, c.rule = "", nil, nil, nil
}

// neutral marks a change that is real, and has no bearing on safety.
func (c *change) neutral(why string) { c.Direction, c.Neutral, c.Detail = same, true, why }

const noBearing = "This has no bearing on safety."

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

// overall returns the direction of several changes together. A tightening never hides an unclassified change.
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
		// Masking would change the call, and so perhaps its verdicts. A witness that holds a credential is dropped.
		holdsOne := func(text string) bool { return secret.Mask(text) != text }
		if w := change.Witness; w != nil && (holdsOne(w.Call) || holdsOne(change.call.Subject())) {
			change.Witness = nil
		}
	}
}

// maxCoverChecks bounds the pairs of entries tried for one list of one profile. Past it, an
// entry that came or went counts as a change even if another covers it.
const maxCoverChecks = 250_000

// listChange is a list whose order means nothing, on both sides.
type listChange struct {
	key           string
	before, after *tree.Node
	gain          result.Direction // of an entry that is added
	covers        catalog.Covering // nil if only an equal entry covers another
	// These are entries of other documents that the client joins to the list, in each policy.
	alsoBefore, alsoAfter *tree.Node
}

// list reports the entries that came and went, but not those that the other side covers.
func (c *changes) list(l listChange) {
	for _, entry := range uncovered(l.before, l.after, l.alsoAfter, l.covers) {
		c.entry(l.gain.Reversed(), l.key, entry, true)
	}
	for _, entry := range uncovered(l.after, l.before, l.alsoBefore, l.covers) {
		c.entry(l.gain, l.key, entry, false)
	}
}

func uncovered(list, other, more *tree.Node, covers catalog.Covering) []*tree.Node {
	others := tree.NewList(tree.Origin{}, slices.Concat(other.Entries(), more.Entries())...)
	missing := tree.Missing(list, others)
	if covers == nil || len(missing)*len(others.Items) > maxCoverChecks {
		return missing
	}
	return slices.DeleteFunc(missing, func(entry *tree.Node) bool {
		return slices.ContainsFunc(others.Items, func(wide *tree.Node) bool { return covers(wide, entry) })
	})
}

// allowlist compares a list that admits everything while it is absent.
func (c *changes) allowlist(l listChange) {
	switch {
	case tree.Equal(l.before, l.after):
		return
	case l.before == nil:
		c.replaced(stricter, l.key, nil, l.after).Detail = "Without the list, everything was admitted."
	case l.after == nil:
		c.replaced(looser, l.key, l.before, nil).Detail = "Without the list, everything is admitted."
	default:
		l.gain = looser
		c.list(l)
	}
}
