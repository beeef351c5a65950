package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/effect"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// value compares one key of a document by what the catalog says about it.
func (d *document) value(path []string, entry *catalog.Entry, before, after *tree.Node) {
	key := strings.Join(path, ".")
	if d.neutralValue(path, before, after) || d.comparedTogether(key, before, after) ||
		d.pin(key, before, after) || d.special(key, entry, before, after) {
		return
	}
	bareSwitch := entry.Is(catalog.OnWhenEmpty) && len(before.Members())+len(after.Members()) == 0
	switch {
	case tree.Are(tree.Object, before, after) && entry.Closed() && !entry.RunsProgram() && !bareSwitch:
		tree.EachChangedField(before, after, func(name string, before, after *tree.Node) {
			d.value(append(slices.Clip(path), name), entry.Child(name), before, after)
		})
	case d.scope == floorScope && (before == nil || after == nil):
		d.floorKey(key, entry, before, after)
	case d.overridden(key, before, after):
		return
	case entry.RunsProgram():
		d.program(path, entry, before, after)
	case tree.Are(tree.List, before, after) && entry != nil:
		d.listValue(key, entry, before, after)
	case entry.Ordered():
		d.ordered(key, entry, before, after)
	case entry.Has(catalog.Present), entry.Has(catalog.Minimum):
		counted := after
		if entry.Has(catalog.Minimum) && !entry.TakesEffect(after) {
			counted = nil // the client ignores it
		}
		change := d.report(entry.Compare(d.scope, before, counted), key, before, after)
		if key == catalog.KeyMinimumVersion && d.scope == catalog.Managed && change.Direction == stricter {
			change.Detail = "Older clients will refuse to start. To see who has one, give a build of this to ccfleet status --dist."
		}
	default:
		d.unordered(path, before, after)
	}
}

func (d *document) report(direction result.Direction, key string, before, after *tree.Node) *change {
	change := d.replaced(direction, d.prefix+key, before, after)
	if d.scope == catalog.Managed {
		change.probe = switchProbe(key)
	}
	return change
}

// neutralValue reports a change to a key that has no bearing on safety, and returns whether it is one.
func (d *document) neutralValue(path []string, before, after *tree.Node) bool {
	if !catalog.IsNeutralChange(path, before, after) {
		return false
	}
	// The settings show what a floor's value changes, and the snippets what the joined value does.
	if d.scope != floorScope && d.scope != joinedScope {
		d.replaced(same, d.prefix+strings.Join(path, "."), before, after).neutral(noBearing)
	}
	return true
}

// unorderedDetails say why a change with no direction needs a reviewer.
var unorderedDetails = map[effect.Effect]string{
	effect.Prose:     "A model reads this text, and it can loosen as well as tighten.",
	effect.SendsData: "This decides where prompts, code, keys or events are sent.",
	effect.Steers:    "This variable steers the client or its shell.",
}

// unordered reports a value that has no order in the catalog, by its effect.
func (d *document) unordered(path []string, before, after *tree.Node) {
	restricts := func(value *tree.Node) bool { return value != nil && catalog.EffectOf(path, value) == effect.Restricts }
	found, isVariable := catalog.EffectOf(path, cmp.Or(after, before)), path[0] == catalog.KeyEnv
	change := d.report(unclassified, strings.Join(path, "."), before, after)
	switch change.Detail = unorderedDetails[found]; {
	case isVariable && restricts(before) != restricts(after):
		change.Direction = byPresence(restricts(after), stricter)
	case !isVariable && after != nil && (found == effect.SendsData || found == effect.Grants):
		change.Direction = looser
	case !isVariable && found == effect.Unknown:
		change.Detail = "This release does not know the key."
	}
}

// overridden reports whether the key is a snippet's scalar that the managed settings outrank on both sides.
func (d *document) overridden(key string, before, after *tree.Node) bool {
	isScalar := func(value *tree.Node) bool { return value == nil || value.Kind < tree.List }
	return isScalar(before) && isScalar(after) && d.before.managed.Lookup(key) != nil && d.after.managed.Lookup(key) != nil
}

