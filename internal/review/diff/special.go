package diff

import (
	"cmp"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// comparedTogether reports whether a key is left to permissionRules or modes, which look at several keys at once.
func (d *document) comparedTogether(key string, before, after *tree.Node) bool {
	switch key {
	case catalog.KeyAllow, catalog.KeyAsk, catalog.KeyDeny:
		return tree.Are(tree.List, before, after)
	case catalog.KeyAutoLock, catalog.KeyTopAutoLock:
		return (before == nil || before.Str() == catalog.Disable) && (after == nil || after.Str() == catalog.Disable)
	case catalog.KeyDefaultMode:
		return d.scope != floorScope
	}
	return false
}

// special compares a key whose effect the catalog's direction does not describe, and returns whether the key is one.
func (d *document) special(key string, entry *catalog.Entry, before, after *tree.Node) bool {
	if d.scope == floorScope && (before == nil || after == nil) {
		return false
	}
	switch {
	case key == catalog.KeyHooks && tree.Are(tree.Object, before, after):
		tree.EachChangedField(before, after, d.hooks)
	case key == catalog.KeyHooksOff && tree.Are(tree.Bool, before, after):
		d.hooksSwitch(before, after)
	case key == catalog.KeyRulesLock && after.IsTrue() && d.scope == catalog.Managed:
		d.report(mixed, key, before, after).Detail = "People's own allow rules are discarded, and so are their own deny and ask rules."
	case key == catalog.KeyManagedServers && tree.Are(tree.Object, before, after):
		d.servers(d.prefix+key, before, after, false)
	case key == catalog.KeySandboxPlatforms && tree.Are(tree.List, before, after):
		d.sandboxSystems(before, after)
	case key == catalog.KeyPluginsOnly:
		d.list(listChange{key: d.prefix + key, before: spelledOut(before, entry), after: spelledOut(after, entry), gain: entry.Gain()})
	default:
		return tree.Are(tree.List, before, after) && d.specialList(key, entry, before, after)
	}
	return true
}

// specialList does the same for lists. In some of them, what looks like a tightening also loosens something else.
func (d *document) specialList(key string, entry *catalog.Entry, before, after *tree.Node) bool {
	compare := func(before, after *tree.Node) changes {
		first := len(d.changes)
		d.listValue(key, entry, before, after)
		return d.changes[first:]
	}
	every := func(*tree.Node) bool { return true }
	switch inForce := d.scope != floorScope; {
	case key == catalog.KeyDirectories && inForce && hasRelativeRule(d.after.profile.Joined()):
		compare(before, after).doubt(mixed, every,
			"Relative deny and ask rules stop holding there, and auto, plan and bypass modes read anywhere.")
	case key == catalog.KeyExcludedCommands && inForce && d.sandboxOf(d.after).Approves():
		compare(before, after).doubt(mixed, every, "The command is confined now, and so runs without a prompt.")
	case entry.Is(catalog.ListsCredentials):
		compare(before, after).doubt(unclassified, catalog.MasksCredential,
			"A masked credential is hidden from commands, and sent to the hosts that its entry names.")
	case key == catalog.KeyAllowedDomains:
		compare(notAlsoDenied(d.before.settings), notAlsoDenied(d.after.settings))
	case entry.Is(catalog.HasBuiltIns):
		from, to := withBuiltIns(before, after, d.before.managed.Lookup(key)), withBuiltIns(after, before, d.after.managed.Lookup(key))
		found := compare(from, to)
		// Only removing an allow entry, or restoring the built-in entries, is plainly stricter.
		isProse := func(entry *tree.Node) bool { return entry.Str() != catalog.Defaults && key != catalog.KeyAutoAllow }
		found.doubt(unclassified, isProse, "A model reads this prose, and it can loosen as well as tighten.")
		for i := 0; i < len(found) && (before == nil || after == nil); i++ {
			found[i].Old = after == nil // only one side has a line to point at
		}
	default:
		return false
	}
	return true
}

// doubt gives another direction to the tightenings whose entries are doubtful.
func (c changes) doubt(direction result.Direction, doubtful func(entry *tree.Node) bool, why string) {
	for i := range c {
		if c[i].Direction == stricter && doubtful(c[i].entry) {
			c[i].Direction, c[i].Detail = direction, why
		}
	}
}

// spelledOut turns true into the list of all a key's choices.
func spelledOut(value *tree.Node, entry *catalog.Entry) *tree.Node {
	if !value.IsTrue() {
		return value
	}
	return tree.NewStrings(value.Origin, entry.Choices()...)
}

// withBuiltIns returns an autoMode list as the client reads it: the built-ins stand in while no file has an entry.
func withBuiltIns(list, otherSide, managed *tree.Node) *tree.Node {
	if len(list.Entries())+len(managed.Entries()) > 0 {
		return list
	}
	return tree.NewStrings(cmp.Or(list, otherSide).Origin, catalog.Defaults)
}

// servers compares MCP servers by name. An exclusive set shuts all other servers out while it is present.
func (c *changes) servers(key string, before, after *tree.Node, exclusive bool) {
	switch {
	case !exclusive || (before == nil) == (after == nil): // only the servers can differ
	case after == nil:
		c.add(looser, key, was(before.Origin), "is no longer set").Detail = "Without managed-mcp.json, people can add servers of their own."
		return
	default:
		c.add(stricter, key, is(after.Origin), "is set").Detail = "managed-mcp.json shuts out every server that it does not list."
	}
	tree.EachChangedField(before, after, func(name string, before, after *tree.Node) {
		direction := unclassified
		if before == nil {
			direction = looser
		} else if after == nil {
			direction = stricter
		}
		change := c.replaced(direction, tree.JoinKey(key, name), before, after)
		if direction == unclassified && tree.Equal(before.With(nil, "timeout"), after.With(nil, "timeout")) {
			change.neutral("Only its time limit changes.")
		}
	})
}
