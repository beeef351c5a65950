package floor

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// addition is a scalar, a list entry or an empty value that a descendant has and the floor's holder has not.
type addition struct {
	path  []string
	key   string
	value *tree.Node
	was   *tree.Node // the holder's value for the key, if any
	// entries are the catalog's for each level of the key, as far as it knows them; entry is that of the key itself, or nil.
	entries []*catalog.Entry
	entry   *catalog.Entry
}

// eachAddition visits what result adds to base. path is that of the two.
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

// closesLoophole reports whether the addition only blanks a key as seal would, where the holder had no value of its own.
func (a addition) closesLoophole() bool {
	return a.was == nil && slices.ContainsFunc(catalog.Loopholes(), func(d *catalog.Loophole) bool {
		return d.Key == a.key && tree.Equal(d.Value, a.value)
	})
}
