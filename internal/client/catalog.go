// Package catalog arranges the keys of package schema for lookup while walking a document.
package client

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/tree"
	"github.com/ccfleet/ccfleet/schema"
)

// Scope is a source of settings.
type Scope string

// The scopes that a file can have, strongest first.
const (
	Managed Scope = "managed"
	Local   Scope = "local"
	Project Scope = "project"
	User    Scope = "user"
)

// The directions of keys that are not ordered by value. Any other key is pinned under a floor.
const (
	Restricts = "restricts" // more entries are stricter
	Grants    = "grants"    // more entries are looser
	Allowlist = "allowlist" // more entries are looser, and absent admits everything
	Sequence  = "sequence"  // the order is the meaning, so the list is replaced whole
	Present   = "present"   // being set is stricter
	Version   = "version"   // higher is stricter
)

// Defaults is the entry that keeps the built-in rules of an autoMode list.
const Defaults = "$defaults"

// Entry is a key with its children. Lists are transparent: the children of a
// list of objects are the objects' keys. Methods accept nil, an unknown key.
type Entry struct {
	schema.Key
	Types    []Type
	children map[string]*Entry
}

// Root returns the entry whose children are the top-level keys.
var Root = sync.OnceValue(func() *Entry { return Build(schema.Keys()) })

// Build arranges keys, parents first, under a new root.
func Build(keys []schema.Key) *Entry {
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

// Order returns an ordered key's values from loose to strict, or nil.
func (e *Entry) Order() []string {
	if e == nil || !strings.Contains(e.Direction, "<") {
		return nil
	}
	return strings.Split(e.Direction, "<")
}

// CompareStrictness returns a positive number if scalar a is stricter than b, a negative
// one if it is looser, and false if the key gives the two no order.
func (e *Entry) CompareStrictness(a, b *tree.Node) (int, bool) {
	if a == nil || b == nil || a.Kind != b.Kind {
		return 0, false
	}
	if e.Has(Version) {
		return CompareVersions(a.Text, b.Text), IsVersion(a.Text) && IsVersion(b.Text)
	}
	order := e.Order()
	i, j := slices.Index(order, a.Text), slices.Index(order, b.Text)
	return i - j, i >= 0 && j >= 0
}
