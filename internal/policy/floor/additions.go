package floor

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// addition is a scalar, a list entry or an empty value that a profile adds to the settings of the ancestor with the floor.
type addition struct {
	path  []string
	key   string
	value *tree.Node
	was   *tree.Node // the holder's value for the key, if any
	// entries describe each level of the key, as far as the catalog knows them. entry describes the key itself, and may be nil.
	entries []*catalog.Entry
	entry   *catalog.Entry
}

// eachAddition calls visit for each value that result has and base lacks. Both trees lie at path in the settings.
func eachAddition(base, result *tree.Node, path []string, visit func(addition)) {
	for _, change := range tree.Diff(base, result, path...) {
		if change.After == nil {
			continue
		}
		if change.After.Is(tree.Object) && change.Before != nil {
			// An object has taken the place of a plain value, so each of its members is new.
			for _, field := range change.After.Fields {
				eachAddition(nil, field.Value, append(slices.Clip(change.Path), field.Name), visit)
			}
			continue
		}
		a := addition{path: change.Path, key: change.Key(), was: change.Before, entry: catalog.Root()}
		for _, name := range change.Path {
			if a.entry = a.entry.Child(name); a.entry != nil {
				a.entries = append(a.entries, a.entry)
			}
		}
		values := []*tree.Node{change.After}
		if len(change.After.Items) > 0 {
			values = tree.Missing(change.After, change.Before)
		}
		for _, a.value = range values {
			visit(a)
		}
	}
}

// under reports whether a dotted key is another, or lies below it.
func under(key, parent string) bool {
	rest, found := strings.CutPrefix(key, parent)
	return found && (rest == "" || rest[0] == '.')
}

// variable returns the name of the environment variable that the addition sets, or "".
func (a addition) variable() string {
	_, name, _ := strings.Cut(a.key, catalog.KeyEnv+".")
	return name
}

// closesLoophole reports whether the addition only sets a key to the value that seal would give it, and replaces nothing.
func (a addition) closesLoophole() bool {
	return a.was == nil && slices.ContainsFunc(catalog.Loopholes(), func(d *catalog.Loophole) bool {
		return d.Key == a.key && tree.Equal(d.Value, a.value)
	})
}
