// Package tree is the one intermediate form: JSON values that remember where they came from.
//
// A node is never changed once built, so profiles share their ancestors' nodes.
// Reading methods accept a nil node, which stands for an absent value.
package tree

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/lists"
)

// Kind is a node's JSON type.
type Kind uint8

// The JSON types.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Object
)

// String names the kind with its article, for messages.
func (k Kind) String() string {
	return [...]string{"null", "a boolean", "a number", "a string", "a list", "an object"}[k]
}

// Pos is a span that starts on one line. Lines and columns count from 1, columns in characters.
type Pos struct {
	File         string
	Line, Column int32
	EndColumn    int32 // just past the span; 0 if it runs on to a later line
}

func (p Pos) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Place returns the start of the span, for a result.
func (p Pos) Place() result.Place {
	return result.Place{File: p.File, Line: int(p.Line), Column: int(p.Column)}
}

// Origin says who wrote a value and where.
type Origin struct {
	Pos
	Owner   string      // such as `profile "base"` or `fragment "go"`; empty in a JSON file
	Derived *Derivation // nil if someone wrote the value
}

// Derivation says why the compiler added a value.
type Derivation struct {
	Reason string // for people
	// From is "protect", "seal" or "ban" if the value stands for one of those. Entry is protect's entry or the ban's name, as JSON.
	From, Entry string
}

// Why returns the reason, or "" for a value that is not derived.
func (d *Derivation) Why() string {
	if d == nil {
		return ""
	}
	return d.Reason
}

// Because returns the origin of a value that the compiler derives from one at o.
func (o Origin) Because(reason string) Origin {
	o.Derived = &Derivation{Reason: reason}
	return o
}

// Node is a JSON value with its origin.
type Node struct {
	Origin
	Kind     Kind
	Text     string // a string's value, or the JSON spelling of any other scalar
	Items    []*Node
	Fields   []Field // in written order, without repeats
	Overrode *Node   // the inherited value that this one replaced, if any
}

// Field is one member of an object.
type Field struct {
	Name  string
	At    Pos // of the name
	Value *Node
}

// NewString returns a string node.
func NewString(text string, origin Origin) *Node {
	return &Node{Origin: origin, Kind: String, Text: text}
}

// NewBool returns a boolean node.
func NewBool(value bool, origin Origin) *Node {
	return &Node{Origin: origin, Kind: Bool, Text: strconv.FormatBool(value)}
}

// NewInt returns a number node.
func NewInt(value int, origin Origin) *Node {
	return &Node{Origin: origin, Kind: Number, Text: strconv.Itoa(value)}
}

// NewList returns a list node.
func NewList(origin Origin, items ...*Node) *Node {
	return &Node{Origin: origin, Kind: List, Items: items}
}

// NewStrings returns a list of strings that share an origin.
func NewStrings(origin Origin, texts ...string) *Node {
	return NewList(origin, lists.Map(texts, func(text string) *Node { return NewString(text, origin) })...)
}

// Texts returns the Text of each node.
func Texts(nodes []*Node) []string { return lists.Map(nodes, func(n *Node) string { return n.Text }) }

// NewObject returns an object node.
func NewObject(origin Origin, fields ...Field) *Node {
	return &Node{Origin: origin, Kind: Object, Fields: fields}
}

// Member returns a field that sits where its value does.
func Member(name string, value *Node) Field { return Field{name, value.Pos, value} }

// Is reports whether n is present and of that kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// IsTrue reports whether n is the boolean true.
func (n *Node) IsTrue() bool { return n.Is(Bool) && n.Text == "true" }

// IsFalse reports whether n is the boolean false; an absent value is not.
func (n *Node) IsFalse() bool { return n.Is(Bool) && n.Text == "false" }

// IsEmpty reports whether n is a list or an object with nothing in it.
func (n *Node) IsEmpty() bool { return n != nil && n.Kind >= List && len(n.Items)+len(n.Fields) == 0 }

