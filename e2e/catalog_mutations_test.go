//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// canary is a deny rule in every mutated file, unless the mutation itself removes it.
const canary = "Bash(canary)"

// mutation is a settings file, with how it was made.
type mutation struct {
	client.Layer
	how string
}

func newMutation(scope catalog.Scope, settings *tree.Node, how string) mutation {
	if block := settings.Get(catalog.KeyPermissions); block == nil || block.Is(tree.Object) && settings.Lookup(catalog.KeyDeny) == nil {
		settings = settings.Set(catalog.KeyDeny, tree.NewStrings(tree.Origin{}, canary))
	}
	return mutation{client.Layer{Scope: scope, Settings: settings}, how}
}

func (m mutation) String() string {
	return fmt.Sprintf("%s, %s: %s", m.Scope, m.how, m.Settings)
}

// isRead reports whether the file's scope can set all its top-level keys.
func (m mutation) isRead() bool {
	return !slices.ContainsFunc(m.Settings.Fields, func(f tree.Field) bool { return !catalog.Root().Child(f.Name).ReadIn(m.Scope) })
}

// hasInvalidRule reports whether the client skips a rule for its text, which lint judges and the catalog does not.
func (m mutation) hasInvalidRule() bool {
	rules := slices.Concat(m.Settings.Lookup(catalog.KeyAllow).Strings(), m.Settings.Lookup(catalog.KeyAsk).Strings(),
		m.Settings.Lookup(catalog.KeyDeny).Strings())
	return slices.ContainsFunc(rules, func(rule string) bool {
		return !slices.Contains([]string{canary, "Read", "WebSearch", "WebFetch"}, rule)
	})
}

func decode(t *testing.T, data []byte) *tree.Node {
	t.Helper()
	value, err := tree.Decode(data)
	must(t, err)
	return value
}

// validSettings returns the documents of testdata/valid-settings.jsonl, and one for each plain key that those leave out.
func validSettings(t *testing.T) (samples []*tree.Node) {
	for line := range bytes.Lines(readFile(t, "testdata/valid-settings.jsonl")) {
		samples = append(samples, decode(t, line))
	}
	plain := map[string]string{
		"boolean": "true", "number": "1", "string": `"text"`, "array<string>": `["text"]`, "map<string>": `{"a":"text"}`,
	}
	for _, key := range catalog.Keys() {
		spelling, isPlain := plain[key.Type]
		isAlone := isPlain && !strings.ContainsAny(key.Path, "[*")
		if !isAlone || slices.ContainsFunc(samples, func(s *tree.Node) bool { return s.Lookup(key.Path) != nil }) {
			continue
		}
		for _, choice := range catalog.Lookup(key.Path).Choices()[:min(1, len(key.Values))] {
			spelling = strings.Replace(spelling, "text", choice, 1)
		}
		samples = append(samples, (*tree.Node)(nil).Set(key.Path, decode(t, []byte(spelling))))
	}
	return samples
}

// step is a field's name or, if that is empty, an index in a list.
type step struct {
	name  string
	index int
}

func keyOf(path []step) (key string) {
	for _, s := range path {
		if s.name != "" {
			key = tree.JoinKey(key, s.name)
		}
	}
	return key
}

func eachValue(value *tree.Node, entry *catalog.Entry, path []step, visit func([]step, *tree.Node, *catalog.Entry)) {
	if len(path) > 0 {
		visit(path, value, entry)
	}
	for i, item := range value.Entries() {
		eachValue(item, entry, append(slices.Clip(path), step{index: i}), visit)
	}
	for _, field := range value.Members() {
		eachValue(field.Value, entry.Child(field.Name), append(slices.Clip(path), step{name: field.Name}), visit)
	}
}

// changed returns root with another value at path, or with none.
func changed(root *tree.Node, path []step, value *tree.Node) *tree.Node {
	if len(path) == 0 {
		return value
	}
	if name := path[0].name; name != "" {
		return root.With(changed(root.Get(name), path[1:], value), name)
	}
	items := slices.Clone(root.Items)
	items[path[0].index] = changed(items[path[0].index], path[1:], value)
	return tree.NewList(tree.Origin{}, slices.DeleteFunc(items, func(item *tree.Node) bool { return item == nil })...)
}

// mutations returns a seeded choice of count files, or all of them, each a valid one with one value removed, retyped or misspelt.
func mutations(t *testing.T, seed uint64, count int) (all []mutation) {
	random := rand.New(rand.NewPCG(seed, 0))
	var others []*tree.Node
	for _, spelling := range strings.Fields(`null true false 0 -1 1.5 7 "" "true" "false" "other" [] ["other"] [7] {} {"other":7}`) {
		others = append(others, decode(t, []byte(spelling)))
	}
	misspell := func(word string) string {
		at := random.IntN(len(word))
		return word[:at] + "x" + word[at+1:] + strings.Repeat("x", strings.Count(word[at:at+1], "x"))
	}
	for _, sample := range validSettings(t) {
		eachValue(sample, catalog.Root(), nil, func(path []step, value *tree.Node, _ *catalog.Entry) {
			add := func(how string, settings *tree.Node) {
				own := []catalog.Scope{catalog.User, catalog.Project, catalog.Local}[random.IntN(3)]
				how = keyOf(path) + " " + how
				all = append(all, newMutation(catalog.Managed, settings, how), newMutation(own, settings, how))
			}
			without := changed(sample, path, nil)
			add("removed", without)
			add("put in a list", changed(sample, path, tree.NewList(tree.Origin{}, value)))
			if len(value.Items) > 0 {
				add("taken out of its list", changed(sample, path, value.Items[0]))
			}
			if value.Str() != "" {
				add("with its value misspelt", changed(sample, path, tree.NewString(misspell(value.Text), tree.Origin{})))
			}
			if name := path[len(path)-1].name; name != "" {
				add("misspelt", changed(without, append(slices.Clone(path[:len(path)-1]), step{name: misspell(name)}), value))
			}
			for _, i := range random.Perm(len(others))[:4] {
				add("retyped", changed(sample, path, others[i]))
			}
		})
	}
	random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	if count > 0 {
		all = all[:min(count, len(all))]
	}
	return all
}
