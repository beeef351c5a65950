package diff

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/review"
	"github.com/ccfleet/ccfleet/internal/tree"
)

//go:embed defaults.txt
var defaultsTable string

var defaults = sync.OnceValue(func() map[string]string {
	table := map[string]string{}
	for line := range strings.Lines(defaultsTable) {
		if fields := strings.Fields(line); len(fields) == 2 {
			table[fields[0]] = fields[1]
		}
	}
	return table
})

// value compares one key of a document by what the catalog says about it.
func (d *document) value(key string, entry *client.Entry, before, after *tree.Node) {
	if d.special(key, entry, before, after) {
		return
	}
	switch {
	case are(tree.Object, before, after) && entry.Closed() && !runsProgram(entry) && (len(before.Members())+len(after.Members()) > 0 || key != "sandbox.network.tlsTerminate"):
		eachField(before, after, func(name string, before, after *tree.Node) {
			d.value(join(key, name), entry.Child(name), before, after)
		})
	case d.scope == floorScope && (before == nil || after == nil):
		d.floorKey(key, entry, before, after)
	case d.overridden(key, before, after):
	case runsProgram(entry):
		d.program(key, entry, before, after)
	case are(tree.List, before, after) && entry != nil:
		d.listValue(key, entry, before, after)
	case len(entry.Order()) > 0:
		d.ordered(key, entry, before, after)
	case entry.Has(client.Present), entry.Has(client.Version):
		d.report(presence(entry, before, after), key, before, after)
	default:
		d.unknown(key, entry, before, after)
	}
}

// are reports whether each of two values is absent or of that kind.
func are(kind tree.Kind, before, after *tree.Node) bool {
	return (before == nil || before.Kind == kind) && (after == nil || after.Kind == kind)
}

func runsProgram(entry *client.Entry) bool {
	return entry != nil && slices.Contains(entry.SideDoorOf, "*")
}

func (d *document) report(direction review.Direction, key string, before, after *tree.Node) *change {
	change := d.replaced(direction, d.prefix+key, before, after)
	if d.scope == client.Managed {
		change.probe = switchProbe(key)
	}
	return change
}

func (d *document) unknown(key string, entry *client.Entry, before, after *tree.Node) {
	change := d.report(unclassified, key, before, after)
	if name, isEnv := strings.CutPrefix(key, "env."); isEnv && client.SteersClient(name) {
		change.Detail = "This variable steers the client or its shell."
	} else if entry == nil {
		change.Detail = "This release does not know the key."
	}
}

// overridden reports whether the key is a snippet's scalar that the managed settings outrank on both sides.
func (d *document) overridden(key string, before, after *tree.Node) bool {
	return !before.Is(tree.List) && !after.Is(tree.List) && !before.Is(tree.Object) && !after.Is(tree.Object) &&
		d.managedBefore.Lookup(key) != nil && d.managedAfter.Lookup(key) != nil
}

// program compares a key that runs a program or loads a plugin. Taking one away is not plainly
// stricter, since the program may have been a control.
func (d *document) program(key string, entry *client.Entry, before, after *tree.Node) {
	isEmpty := func(n *tree.Node) bool { return n == nil || n.Kind >= tree.List && len(n.Items)+len(n.Fields) == 0 }
	switch {
	case isEmpty(before) && isEmpty(after):
	case (key == "enabledPlugins" || entry.Has(client.Grants)) && (after == nil || after.Is(tree.Object)):
		eachField(before, after, func(name string, before, after *tree.Node) {
			direction := looser
			if after == nil && entry.Has(client.Grants) {
				direction = stricter
			} else if after == nil && !before.IsFalse() || after.IsFalse() {
				direction = unclassified
			}
			d.report(direction, join(key, name), before, after)
		})
	case isEmpty(after):
		d.report(unclassified, key, before, after)
	default:
		d.report(looser, key, before, after).Detail = "This runs a program or loads a plugin, outside the rules and the sandbox."
	}
}

