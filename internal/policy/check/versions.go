package check

import (
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var keyTooNew = diag.Define("key-newer-than-minimum", diag.Warning)

func checkVersions(r *run) {
	if minimum, _ := r.view.VersionRange(); minimum != nil {
		r.newerThan(minimum, r.view.Joined(), catalog.Root())
	}
}

func (r *run) newerThan(minimum, node *tree.Node, entry *catalog.Entry) {
	for _, item := range node.Items {
		// The guard has a check of its own.
		if item.Kind == tree.Object && (item.Derived == nil || !strings.HasPrefix(entry.Path, catalog.KeyHooks)) {
			r.newerThan(minimum, item, entry)
		}
	}
	for _, field := range node.Fields {
		switch child := entry.Child(field.Name); {
		case child == nil: // reported as unknown
		case child.NewerThan(minimum.Text):
			r.Add(keyTooNew, field.At, "%s needs client %s, and the minimum is %s", child.Path, child.Since, minimum.Text).
				Key(child.Path).See(minimum.Pos, "the minimum").
				Detail("An older client silently ignores it. Raise requiredMinimumVersion to %q.", child.Since)
		case child.Closed():
			r.newerThan(minimum, field.Value, child)
		}
	}
}
