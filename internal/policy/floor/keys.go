package floor

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// floorKey is one key of a floor, with the subject's values for it. A snippet enforces nothing, so what the floor requires
// must be in the managed settings. A snippet can add, though, so what the floor excludes must not be in the joined ones.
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
	// Where a list of restrictions may also be a boolean, true stands for every entry and false for none.
	restrictsEnough := k.Gain() == result.Stricter && (k.managed.IsTrue() || k.want.IsFalse())
	// Nothing is looser than the loosest value, so it may go.
	droppedLoosest := k.managed == nil && k.IsLoosest(k.want)
	// An empty object that has gone has no member to report, so it is reported itself.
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
				Detail("%s", c.remedy(test, askForFragment, c.holder.Name))
		}
	}
}

// ceiling checks a list that grants: the subject may have fewer entries, and no others.
func (c *check) ceiling(k floorKey) {
	for _, entry := range tree.Missing(k.joined, c.floor.Get(k.path...)) {
		narrows, test := k.key == catalog.KeyAllow && catalog.IsNegation(entry.Str()), valueAt(k.path, entry)
		if !narrows && !c.approved(k.key, entry, test) {
			c.violation(entry.Pos, k.want, k.key, "%s gains %s", k.key, entry).Detail("%s", c.remedy(test, askForFragment, c.holder.Name))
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
