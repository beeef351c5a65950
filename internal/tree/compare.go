package tree

import (
	"slices"
	"strings"
)

// Identity returns a text that two nodes share exactly when their values are equal.
func (n *Node) Identity() string {
	if n.Kind == String && !strings.HasPrefix(n.Text, "\x00") {
		return n.Text
	}
	return "\x00" + n.String()
}

// Missing returns the entries of list a that list b lacks.
func Missing(a, b *Node) []*Node {
	rest, others := a.Entries(), b.Entries()
	// An inherited list usually starts with its ancestor's very nodes.
	for i := 0; len(rest) > 0 && i < len(others) && rest[0] == others[i]; i++ {
		rest = rest[1:]
	}
	if len(rest) == 0 {
		return nil
	}
	present := NewSet(others, len(rest))
	return slices.DeleteFunc(slices.Clone(rest), present.Has)
}

// Equal compares values, ignoring origins and the order of keys. It allocates only where that order differs.
func Equal(a, b *Node) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	if a.Kind != b.Kind || a.Text != b.Text || len(a.Fields) != len(b.Fields) || !slices.EqualFunc(a.Items, b.Items, Equal) {
		return false
	}
	for i, field := range a.Fields {
		if field.Name != b.Fields[i].Name {
			return a.Identity() == b.Identity()
		}
		if !Equal(field.Value, b.Fields[i].Value) {
			return false
		}
	}
	return true
}

// EachChangedField visits the members in which two objects differ, those of the old one first. Either may be absent.
func EachChangedField(before, after *Node, visit func(name string, before, after *Node)) {
	unmatched := make(map[string]*Node, len(after.Members()))
	for _, field := range after.Members() {
		unmatched[field.Name] = field.Value
	}
	for _, field := range before.Members() {
		if value := unmatched[field.Name]; !Equal(field.Value, value) {
			visit(field.Name, field.Value, value)
		}
		delete(unmatched, field.Name)
	}
	for _, field := range after.Members() {
		if unmatched[field.Name] != nil {
			visit(field.Name, nil, field.Value)
		}
	}
}

// Change is a value that differs between two trees. One side may be absent.
type Change struct {
	Path          []string
	Before, After *Node
}

// Key returns the path, dotted.
func (c Change) Key() string { return strings.Join(c.Path, ".") }

// Diff returns the innermost values in which two trees differ, looking inside objects but not lists. path is that of the trees.
func Diff(before, after *Node, path ...string) (changes []Change) {
	if !Are(Object, before, after) || len(before.Members())+len(after.Members()) == 0 {
		if Equal(before, after) {
			return nil
		}
		return []Change{{path, before, after}}
	}
	EachChangedField(before, after, func(name string, before, after *Node) {
		changes = append(changes, Diff(before, after, append(slices.Clip(path), name)...)...)
	})
	return changes
}

// Are reports whether each of two values is absent or of that kind.
func Are(kind Kind, a, b *Node) bool {
	return (a == nil || a.Kind == kind) && (b == nil || b.Kind == kind)
}

// Set says whether a value is among some nodes.
type Set struct {
	items []*Node
	index map[string]bool // nil where searching the items is quicker
}

// NewSet returns the set of items, prepared for about that many questions.
func NewSet(items []*Node, questions int) Set {
	const worthHashing = 64
	if questions < worthHashing && !slices.ContainsFunc(items, func(n *Node) bool { return n.Kind >= List }) {
		return Set{items: items}
	}
	index := make(map[string]bool, len(items))
	for _, item := range items {
		index[item.Identity()] = true
	}
	return Set{index: index}
}

// Has reports whether the set holds a value equal to n.
func (s Set) Has(n *Node) bool {
	if s.index != nil {
		return s.index[n.Identity()]
	}
	return slices.ContainsFunc(s.items, func(item *Node) bool { return item.Text == n.Text && item.Kind == n.Kind })
}