func (d *document) listValue(key string, entry *client.Entry, before, after *tree.Node) {
	l := listChange{
		key: d.prefix + key, before: before, after: after, covers: d.covering(key),
		alsoBefore: d.managedBefore.Lookup(key), alsoAfter: d.managedAfter.Lookup(key),
	}
	switch {
	case entry.Has(client.Restricts):
		l.gain = stricter
		d.list(l)
	case entry.Has(client.Grants), entry.Has(client.Allowlist) && (l.alsoBefore != nil || l.alsoAfter != nil):
		l.gain = looser
		d.list(l)
	case entry.Has(client.Allowlist), key == "forceLoginOrgUUID":
		d.allowlist(l)
	case entry.Has(client.Sequence) || before == nil || after == nil:
		d.unknown(key, entry, before, after)
	default:
		l.gain = unclassified
		d.list(l)
	}
}

func (d *document) covering(key string) covering {
	switch key {
	case "sandbox.network.allowedDomains", "sandbox.network.deniedDomains":
		return hostCovers
	case "sandbox.credentials.files", "sandbox.credentials.envVars":
		return credentialCovers
	case "sandbox.filesystem.denyWrite", "sandbox.filesystem.allowWrite":
		return pathCovers
	case "sandbox.filesystem.denyRead":
		// Between two denied paths, one inside the other, an allowed one may lie.
		reopens := func(n *tree.Node) bool {
			return n.Lookup("sandbox.filesystem.allowRead") != nil || n.Lookup("sandbox.filesystem.allow") != nil
		}
		if !slices.ContainsFunc([]*tree.Node{d.before, d.after, d.managedBefore, d.managedAfter}, reopens) {
			return pathCovers
		}
	}
	return nil
}

func (d *document) ordered(key string, entry *client.Entry, before, after *tree.Node) {
	from, knownBefore := d.strictness(entry, before)
	to, knownAfter := d.strictness(entry, after)
	if !knownBefore || !knownAfter {
		d.unknown(key, entry, before, after)
		return
	}
	change := d.report(byStrictness(to-from), key, before, after)
	written := after
	if written == nil {
		written = before
	}
	switch isDefault := (before == nil || after == nil) && written.Text == defaultOf(entry); {
	case change.Direction == same:
		change.Detail = "That is the client's default."
	case isDefault:
		change.Detail = "That is the client's default, but a person's own settings can change it unless the policy sets it."
	}
}

func defaultOf(entry *client.Entry) string {
	if value, listed := defaults()[entry.Path]; listed || entry.Direction != "false<true" {
		return value
	}
	return "false"
}

// strictness ranks a value of an ordered key, in half steps. An absent value is half a step
// looser than its default where a person may loosen it, and between the extremes if the default is unknown.
func (d *document) strictness(entry *client.Entry, value *tree.Node) (int, bool) {
	order := entry.Order()
	if value != nil {
		at := slices.Index(order, value.Text)
		return 2 * at, at >= 0 && (value.Kind == tree.Bool) == slices.Contains(order, "true")
	}
	switch at := slices.Index(order, defaultOf(entry)); {
	case at < 0:
		return 1, len(order) == 2
	case at > 0 && d.scope == client.Managed && entry.ReadIn(client.User):
		return 2*at - 1, true
	default:
		return 2 * at, true
	}
}

// presence compares a key that is stricter for being set, or a version that is stricter for being higher.
func presence(entry *client.Entry, before, after *tree.Node) review.Direction {
	holds := func(value *tree.Node) bool {
		if entry.Has(client.Version) || entry.Path == "requiredMaximumVersion" {
			return client.IsVersion(value.Str())
		}
		return value != nil && (entry.Choices() == nil || slices.Contains(entry.Choices(), value.Str()))
	}
	switch {
	case after == nil && holds(before), entry.Has(client.Version) && holds(before) && !holds(after):
		return looser
	case !holds(after):
		return unclassified
	case before == nil:
		return stricter
	}
	if comparison, ordered := entry.CompareStrictness(after, before); ordered {
		return byStrictness(comparison)
	}
	return unclassified
}
