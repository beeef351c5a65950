package floor

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// floorKey is one key of a floor (want), with the subject's value in its managed settings and in those joined with its snippets.
// A snippet enforces nothing but can add, so what the floor requires must be in managed, and what it excludes must not be in joined.
type floorKey struct {
	*catalog.Entry
	path                  []string
	key                   string
	want, managed, joined *tree.Node
}

// keys checks each member of an object of the floor.
func (c *check) keys(floor, managed, joined *tree.Node, parent *catalog.Entry, above []string) {
	for _, field := range floor.Members() {
		name, path := field.Name, append(slices.Clip(above), field.Name)
		c.key(floorKey{parent.Child(name), path, strings.Join(path, "."), field.Value, managed.Get(name), joined.Get(name)})
	}
}

func (c *check) key(k floorKey) {
	untouched := k.want == k.managed && k.managed == k.joined
	// Some lists of restrictions may also be a boolean: true stands for every entry, and false for none.
	restrictsEnough := k.Gain() == result.Stricter && (k.managed.IsTrue() || k.want.IsFalse())
	// Nothing is looser than the loosest value, so it may go.
	droppedLoosest := k.managed == nil && k.IsLoosest(k.want)
	// A dropped object is reported member by member, unless it was empty.
	hasMembers := k.want.Kind == tree.Object && (len(k.want.Fields) > 0 || k.managed != nil)
	switch {
	case untouched:
		return
	case hasMembers:
		c.keys(k.want, k.managed, k.joined, k.Entry, k.path)
		if k.Has(catalog.Grants) {
			c.noNewKeys(k)
		}
	case restrictsEnough, droppedLoosest:
		return
	case k.Gain() == result.Stricter && tree.Are(tree.List, k.want, k.managed):
		c.entriesStay(k.want, k.managed, k.key)
	case k.managed == nil:
		c.violation(c.droppedAt(k.key, nil), k.want, k.key, "%s is dropped", k.key)
	case k.Gain() == result.Looser && k.want.Kind == tree.List:
		c.ceiling(k)
	default:
		c.pinned(k)
	}
}

func (c *check) entriesStay(want, got *tree.Node, key string) {
	for _, entry := range tree.Missing(want, got) {
		c.violation(c.droppedAt(key, entry), entry, key, "%s loses %s", key, entry)
	}
}

func (c *check) noNewKeys(k floorKey) {
	for _, field := range k.joined.Members() {
		test := valueAt(append(slices.Clip(k.path), field.Name), field.Value)
		if c.floor.Get(k.path...).Get(field.Name) == nil && !c.approved(tree.JoinKey(k.key, field.Name), field.Value, test) {
			c.violation(field.At, k.want, k.key, "%s gains %q", k.key, field.Name).
				Detail("%s", c.remedy(test, askForFragment, c.holder.Name, c.whereApproved()))
		}
	}
}

// ceiling checks a list that grants: the subject may have fewer entries, and no others.
func (c *check) ceiling(k floorKey) {
	for _, entry := range tree.Missing(k.joined, c.floor.Get(k.path...)) {
		narrows, test := k.key == catalog.KeyAllow && catalog.IsNegation(entry.Str()), valueAt(k.path, entry)
		if !narrows && !c.approved(k.key, entry, test) {
			c.violation(entry.Pos, k.want, k.key, "%s gains %s", k.key, entry).
				Detail("%s", c.remedy(test, askForFragment, c.holder.Name, c.whereApproved()))
		}
	}
	c.narrowingStays(k)
	replacesBuiltIns := k.Is(catalog.HasBuiltIns) && len(k.want.Items) > 0 && k.want.Find(catalog.Defaults) == nil
	if replacesBuiltIns && len(k.managed.Items) == 0 {
		c.violation(c.droppedAt(k.key, k.want.Items[0]), k.want, k.key, "%s is emptied, which brings the built-in entries back", k.key)
	}
}

