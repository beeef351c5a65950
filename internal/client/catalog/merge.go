package catalog

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Merge lays child over parent, both values of key e: objects by key, lists appended, and
// otherwise the child wins. Either may be nil. The client joins its scopes the same way.
func (e *Entry) Merge(parent, child *tree.Node) *tree.Node {
	return e.merge(parent, child, e.Has(Sequence))
}

func (e *Entry) merge(parent, child *tree.Node, replace bool) *tree.Node {
	switch {
	case child == nil:
		return parent
	case child.Kind == tree.Object:
		return e.mergeObject(parent, child)
	case child.Kind == tree.List && !replace:
		merged := *child
		if parent.Is(tree.List) {
			merged = *parent
		}
		merged.Items = fold(parent.Entries(), child.Items)
		return &merged
	case parent == nil:
		return child
	}
	winner := *child
	winner.Overrode = parent
	return &winner
}

func (e *Entry) mergeObject(parent, child *tree.Node) *tree.Node {
	merged := *child
	if parent.Is(tree.Object) {
		merged = *parent
	}
	inherited := parent.Members()
	merged.Fields = slices.Grow(slices.Clone(inherited), len(child.Fields))
	index := make(map[string]int, len(inherited))
	for i, field := range inherited {
		index[field.Name] = i
	}
	for _, field := range child.Fields {
		entry := e.Child(field.Name)
		i, found := index[field.Name]
		if !found {
			i = len(merged.Fields)
			merged.Fields = append(merged.Fields, tree.Field{Name: field.Name, At: field.At})
		}
		merged.Fields[i].Value = entry.merge(merged.Fields[i].Value, field.Value, entry.IsSequence(field.Name))
	}
	return &merged
}

// IsSequence reports whether the list at the key, whose last name is given, is replaced whole.
// A program's arguments are, wherever they appear: in MCP servers, for one.
func (e *Entry) IsSequence(name string) bool { return e.Has(Sequence) || name == "args" }

// fold appends the entries that are no repeats. A "!" rule cancels what precedes it,
// so an entry repeated after one means something and stays.
func fold(inherited, added []*tree.Node) []*tree.Node {
	items := append(make([]*tree.Node, 0, len(inherited)+len(added)), inherited...)
	live := len(inherited)
	for live > 0 && !IsNegation(inherited[live-1].Text) {
		live--
	}
	before, seen := tree.NewSet(inherited[live:], len(added)), map[string]bool{}
	for _, item := range added {
		switch id := item.Identity(); {
		case IsNegation(id):
			if len(items) == 0 || !tree.Equal(items[len(items)-1], item) {
				items, before, seen = append(items, item), tree.Set{}, map[string]bool{}
			}
		case !seen[id] && !before.Has(item):
			items, seen[id] = append(items, item), true
		}
	}
	return items
}

// IsNegation reports whether a list entry is a "!" path rule.
func IsNegation(rule string) bool {
	return strings.HasPrefix(rule, "Read(!") || strings.HasPrefix(rule, "Edit(!")
}

// Cancels reports whether a "!" rule can take any path back from an earlier rule. It errs towards true.
func Cancels(negation, rule string) bool {
	tool, spec, _ := strings.Cut(strings.TrimSuffix(rule, ")"), "(")
	cancelled, sameTool := strings.CutPrefix(strings.TrimSuffix(negation, ")"), tool+"(!")
	anchored := strings.HasPrefix(spec, "//") || strings.HasPrefix(spec, "~/")
	if !sameTool || spec == "" || spec[0] == '!' || anchored {
		return false
	}
	return pattern.Overlap(ruleGlob(spec), ruleGlob(cancelled))
}

// ruleGlob spells a relative rule pattern as a plain glob. "dir/**" names the directory itself,
// and nothing below a matched directory can be taken back.
func ruleGlob(spec string) string {
	spec = strings.TrimPrefix(spec, "./")
	if name := strings.TrimSuffix(strings.TrimSuffix(spec, "/**"), "/"); name != "" {
		spec = name
	}
	if !strings.Contains(spec, "/") {
		return "**/" + spec
	}
	return spec
}