// Str returns a string's value, or "" for anything else.
func (n *Node) Str() string {
	if n.Is(String) {
		return n.Text
	}
	return ""
}

// Entries returns a list's items, or nil for anything else.
func (n *Node) Entries() []*Node {
	if n == nil {
		return nil
	}
	return n.Items
}

// Members returns an object's fields, or nil for anything else.
func (n *Node) Members() []Field {
	if n == nil {
		return nil
	}
	return n.Fields
}

// Names returns an object's keys, in written order.
func (n *Node) Names() []string {
	return lists.Map(n.Members(), func(field Field) string { return field.Name })
}

// MapMembers returns an object's fields with the values that f gives them, less those for which it gives nil.
func (n *Node) MapMembers(f func(Field) *Node) (fields []Field) {
	for _, field := range n.Members() {
		if field.Value = f(field); field.Value != nil {
			fields = append(fields, field)
		}
	}
	return fields
}

// Walk visits the value, and then every value inside it in written order.
func (n *Node) Walk(visit func(*Node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, item := range n.Items {
		item.Walk(visit)
	}
	for _, field := range n.Fields {
		field.Value.Walk(visit)
	}
}

// Strings returns the strings in a list.
func (n *Node) Strings() []string {
	var texts []string
	for _, item := range n.Entries() {
		if item.Kind == String {
			texts = append(texts, item.Text)
		}
	}
	return texts
}

// Find returns the list's entry that is that string, or nil.
func (n *Node) Find(text string) *Node {
	return lists.Find(n.Entries(), func(item *Node) bool { return item.Kind == String && item.Text == text })
}

// Mentions reports whether any string in the value holds that text.
func (n *Node) Mentions(text string) bool {
	return strings.Contains(n.Str(), text) || slices.ContainsFunc(n.Entries(), func(item *Node) bool { return item.Mentions(text) }) ||
		slices.ContainsFunc(n.Members(), func(field Field) bool { return field.Value.Mentions(text) })
}

// Get follows object keys and returns nil where the path ends early.
func (n *Node) Get(path ...string) *Node {
	for _, name := range path {
		i := n.index(name)
		if i < 0 {
			return nil
		}
		n = n.Fields[i].Value
	}
	return n
}

// Lookup is Get for a dotted path whose keys hold no dots.
func (n *Node) Lookup(dotted string) *Node {
	for name := range strings.SplitSeq(dotted, ".") {
		n = n.Get(name)
	}
	return n
}

func (n *Node) index(name string) int {
	for i := range n.Members() {
		if n.Fields[i].Name == name {
			return i
		}
	}
	return -1
}

// With returns a copy of n that holds value at path, creating objects on the way.
// A nil value removes the key.
func (n *Node) With(value *Node, path ...string) *Node {
	if len(path) == 0 {
		return value
	}
	i := n.index(path[0])
	if i < 0 && value == nil {
		return n
	}
	if !n.Is(Object) {
		n = NewObject(value.Origin)
	}
	changed := *n
	changed.Fields = slices.Clone(n.Fields)
	switch child := n.Get(path[0]).With(value, path[1:]...); {
	case child == nil:
		changed.Fields = slices.Delete(changed.Fields, i, i+1)
	case i < 0:
		changed.Fields = append(changed.Fields, Member(path[0], child))
	default:
		changed.Fields[i].Value = child
	}
	return &changed
}

// Set is With for a dotted path whose keys hold no dots.
func (n *Node) Set(dotted string, value *Node) *Node {
	return n.With(value, strings.Split(dotted, ".")...)
}

// JoinKey returns the dotted key of a member of the value at key, which is empty for the top level.
func JoinKey(key, name string) string {
	if key == "" {
		return name
	}
	return key + "." + name
}

// LastName returns what follows the last dot of a key, or all of a key at the top level.
func LastName(key string) string { return key[strings.LastIndex(key, ".")+1:] }
