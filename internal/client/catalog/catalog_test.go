package catalog

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/tree"
)

// A slip in a line of keys.tsv would otherwise change what a floor means without a word.
func TestEveryKeyIsWellFormed(t *testing.T) {
	directions := []string{"", Restricts, Grants, Allowlist, Sequence, Present, Minimum}
	for _, key := range Keys() {
		entry := Lookup(strings.ReplaceAll(key.Path, "[]", ""))
		if entry.Path != key.Path || len(entry.Types) == 0 {
			t.Errorf("%s is repeated, or has no valid type", key.Path)
		}
		if !slices.Contains(directions, key.Direction) && entry.order() == nil {
			t.Errorf("%s: direction %q", key.Path, key.Direction)
		}
		for _, value := range entry.order() {
			if !slices.Contains(append(entry.Choices(), "true", "false"), value) {
				t.Errorf("%s cannot be %q", key.Path, value)
			}
		}
		for _, scope := range key.Scopes {
			if !slices.Contains([]string{"managed", "flag", "user", "project", "local", "none"}, scope) {
				t.Errorf("%s: scope %q", key.Path, scope)
			}
		}
		if key.Lock != "" && Lookup(key.Lock) == nil {
			t.Errorf("%s names the unknown key %s", key.Path, key.Lock)
		}
		if since := strings.TrimPrefix(key.Since, "<="); since != "" && !IsVersion(since) {
			t.Errorf("%s: first version %q", key.Path, key.Since)
		}
	}
}

func TestDefaultsAndTraitsAreWellFormed(t *testing.T) {
	traits := []Trait{
		NamesRelease, ListsHosts, ListsPaths, ListsCredentials,
		HasBuiltIns, OnWhenEmpty, SwitchesPlugins, Alternatives, NeedsOutside, ShowsStatus, Everyday,
	}
	for _, key := range Keys() {
		if entry := (&Entry{Key: key}); key.Default != "" && !slices.Contains(entry.order(), key.Default) {
			t.Errorf("%s: default %q", key.Path, key.Default)
		}
		for _, trait := range key.Traits {
			if !slices.Contains(traits, trait) {
				t.Errorf("%s: trait %q", key.Path, trait)
			}
		}
	}
}

func TestTheOtherTablesNameKnownKeys(t *testing.T) {
	var keys []string
	for _, lock := range Locks() {
		keys = append(append(keys, lock.Key), lock.Discards...)
	}
	for _, gap := range GapKinds() {
		if keys = append(keys, strings.TrimSuffix(gap.Path, "[]")); gap.Opens == nil || gap.Report+gap.Warning == "" {
			t.Errorf("the gap %s has no test, or nothing to say", gap.Path)
		}
	}
	for _, name := range regexp.MustCompile(`(?m)^\tKey\w+ += "(.*)"`).FindAllStringSubmatch(readSource(t, "names.go"), -1) {
		keys = append(keys, name[1])
	}
	for _, key := range keys {
		if Lookup(key) == nil {
			t.Errorf("there is no key %s", key)
		}
	}
}

func readSource(t *testing.T, name string) string {
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// decode returns nil for no text.
func decode(t *testing.T, document string) *tree.Node {
	t.Helper()
	if document == "" {
		return nil
	}
	node, err := tree.Decode([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	return node
}
