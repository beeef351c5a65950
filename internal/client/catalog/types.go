package catalog

import (
	"strings"

	"github.com/ccfleet/ccfleet/internal/tree"
)

// Type is one form that a value may take.
type Type struct {
	Kind tree.Kind
	// Elements are the forms of a list's entries or a map's values; none means any.
	Elements []Type
}

var kinds = map[string]tree.Kind{
	"null": tree.Null, "boolean": tree.Bool, "number": tree.Number, "string": tree.String,
	"array": tree.List, "object": tree.Object, "map": tree.Object,
}

// ParseTypes reads a type such as "string|array<string>". For "any" it returns nil.
func ParseTypes(spelling string) []Type {
	var types []Type
	depth, start := 0, 0
	for i, r := range spelling + "|" {
		switch {
		case r == '<':
			depth++
		case r == '>':
			depth--
		case r == '|' && depth == 0:
			name, elements, _ := strings.Cut(spelling[start:i], "<")
			start = i + 1
			if kind, known := kinds[name]; known {
				types = append(types, Type{kind, ParseTypes(strings.TrimSuffix(elements, ">"))})
			}
		}
	}
	return types
}

// Match returns the form that has that kind. No forms at all match anything.
func Match(types []Type, kind tree.Kind) (Type, bool) {
	for _, t := range types {
		if t.Kind == kind {
			return t, true
		}
	}
	return Type{Kind: kind}, len(types) == 0
}

// Describe names the forms in words, such as "a string or a list of strings".
func Describe(types []Type) string {
	var names []string
	for _, t := range types {
		name := t.Kind.String()
		if len(t.Elements) == 1 {
			_, noun, _ := strings.Cut(t.Elements[0].Kind.String(), " ")
			name += " of " + noun + "s"
		}
		names = append(names, name)
	}
	return strings.Join(names, " or ")
}
