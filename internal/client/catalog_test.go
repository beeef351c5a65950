package client

import (
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/schema"
)

// A slip in a line of keys.tsv would otherwise change what a floor means without a word.
func TestEveryKeyIsWellFormed(t *testing.T) {
	directions := []string{"", Restricts, Grants, Allowlist, Sequence, Present, Version}
	for _, key := range schema.Keys() {
		entry := Lookup(strings.ReplaceAll(key.Path, "[]", ""))
		if entry.Path != key.Path || len(entry.Types) == 0 {
			t.Errorf("%s is repeated, or has no valid type", key.Path)
		}
		if !slices.Contains(directions, key.Direction) && entry.Order() == nil {
			t.Errorf("%s: direction %q", key.Path, key.Direction)
		}
		for _, value := range entry.Order() {
			if !slices.Contains(append(entry.Choices(), "true", "false"), value) {
				t.Errorf("%s cannot be %q", key.Path, value)
			}
		}
		for _, scope := range key.Scopes {
			if !slices.Contains([]string{"managed", "flag", "user", "project", "local", "none"}, scope) {
				t.Errorf("%s: scope %q", key.Path, scope)
			}
		}
		for _, other := range append(key.SideDoorOf, key.Lock) {
			if other != "" && other != "*" && Lookup(other) == nil {
				t.Errorf("%s names the unknown key %s", key.Path, other)
			}
		}
		if since := strings.TrimPrefix(key.Since, "<="); since != "" && !IsVersion(since) {
			t.Errorf("%s: first version %q", key.Path, key.Since)
		}
	}
}
