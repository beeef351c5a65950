//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/effect"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// madeUp is a name that no release has.
const madeUp = "zzMadeUp"

// feature is a key, or one of the values that a key takes.
type feature struct {
	key, value string
	// pairs are managed files that use the feature, each with the same file in which madeUp takes its place.
	// A release has the feature if it reads the two files of any pair differently.
	pairs [][2]*tree.Node
	// unseen is set if even the newest release reads them alike: it judges the key only when it uses it, or reads any
	// unknown value as this one. A release has such a value if it drops no section over it.
	unseen bool
}

func (f feature) isUnseenKey() bool { return f.unseen && f.value == "" }

func (f feature) String() string { return strings.TrimSpace(f.key + " " + f.value) }

// bystanders are beside every feature, and show whether a release drops a whole section over it.
const bystanders = `{"permissions":{"deny":["` + canary + `"]},"sandbox":{"excludedCommands":["canary"]},` +
	`"hooks":{"Stop":[{"hooks":[{"type":"command","command":"canary"}]}]}}`

// features returns each key that bears on safety and that managed settings can hold, and each of its values.
func features(t *testing.T) (all []feature) {
	seen := map[string]bool{}
	add := func(f feature) {
		if !seen[f.String()] && faultCount(f.pairs[0][0]) == 0 {
			seen[f.String()], all = true, append(all, f)
		}
	}
	wrong, groups := decode(t, []byte(`[[7]]`)), decode(t, []byte(`[{"hooks":[{"type":"command","command":"text"}]}]`))
	for _, sample := range validSettings(t) {
		eachValue(sample, catalog.Root(), nil, func(path []step, value *tree.Node, entry *catalog.Entry) {
			// Some keys share the entries of another, which its own samples cover.
			if entry == nil || !strings.HasPrefix(entry.Path, path[0].name) || !entry.ReadIn(catalog.Managed) ||
				slices.Contains([]effect.Effect{"", effect.Neutral, effect.Label}, entry.Effect) {
				return
			}
			file, path := pruned(sample, path)
			renamed := func(name string, value *tree.Node) *tree.Node {
				return changed(changed(file, path, nil), append(slices.Clone(path[:len(path)-1]), step{name: name}), value)
			}
			if name := path[len(path)-1].name; name == tree.LastName(entry.Path) {
				add(feature{key: entry.Path, pairs: [][2]*tree.Node{
					{file, renamed(madeUp, value)}, {renamed(name, wrong), renamed(madeUp, wrong)},
				}})
			}
			for _, choice := range entry.Choices() {
				with := func(text string) *tree.Node { return changed(file, path, tree.NewString(text, tree.Origin{})) }
				if value.Kind == tree.Object { // the choices are the names of its members
					with = func(name string) *tree.Node { return changed(file, path, (*tree.Node)(nil).With(groups, name)) }
				}
				add(feature{key: entry.Path, value: choice, pairs: [][2]*tree.Node{{with(choice), with(madeUp)}}})
			}
		})
	}
	for i, newest := range supportIn(t, clientBinary(t), all) {
		all[i].unseen = !newest.has
	}
	return all
}

func faultCount(settings *tree.Node) int {
	_, faults := catalog.Read(catalog.Managed, settings)
	return len(faults)
}

// pruned returns a valid file without whatever the value at path does not need, and the value's path in that.
func pruned(file *tree.Node, path []step) (*tree.Node, []step) {
	path, parent := slices.Clone(path), file
	for depth, s := range path {
		above := slices.Clip(path[:depth])
		if s.name == "" {
			parent, path[depth].index = parent.Items[s.index], 0
			file = changed(file, above, tree.NewList(tree.Origin{}, parent))
			continue
		}
		for _, field := range parent.Fields {
			less := changed(file, append(above, step{name: field.Name}), nil)
			if field.Name != s.name && faultCount(less) <= faultCount(file) {
				file = less
			}
		}
		parent = parent.Get(s.name)
	}
	return file, path
}

// support is what one release makes of a feature.
type support struct {
	has   bool
	drops string // the section that it loses with a file that uses the feature
}

func supportIn(t *testing.T, binary string, asked []feature) []support {
	var files []mutation
	beside := decode(t, []byte(bystanders))
	for _, f := range asked {
		for _, pair := range f.pairs {
			for _, file := range pair {
				layer := client.Layer{Scope: catalog.Managed, Settings: catalog.Root().Merge(beside, file)}
				files = append(files, mutation{layer, f.String()})
			}
		}
	}
	readings, found := readAll(t, binary, files), make([]support, len(asked))
	for i, f := range asked {
		name := f.value
		if name == "" {
			name = tree.LastName(f.key)
		}
		for _, section := range beside.Fields {
			if !strings.Contains(readings[0].kept.Get(section.Name).String(), "canary") {
				found[i].drops = section.Name
			}
		}
		for range f.pairs {
			found[i].has = found[i].has || readings[0].spelt(t, name) != readings[1].spelt(t, name)
			readings = readings[2:]
		}
		if f.unseen && f.value != "" {
			found[i].has = found[i].drops == ""
		}
	}
	return found
}

// spelt writes a reading out, with name in the place of madeUp.
func (r reading) spelt(t *testing.T, name string) string {
	complaints := strings.ReplaceAll(strings.Join(r.complaints, "\n"), madeUp, name)
	if r.kept == nil {
		return complaints
	}
	return decode(t, []byte(strings.ReplaceAll(r.kept.String(), madeUp, name))).String() + complaints
}
