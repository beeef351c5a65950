package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/client/effect"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/pattern"
)

// Key is one line of data/keys.tsv. An empty field means unknown or unrestricted.
type Key struct {
	// Path is dotted; "*" stands for any map key and "[]" for a list's entries.
	Path string
	// Type is string, number, boolean, object, array<T> or map<T>, or several joined by "|".
	Type string
	// Effect says how the key bears on safety. No key is without one.
	Effect effect.Effect
	// Values are the allowed strings, or a map's allowed keys. "value@scope,scope" is allowed in those scopes only.
	Values []string
	// Scopes are the settings sources that the client reads the key from, or "none".
	Scopes []string
	// Since is the first client version with the key; "<=V" means present by V, maybe earlier.
	Since string
	// Direction is one of the constants below, or the values from loose to strict joined by "<".
	Direction string
	// Lock is the managed key that stops a person's own files from reopening this one.
	Lock string
	// Published reports whether the key is in the Agent SDK's published types.
	Published bool
	// Default is what an ordered key is while no file sets it. One that runs from false to true is false unless this says otherwise.
	Default string
	Traits  []Trait
}

// The directions of keys that are not ordered by value. A floor pins a key that has no direction.
const (
	Restricts = "restricts" // more entries are stricter
	Grants    = "grants"    // more entries are looser
	Allowlist = "allowlist" // more entries are looser, and absent admits everything
	Sequence  = "sequence"  // the order is the meaning, so the list is replaced whole
	Present   = "present"   // being set is stricter
	Minimum   = "version"   // a higher version is stricter
)

// Trait is a fact that only a few keys share.
type Trait string

// The traits.
const (
	NamesRelease     Trait = "release"       // the value is a version of the client
	ListsHosts       Trait = "hosts"         // one entry may cover another, as "*.example.com" does
	ListsPaths       Trait = "paths"         // an entry covers what lies below it
	ListsCredentials Trait = "credentials"   // each entry denies or masks a file or a variable
	HasBuiltIns      Trait = "built-ins"     // an auto mode list, where Defaults stands for the client's own entries
	OnWhenEmpty      Trait = "on-when-empty" // even an empty object switches the feature on
	SwitchesPlugins  Trait = "plugins"       // each member switches one plugin
	Alternatives     Trait = "alternatives"  // as a list it admits any one of its entries
	ShowsStatus      Trait = "status"        // a command that only supplies text for the display
	Everyday         Trait = "everyday"      // it grants, yet a floor that lacks it lets a descendant add its harmless values
	NeedsOutside     Trait = "outside"       // it ties the client to a provider, a program or a server, and bears on no verdict
)

// Keys returns every known key, parents before their children. The caller must not change them.
var Keys = table("keys.tsv", func(cell []string) Key {
	return Key{
		Path: cell[0], Type: cell[1], Effect: effect.Effect(cell[2]), Values: split(cell[3], "|"), Scopes: split(cell[4], ","),
		Since: cell[5], Direction: cell[6], Lock: cell[7], Published: cell[8] != "no", Default: cell[9],
		Traits: lists.Map(split(cell[10], ","), func(trait string) Trait { return Trait(trait) }),
	}
})

// readKeys reads a table that has only the columns path, type and values.
func readKeys(name string) []Key {
	return table(name, func(cell []string) Key { return Key{Path: cell[0], Type: cell[1], Values: split(cell[2], "|")} })()
}

// IsCommentKey reports whether a key is one of those that people use for remarks, since JSON has
// no comments: "//", "# why", "_comment", "$comment", "comment_2", "_notes".
func IsCommentKey(name string) bool {
	if strings.HasPrefix(name, "//") || strings.HasPrefix(name, "/*") || strings.HasPrefix(name, "#") || strings.HasPrefix(name, "_") {
		return true
	}
	word := strings.ToLower(strings.TrimPrefix(name, "$"))
	return strings.HasPrefix(word, "comment") || strings.HasSuffix(word, "comment") ||
		slices.Contains([]string{"note", "notes", "description"}, word)
}

var desktopKeys = strings.Fields(readData("desktop-keys.txt"))

// IsDesktopKey reports whether Claude Desktop has a top-level key of that name. The client has a few of them too.
func IsDesktopKey(name string) bool {
	return slices.ContainsFunc(desktopKeys, func(key string) bool { return pattern.MatchStars(key, name) })
}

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
	return lists.Map(e.Values, func(value string) string {
		choice, _, _ := strings.Cut(value, "@")
		return choice
	})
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
