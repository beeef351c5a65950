package diff

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// value compares one key of a document by what the catalog says about it.
func (d *document) value(key string, entry *catalog.Entry, before, after *tree.Node) {
	if d.neutralValue(key, before, after) || d.comparedTogether(key, before, after) ||
		d.pin(key, entry, before, after) || d.special(key, entry, before, after) {
		return
	}
	bareSwitch := entry.Is(catalog.OnWhenEmpty) && len(before.Members())+len(after.Members()) == 0
	switch {
	case tree.Are(tree.Object, before, after) && entry.Closed() && !entry.RunsProgram() && !bareSwitch:
		tree.EachChangedField(before, after, func(name string, before, after *tree.Node) {
			d.value(tree.JoinKey(key, name), entry.Child(name), before, after)
		})
	case d.scope == floorScope && (before == nil || after == nil):
		d.floorKey(key, entry, before, after)
	case d.overridden(key, before, after):
		return
	case entry.RunsProgram():
		d.program(key, entry, before, after)
	case tree.Are(tree.List, before, after) && entry != nil:
		d.listValue(key, entry, before, after)
	case entry.Ordered():
		d.ordered(key, entry, before, after)
	case entry.Has(catalog.Present), entry.Has(catalog.Minimum):
		counted := after
		if entry.Has(catalog.Minimum) && !entry.TakesEffect(after) {
			counted = nil // the client ignores it
		}
		d.report(entry.Compare(d.scope, before, counted), key, before, after)
	default:
		d.unknown(key, entry, before, after)
	}
}

func (d *document) report(direction result.Direction, key string, before, after *tree.Node) *change {
	change := d.replaced(direction, d.prefix+key, before, after)
	if d.scope == catalog.Managed {
		change.probe = switchProbe(key)
	}
	return change
}

func (d *document) unknown(key string, entry *catalog.Entry, before, after *tree.Node) {
	change := d.report(unclassified, key, before, after)
	if name, isEnv := strings.CutPrefix(key, catalog.EnvKey("")); isEnv && catalog.SteersClient(name) {
		change.Detail = "This variable steers the client or its shell."
	} else if entry == nil {
		change.Detail = "This release does not know the key."
	}
}

// overridden reports whether the key is a snippet's scalar that the managed settings outrank on both sides.
func (d *document) overridden(key string, before, after *tree.Node) bool {
	isScalar := func(value *tree.Node) bool { return value == nil || value.Kind < tree.List }
	return isScalar(before) && isScalar(after) && d.managedBefore.Lookup(key) != nil && d.managedAfter.Lookup(key) != nil
}

// program compares a key that runs a program or loads a plugin. Taking one away is not plainly
// stricter, since the program may have been a control.
func (d *document) program(key string, entry *catalog.Entry, before, after *tree.Node) {
	isEmpty := func(n *tree.Node) bool { return n == nil || n.IsEmpty() || catalog.IsBlank(n) }
	switch {
	case isEmpty(before) && isEmpty(after), d.neutralProgram(key, before, after):
		return
	case (entry.Is(catalog.SwitchesPlugins) || entry.Has(catalog.Grants)) && (after == nil || after.Is(tree.Object)):
		tree.EachChangedField(before, after, func(name string, before, after *tree.Node) {
			direction := looser
			if after == nil && entry.Has(catalog.Grants) {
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

func (d *document) listValue(key string, entry *catalog.Entry, before, after *tree.Node) {
	l := listChange{
		key: d.prefix + key, before: before, after: after, covers: d.covering(key, entry), gain: entry.Gain(),
		alsoBefore: d.managedBefore.Lookup(key), alsoAfter: d.managedAfter.Lookup(key),
	}
	// A snippet's allowlist only adds to a managed one.
	limitsByItself := entry.Has(catalog.Allowlist) && l.alsoBefore == nil && l.alsoAfter == nil
	switch {
	case limitsByItself, entry.Is(catalog.Alternatives):
		d.allowlist(l)
	case l.gain == unclassified && (entry.Has(catalog.Sequence) || before == nil || after == nil):
		d.unknown(key, entry, before, after)
	default:
		d.list(l)
	}
}

func (d *document) covering(key string, entry *catalog.Entry) catalog.Covering {
	// Between two denied paths, one inside the other, an allowed one may lie.
	if key == catalog.KeyDenyRead && (d.viewBefore.Sandbox().ReopensPaths() || d.viewAfter.Sandbox().ReopensPaths()) {
		return nil
	}
	return entry.Covering()
}

func (d *document) ordered(key string, entry *catalog.Entry, before, after *tree.Node) {
	direction := entry.Compare(d.scope, before, after)
	if direction == unclassified {
		d.unknown(key, entry, before, after)
		return
	}
	change := d.report(direction, key, before, after)
	switch isDefault := (before == nil || after == nil) && entry.IsDefault(cmp.Or(after, before)); {
	case change.Direction == same:
		change.Detail = "That is the client's default."
	case isDefault:
		change.Detail = "That is the client's default, but a person's own settings can change it unless the policy sets it."
	}
}

// pin reports a managed value whose only effect is to keep other files from setting the key, and returns whether it is one.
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

// neutral marks a change that is real, and has no bearing on safety.
func (c *change) neutral(why string) { c.Direction, c.Neutral, c.Detail = same, true, why }

const noBearing = "This has no bearing on safety."

// neutralValue reports a change to a key that has no bearing on safety, and returns whether it is one.
func (d *document) neutralValue(key string, before, after *tree.Node) bool {
	if catalog.NeutralTopic(key) == "" && !catalog.IsCommentKey(tree.LastName(key)) {
		return false
	}
	// The settings show what a floor's value changes, and the snippets what the joined value does.
	if d.scope != floorScope && d.scope != joinedScope {
		d.replaced(same, d.prefix+key, before, after).neutral(noBearing)
	}
	return true
}

// printsText matches a command that prints fixed words, with nothing for a shell to expand.
var printsText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^echo( +([\pL\pN.,:/_-]+|'[^'"\\\n]*'|"[^"'$` + "`" + `\\!\n]*"))+$`)
})

// neutralProgram reports a harmless change to a status program's setting, and returns whether it is one.
// It is harmless if the same command runs, or if the command only prints fixed text.
func (d *document) neutralProgram(key string, before, after *tree.Node) bool {
	if !after.Is(tree.Object) || !catalog.ShowsStatus(key) {
		return false
	}
	// A program that goes may have been a control.
	isText := func(value *tree.Node) bool {
		return value == nil || printsText().MatchString(value.Get("command").Str())
	}
	onlyText, harmless := isText(before) && isText(after), true
	tree.EachChangedField(before, after, func(name string, _, _ *tree.Node) {
		harmless = harmless && (catalog.NeutralTopic(tree.JoinKey(key, name)) != "" || onlyText && (name == "command" || name == "type"))
	})
	if harmless {
		d.replaced(same, d.prefix+key, before, after).neutral(noBearing)
	}
	return harmless
}
