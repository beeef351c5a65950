package tree

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/ccfleet/ccfleet/internal/lists"
)

// JSON renders the node as a file: keys sorted, two-space indentation, a final newline.
func (n *Node) JSON() []byte {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = append(n.appendJSON((*buffer)[:0], "\n"), '\n')
	return slices.Clone(*buffer)
}

// buffers spare each of thousands of files the growing of its own.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// String renders the node as JSON on one line, keys sorted.
func (n *Node) String() string {
	if n == nil {
		return "unset"
	}
	return string(n.appendJSON(nil, ""))
}

// SortedMembers returns an object's fields in byte order of their names.
func (n *Node) SortedMembers() []Field {
	sorted := slices.Clone(n.Members())
	slices.SortFunc(sorted, func(a, b Field) int { return strings.Compare(a.Name, b.Name) })
	return sorted
}

// appendJSON writes margin, a newline and the current indentation, between entries; "" is compact.
func (n *Node) appendJSON(out []byte, margin string) []byte {
	if n.Kind == String {
		return appendQuoted(out, n.Text)
	}
	if n.Kind < List {
		return append(out, n.Text...)
	}
	inner, colon, brackets := "", ":", "[]"
	if margin != "" {
		inner, colon = margin+"  ", ": "
	}
	if n.Kind == Object {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for _, item := range n.Items {
		out = append(item.appendJSON(append(out, inner...), inner), ',')
	}
	for _, field := range n.SortedMembers() {
		out = append(appendQuoted(append(out, inner...), field.Name), colon...)
		out = append(field.Value.appendJSON(out, inner), ',')
	}
	if len(n.Items)+len(n.Fields) > 0 {
		out = append(out[:len(out)-1], margin...)
	}
	return append(out, brackets[1])
}

func appendQuoted(out []byte, text string) []byte {
	if isPlain(text) {
		return append(append(append(out, '"'), text...), '"')
	}
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return append(out, strings.TrimSuffix(quoted.String(), "\n")...)
}

// isPlain reports whether the text is ASCII that JSON does not escape.
func isPlain(text string) bool {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return false
		}
	}
	return true
}

// Decode reads JSON that a program wrote. Its nodes have no origins; package settingsfile reads people's files.
func Decode(data []byte) (*Node, error) {
	if err := json.Unmarshal(data, new(json.RawMessage)); err != nil { // gjson reads on past a fault
		return nil, err
	}
	return decode(gjson.ParseBytes(data)), nil
}

func decode(value gjson.Result) *Node {
	switch {
	case value.IsArray():
		return NewList(Origin{}, lists.Map(value.Array(), decode)...)
	case value.IsObject():
		object := NewObject(Origin{})
		for name, member := range value.ForEach {
			object = object.With(decode(member), name.Str)
		}
		return object
	case value.IsBool():
		return NewBool(value.Bool(), Origin{})
	case value.Type == gjson.String:
		return NewString(value.Str, Origin{})
	case value.Type == gjson.Number:
		return &Node{Kind: Number, Text: value.Raw}
	}
	return &Node{Kind: Null, Text: "null"}
}
