package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tree"
)

const mostChanges = 20

// describe gives a finding its detail: the sentence different with a line for each difference, in the order of the keys,
// or the sentence same if there is none. It reports whether there is one.
func describe(finding diag.Draft, before, after *tree.Node, different, same string) bool {
	changes := tree.Diff(before, after)
	if len(changes) == 0 {
		finding.Detail("%s", same)
		return false
	}
	slices.SortFunc(changes, func(a, b tree.Change) int { return slices.Compare(a.Path, b.Path) })
	lines := lists.FlatMap(changes, describeChange)
	if len(lines) > mostChanges {
		lines = append(lines[:mostChanges], fmt.Sprintf("and %d more", len(lines)-mostChanges))
	}
	finding.Detail("%s\n- %s", different, strings.Join(lines, "\n- "))
	return true
}

func describeChange(change tree.Change) (lines []string) {
	key, before, after := change.Key(), change.Before, change.After
	areLists := tree.Are(tree.List, before, after)
	if areLists {
		for _, item := range tree.Missing(before, after) {
			lines = append(lines, fmt.Sprintf("%s loses %s", key, shown(key, item)))
		}
		for _, item := range tree.Missing(after, before) {
			lines = append(lines, fmt.Sprintf("%s gains %s", key, shown(key, item)))
		}
	}
	switch {
	case lines != nil:
		return lines
	case before == nil:
		return []string{fmt.Sprintf("%s is set to %s", key, shown(key, after))}
	case after == nil:
		return []string{key + " is no longer set"}
	case areLists:
		return []string{key + " has the same entries in another order or number"}
	case shown(key, before) == shown(key, after):
		return []string{key + " has another value"}
	}
	return []string{fmt.Sprintf("%s changes from %s to %s", key, shown(key, before), shown(key, after))}
}

// shown spells a value for a finding. It hides variables and headers: they may be credentials, and findings go to an MDM's logs.
func shown(key string, value *tree.Node) string {
	if slices.ContainsFunc(strings.Split(key, "."), holdsCredentials) {
		return "a hidden value"
	}
	return withoutCredentials(value).String()
}

func holdsCredentials(name string) bool { return name == "env" || name == "headers" }

func withoutCredentials(value *tree.Node) *tree.Node {
	clean := &tree.Node{Kind: value.Kind, Text: value.Text, Items: lists.Map(value.Items, withoutCredentials)}
	clean.Fields = value.MapMembers(func(field tree.Field) *tree.Node {
		if holdsCredentials(field.Name) {
			return tree.NewString("hidden", tree.Origin{})
		}
		return withoutCredentials(field.Value)
	})
	return clean
}
