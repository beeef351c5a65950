package diff

import (
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// maxCoverChecks bounds the pairs of entries tried for one list of one profile. Past it, an
// entry that came or went counts as a change even if another covers it.
const maxCoverChecks = 250_000

// listChange is a list whose order means nothing, on both sides.
type listChange struct {
	key           string
	before, after *tree.Node
	gain          result.Direction // of an entry that is added
	covers        catalog.Covering // nil if only an equal entry covers another
	// These are more entries that the list is joined with, on each side.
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