// program compares a key that runs a program or loads a plugin. Taking one away is not plainly
// stricter, since the program may have been a control.
func (d *document) program(path []string, entry *catalog.Entry, before, after *tree.Node) {
	key := strings.Join(path, ".")
	isEmpty := func(n *tree.Node) bool { return n == nil || n.IsEmpty() || catalog.IsBlank(n) }
	switch {
	case isEmpty(before) && isEmpty(after), d.neutralProgram(path, before, after):
		return
	case (entry.Is(catalog.SwitchesPlugins) || entry.Has(catalog.Grants)) && (after == nil || after.Is(tree.Object)):
		tree.EachChangedField(before, after, func(name string, before, after *tree.Node) {
			direction := looser
			if after == nil && entry.Has(catalog.Grants) || before == nil && after.IsFalse() {
				direction = stricter
			} else if after == nil && !before.IsFalse() || after.IsFalse() {
				direction = unclassified
			}
			d.report(direction, tree.JoinKey(key, name), before, after)
		})
	case isEmpty(after):
		d.report(unclassified, key, before, after)
	default:
		d.report(looser, key, before, after).Detail = "This runs a program or loads a plugin, outside the rules and the sandbox."
	}
}

// neutralProgram reports a change to a program's setting in which every member that changes is neutral, and returns whether it is one.
func (d *document) neutralProgram(path []string, before, after *tree.Node) bool {
	harmless := after.Is(tree.Object) && !after.IsEmpty() // a program that goes may have been a control
	tree.EachChangedField(before, after, func(name string, before, after *tree.Node) {
		harmless = harmless && catalog.IsNeutralChange(append(slices.Clip(path), name), before, after)
	})
	if harmless {
		d.replaced(same, d.prefix+strings.Join(path, "."), before, after).neutral(noBearing)
	}
	return harmless
}

func (d *document) listValue(key string, entry *catalog.Entry, before, after *tree.Node) {
	l := listChange{
		key: d.prefix + key, before: before, after: after, covers: d.covering(key, entry), gain: entry.Gain(),
		alsoBefore: d.before.managed.Lookup(key), alsoAfter: d.after.managed.Lookup(key),
	}
	// A snippet's allowlist only adds to a managed one.
	limitsByItself := entry.Has(catalog.Allowlist) && l.alsoBefore == nil && l.alsoAfter == nil
	switch {
	case limitsByItself, entry.Is(catalog.Alternatives):
		d.allowlist(l)
	case l.gain == unclassified && (entry.Has(catalog.Sequence) || before == nil || after == nil):
		d.report(unclassified, key, before, after)
	default:
		d.list(l)
	}
}

func (d *document) covering(key string, entry *catalog.Entry) catalog.Covering {
	// Between two denied paths, one inside the other, an allowed one may lie.
	if key == catalog.KeyDenyRead && (d.before.view.Sandbox().ReopensPaths() || d.after.view.Sandbox().ReopensPaths()) {
		return nil
	}
	return entry.Covering()
}

func (d *document) ordered(key string, entry *catalog.Entry, before, after *tree.Node) {
	change := d.report(entry.Compare(d.scope, before, after), key, before, after)
	isDefault := (before == nil || after == nil) && entry.IsDefault(cmp.Or(after, before))
	if change.Direction == same {
		change.Detail = "That is the client's default."
	} else if isDefault && change.Direction != unclassified {
		change.Detail = "That is the client's default, but a person's own settings can change it unless the policy sets it."
	}
}

// pin reports a managed value whose only effect is to keep other files from setting the key, and returns whether it is one.
func (d *document) pin(key string, before, after *tree.Node) bool {
	if d.scope != catalog.Managed && d.scope != joinedScope || before != nil && after != nil {
		return false
	}
	value, direction, why := after, stricter, "A person's or a repository's settings can no longer "
	if after == nil {
		value, direction, why = before, looser, "A person's or a repository's settings can now "
	}
	switch {
	case catalog.OnlyPins(key, value):
		why += "set this."
	case key == catalog.KeyHooksOff && value.IsFalse() && !d.after.view.Discards(catalog.KeyHooks):
		why += "switch off the hooks that are not managed."
	default:
		return false
	}
	// What a snippet sets pins nothing.
	if d.scope == catalog.Managed {
		d.report(direction, key, before, after).Detail = why
		return true
	}
	return !tree.Equal(d.before.profile.Managed.Lookup(key), d.after.profile.Managed.Lookup(key))
}
