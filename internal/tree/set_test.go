package tree

import "testing"

// Searching and hashing must agree, since the size of a list chooses between them.
func TestSetComparesValues(t *testing.T) {
	str := func(text string) *Node { return NewString(text, Origin{}) }
	object := func(first, second string) *Node {
		return NewObject(Origin{}, Member(first, str(first)), Member(second, str(second)))
	}
	scalars := []*Node{str(""), str("1"), NewBool(true, Origin{})}
	for _, questions := range []int{1, 1000} {
		for _, c := range []struct {
			items []*Node
			value *Node
			want  bool
		}{
			{scalars, str("1"), true},
			{scalars, NewInt(1, Origin{}), false},
			{scalars, str("true"), false},
			{scalars, NewList(Origin{}), false},
			{nil, str(""), false},
			{[]*Node{object("a", "b")}, object("b", "a"), true},
			{[]*Node{object("a", "b")}, object("a", "c"), false},
			{[]*Node{object("a", "b")}, str(object("a", "b").Identity()), false},
		} {
			if got := NewSet(c.items, questions).Has(c.value); got != c.want {
				t.Errorf("for %d questions, %v has %s: %t", questions, c.items, c.value, got)
			}
		}
	}
}
