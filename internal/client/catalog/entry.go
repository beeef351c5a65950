package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Entry is a key with its children. Lists are transparent: the children of a
// list of objects are the objects' keys. Methods accept nil, an unknown key.
type Entry struct {
	Key
	Types    []Type
	children map[string]*Entry
	rules    []*rule // from shapes.tsv
}

// Root returns the entry whose children are the top-level keys.
var Root = sync.OnceValue(func() *Entry {
	root := arrange(Keys())
	attachRules(root, ServerRoot())
	return root
})

// arrange puts keys, parents first, under a new root.
func arrange(keys []Key) *Entry {
	root := &Entry{Types: ParseTypes("object")}
	for _, key := range keys {
		parent, names := root, strings.Split(strings.ReplaceAll(key.Path, "[]", ""), ".")
		for _, name := range names[:len(names)-1] {
			parent = parent.children[name]
		}
		if parent.children == nil {
			parent.children = map[string]*Entry{}
		}
		parent.children[names[len(names)-1]] = &Entry{Key: key, Types: ParseTypes(key.Type)}
	}
	return root
}

// Lookup returns the entry for a dotted key, or nil.
func Lookup(dotted string) *Entry {
	entry := Root()
	for name := range strings.SplitSeq(dotted, ".") {
		entry = entry.Child(name)
	}
	return entry
}

// Child returns the entry for a key below e, or nil.
func (e *Entry) Child(name string) *Entry {
	if e == nil {
		return nil
	}
	return cmp.Or(e.children[name], e.children["*"])
}

// ChildNames returns the keys below e, sorted. An object with none takes any key.
func (e *Entry) ChildNames() []string {
	if e == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(e.children))
}

// Closed reports whether the catalog lists the keys below e, so that any other is unknown.
func (e *Entry) Closed() bool { return e != nil && len(e.children) > 0 }

// Has reports whether the key has that direction.
func (e *Entry) Has(direction string) bool { return e != nil && e.Direction == direction }

// ReadIn reports whether the client reads the key from that scope; unmeasured keys count as read.
func (e *Entry) ReadIn(scope Scope) bool {
	return e == nil || len(e.Scopes) == 0 || slices.Contains(e.Scopes, string(scope))
}

// Choices returns the key's allowed values, or nil if it takes any.
func (e *Entry) Choices() []string {
	if e == nil {
		return nil
	}
	var choices []string
	for _, value := range e.Values {
		choice, _, _ := strings.Cut(value, "@")
		choices = append(choices, choice)
	}
	return choices
}

// ValueScopes returns the only scopes in which the client honours that value, or nil if it has no such limit.
func (e *Entry) ValueScopes(value string) []string {
	for _, allowed := range e.Values {
		if scopes, limited := strings.CutPrefix(allowed, value+"@"); limited {
			return strings.Split(scopes, ",")
		}
	}
	return nil
}

// Is reports whether the key has that trait.
func (e *Entry) Is(trait Trait) bool { return e != nil && slices.Contains(e.Traits, trait) }

// RunsProgram reports whether setting the key runs a program, loads a plugin or stops hooks, and so gets round any floor.
func (e *Entry) RunsProgram() bool { return e != nil && slices.Contains(e.SideDoorOf, "*") }
