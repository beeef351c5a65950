package tree

import "slices"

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
