package diff

import (
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// pin reports a managed value that does nothing but keep other files from setting the key, and returns whether it is one.
func (d *document) pin(key string, entry *catalog.Entry, before, after *tree.Node) bool {
	if d.scope != catalog.Managed && d.scope != joinedScope || before != nil && after != nil {
		return false
	}
	value, direction, why := after, stricter, "A person's or a repository's settings can no longer "
	if after == nil {
		value, direction, why = before, looser, "A person's or a repository's settings can now "
	}
	switch {
	case catalog.IsBlank(value) && (entry.RunsProgram() || catalog.NamesStartupCode(key)):
		why += "name a program here."
	case key == catalog.KeyHooksOff && value.IsFalse() && !d.viewAfter.Discards(catalog.KeyHooks):
		why += "switch off the hooks that are not managed."
	default:
		return false
	}
	// What a snippet sets pins nothing.
	if d.scope == catalog.Managed {
		d.report(direction, key, before, after).Detail = why
		return true
	}
	return !tree.Equal(d.pair.before.Managed.Lookup(key), d.pair.after.Managed.Lookup(key))
}