// pinned checks any other value: it may become stricter if the key has an order, and otherwise may not change.
func (c *check) pinned(k floorKey) {
	direction := k.Compare(catalog.Managed, k.want, k.managed)
	switch {
	case direction == result.Looser:
		c.violation(k.managed.Pos, k.want, k.key, "%s is loosened from %s to %s", k.key, k.want, k.managed)
	case !direction.MayLoosen():
		return
	case tree.Are(tree.List, k.want, k.managed) && !k.IsSequence(tree.LastName(k.key)):
		c.entriesStay(k.want, k.managed, k.key)
		for _, added := range tree.Missing(k.joined, c.floor.Get(k.path...)) {
			c.violation(added.Pos, k.want, k.key, "%s is pinned but gains %s", k.key, added)
		}
	case !tree.Equal(k.want, k.managed):
		c.violation(k.managed.Pos, k.want, k.key, "%s is pinned but changes", k.key)
	}
}

// guard checks that the subject keeps a guard block's rules, as they are defined. It may move a rule from ask to block.
func (c *check) guard(want, definitions *tree.Node) {
	got := c.result.Guard
	c.entriesStay(want.Get("block"), got.Get("block"), "guard.block")
	if asked := want.Get("ask"); asked != nil {
		c.entriesStay(asked, tree.NewList(asked.Origin, resolve.GuardNames(got)...), "guard.ask")
	}
	for _, rule := range definitions.Members() {
		key, now := "guard.rule."+rule.Name, got.Get("rule", rule.Name)
		turnedOn := want.Get("block").Find(rule.Name) != nil || want.Get("ask").Find(rule.Name) != nil
		if !turnedOn || tree.Equal(rule.Value, now) {
			continue
		}
		at := c.droppedAt(key, nil)
		for _, descendant := range c.subject.Lineage()[len(c.holder.Lineage()):] {
			if again := descendant.Source.Guard.Get("rule", rule.Name); again != nil {
				at = again.Pos
			}
		}
		c.violation(at, rule.Value, key, "%s is changed or dropped", key)
	}
}

// admittedVariables refuses another variable for repositories to set, where the holder's guard watches them.
func (c *check) admittedVariables() {
	const key = "guard." + resolve.GuardVariables
	held := c.holder.HandedDown()
	if held.Guard == nil || !held.Seal.IsTrue() {
		return
	}
	for _, name := range tree.Missing(c.result.Guard.Get(resolve.GuardVariables), held.Guard.Get(resolve.GuardVariables)) {
		test := func(f *resolve.Fragment) bool { return f.Guard.Get(resolve.GuardVariables).Find(name.Text) != nil }
		if !c.allowed(key, name, test) {
			c.refuse(refusal{key: key, value: name, how: "lets any repository set " + name.String(), held: held.Seal, test: test})
		}
	}
}

// hooksRun reports a setting that leaves a hook of the floor in place, and stops it from working.
func (c *check) hooksRun() {
	for _, hook := range catalog.HooksIn(c.kept) {
		// A snippet can block a hook, and cannot be relied on to admit it.
		for _, snippets := range [][]catalog.Scope{nil, resolve.Snippets} {
			if c.blocked(c.result.View(catalog.AnySystem, snippets...).HookBlock(hook), hook.Node, "a "+hook.Event+" hook") {
				break
			}
		}
	}
}

// pluginsLoad reports a setting that stops a plugin of the floor from loading.
func (c *check) pluginsLoad() {
	for _, plugin := range catalog.EnabledPlugins(c.kept) {
		c.blocked(c.result.View(catalog.AnySystem).PluginBlock(plugin.Name), plugin.Value, "the plugin "+plugin.Name)
	}
}

// blocked reports the setting that stops a hook or plugin of the floor, and returns whether it did. The floor's own settings are exempt.
func (c *check) blocked(block client.Setting, held *tree.Node, what string) bool {
	own := c.kept.Lookup(block.Key)
	if block.Value == nil || tree.Equal(own, block.Value) || slices.Contains(own.Entries(), block.Value) {
		return false
	}
	at := block.Value.Pos
	if lost := tree.Missing(own, block.Value); len(lost) > 0 && block.Value.Kind == tree.List {
		at = c.droppedAt(block.Key, lost[0])
	}
	c.violation(at, held, block.Key, "%s stops %s from working", block.Key, what)
	return true
}
