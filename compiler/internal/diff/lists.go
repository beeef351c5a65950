package diff

import (
	"path"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/host"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/review"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// maxCoverChecks bounds the pairs of entries tried for one list of one profile. Past it, an
// entry that came or went counts as a change even if another covers it.
const maxCoverChecks = 250_000

// covering reports whether one entry of a list does all that another does.
type covering func(wide, narrow *tree.Node) bool

// listChange is a list whose order means nothing, on both sides.
type listChange struct {
	key           string
	before, after *tree.Node
	gain          review.Direction // of an entry that is added
	covers        covering         // nil if only an equal entry covers another
	// These are more entries that the list is joined with, on each side.
	alsoBefore, alsoAfter *tree.Node
}

// list reports the entries that came and went, but not those that the other side covers.
func (c *changes) list(l listChange) {
	for _, entry := range uncovered(l.before, l.after, l.alsoAfter, l.covers) {
		c.add(opposite(l.gain), l.key, was(entry.Origin), "loses %s", entry)
	}
	for _, entry := range uncovered(l.after, l.before, l.alsoBefore, l.covers) {
		c.add(l.gain, l.key, is(entry.Origin), "gains %s", entry)
	}
}

func uncovered(list, other, more *tree.Node, covers covering) []*tree.Node {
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
	case equal(l.before, l.after):
	case l.before == nil:
		c.replaced(stricter, l.key, nil, l.after).Detail = "Without the list, everything was admitted."
	case l.after == nil:
		c.replaced(looser, l.key, l.before, nil).Detail = "Without the list, everything is admitted."
	default:
		l.gain = looser
		c.list(l)
	}
}

func hostCovers(wide, narrow *tree.Node) bool {
	return wide.Is(tree.String) && narrow.Is(tree.String) && host.Covers(wide.Text, narrow.Text)
}

// pathCovers reports whether wide is a plain path that is narrow or a directory above it.
func pathCovers(wide, narrow *tree.Node) bool {
	outer, inner := wide.Str(), narrow.Str()
	if outer == "" || inner == "" || pattern.HasWildcard(outer) || strings.Contains(outer+" "+inner, "..") {
		return false
	}
	return path.Clean(outer) != "/" && pattern.Within(path.Clean(inner), path.Clean(outer)) || path.Clean(outer) == path.Clean(inner)
}

// credentialCovers knows that denying a file or a variable does all that masking it does.
func credentialCovers(wide, narrow *tree.Node) bool {
	if wide.Get("mode").Str() != "deny" {
		return false
	}
	return pathCovers(wide.Get("path"), narrow.Get("path")) || wide.Get("name") != nil && equal(wide.Get("name"), narrow.Get("name"))
}

func join(key, name string) string {
	if key == "" {
		return name
	}
	return key + "." + name
}
