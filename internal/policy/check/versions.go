package check

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/effect"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var keyTooNew = diag.Define("key-newer-than-minimum", diag.Warning)

// novelty is a key or a value that older clients do not know.
type novelty struct {
	catalog.Arrival
	at        tree.Pos
	key, what string
	harmless  bool // a client without it is no less safe
}

// checkVersions reports what the clients that a minimum version admits do not know. A managed file with no minimum gets one note.
func checkVersions(r *run) {
	minimum, _ := r.view.VersionRange()
	if minimum == nil {
		lost := newerThan(nil, catalog.OldestVersion, r.view.Managed(), catalog.Root())
		if lost = slices.DeleteFunc(lost, func(n novelty) bool { return n.harmless }); r.Existing && len(lost) > 0 {
			n := slices.MaxFunc(lost, func(a, b novelty) int { return catalog.CompareVersions(a.Since, b.Since) })
			r.Add(notLocked, n.at, "an older client starts, and silently loses %s", n.what).
				Key(catalog.KeyMinimumVersion).Detail("Set requiredMinimumVersion to %q.", n.Since)
		}
		return
	}
	for _, n := range newerThan(nil, minimum.Text, r.view.Joined(), catalog.Root()) {
		loss := "silently ignores it"
		if n.Drops != "" {
			loss = "drops all of " + n.Drops + " over it"
		}
		r.Add(keyTooNew, n.at, "%s needs client %s, and the minimum is %s", n.what, n.Since, minimum.Text).
			Key(n.key).See(minimum.Pos, "the minimum").Detail("An older client %s. Raise requiredMinimumVersion to %q.", loss, n.Since).
			LowerIf(n.harmless, diag.Note)
	}
}

// newerThan appends the keys and values, at or below a node, that came after a release.
func newerThan(found []novelty, release string, node *tree.Node, entry *catalog.Entry) []novelty {
	isNew := func(value string, at tree.Pos) bool {
		arrival := entry.ArrivalOf(value)
		isNew := arrival.Since != "" && catalog.CompareVersions(arrival.Since, release) > 0
		if isNew {
			found = append(found, novelty{Arrival: arrival, at: at, key: entry.Path, what: `"` + value + `" in ` + entry.Path})
		}
		return isNew
	}
	if node.Is(tree.String) {
		isNew(node.Text, node.Pos)
	}
	for _, item := range node.Entries() {
		// The guard has a check of its own.
		if item.Derived == nil || !strings.HasPrefix(entry.Path, catalog.KeyHooks) {
			found = newerThan(found, release, item, entry)
		}
	}
	for _, field := range node.Members() {
		switch child := entry.Child(field.Name); {
		case child == nil, isNew(field.Name, field.At): // an unknown key is reported as that
		case child.NewerThan(release):
			harmless := child.Effect == effect.Neutral || child.Effect == effect.Grants || child.IsLoosest(field.Value)
			found = append(found, novelty{catalog.Arrival{Since: child.Since}, field.At, child.Path, child.Path, harmless})
		case child.Closed() || child.Values != nil:
			found = newerThan(found, release, field.Value, child)
		}
	}
	return found
}
