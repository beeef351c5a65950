// Package reference describes everything that an administrator can write or be told: settings keys, variables, the language,
// checks and the guard's rules. The sentences are in data/, and the facts come from the tables that the compiler itself goes by.
package reference

import (
	"cmp"
	"embed"
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/effect"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/tsv"
)

// Entry describes one name. Its Markdown method gives the text for an editor.
type Entry = result.Entry

// The kinds of entry, beside the language's "block", "attribute" and "function".
const (
	Key       = "key"
	Variable  = "variable"
	Check     = "check"
	GuardRule = "guard-rule"
)

//go:embed data
var data embed.FS

// table returns the rows of a table of descriptions: a name, a sentence, and other words that should find it.
func table(name string) [][]string {
	content, _ := data.ReadFile("data/" + name) // it is embedded
	return tsv.Rows(string(content), 3)
}

// All returns every entry that has a sentence. The slice is shared.
var All = sync.OnceValue(func() (all []Entry) {
	add := func(file string, facts func(name string) Entry) {
		for _, cell := range table(file) {
			e := facts(cell[0])
			e.Name, e.Summary, e.Words = cell[0], cell[1], cell[2]
			all = append(all, e)
		}
	}
	add("keys.tsv", ofKey)
	for _, term := range syntax.Language().All {
		all = append(all, OfTerm(term))
	}
	add("variables.tsv", ofVariable)
	add("guard-rules.tsv", ofGuardRule)
	add("checks.tsv", func(string) Entry { return Entry{Kind: Check} })
	return all
})

// Lookup returns the entries of that name, in any case. A key may leave out its "[]" and have any name for a "*", a variable may
// start with "env.", and an attribute or a nested block may start with any block that holds it.
func Lookup(name string) (found []Entry) {
	variable, path := strings.TrimPrefix(name, catalog.EnvKey("")), name
	if key := catalog.Lookup(strings.ReplaceAll(name, "[]", "")); key != nil && variable == name {
		path = key.Path
	}
	for _, e := range All() {
		isMeant := func(in string) bool { return name == in+"."+e.Name[strings.Index(e.Name, ".")+1:] }
		if strings.EqualFold(e.Name, path) || e.Kind == Variable && e.Name == variable || slices.ContainsFunc(e.In, isMeant) {
			found = append(found, e)
		}
	}
	if found == nil && effect.OfVariable(variable) != effect.Unknown {
		e := ofVariable(variable)
		e.Name, e.Summary = variable, "ccfleet has judged this variable for floors, and has no description of what it does."
		found = append(found, e)
	}
	return found
}

func ofKey(path string) Entry {
	key := catalog.Lookup(strings.ReplaceAll(path, "[]", ""))
	return Entry{
		Kind: Key, Type: cmp.Or(catalog.Describe(key.Types), "any value"), Values: key.Choices(), Default: key.DefaultValue(),
		Scopes: key.Scopes, Since: key.Since, Lock: key.Lock, Floor: floorOfKey(key), Members: key.ChildNames(),
	}
}

func ofVariable(name string) Entry {
	e := Entry{Kind: Variable, Type: "text", Floor: heldAsItIs + " " + addition(effect.OfVariable(name))}
	if v := catalog.LookupVariable(name); v != nil {
		e.Type, e.Values = cmp.Or(string(v.Kind), e.Type), v.Values
		for _, scope := range catalog.StrongestFirst {
			if !v.IgnoredIn(scope, "1") {
				e.Scopes = append(e.Scopes, string(scope))
			}
		}
	}
	return e
}

func ofGuardRule(name string) Entry {
	rule := guard.Builtins()[slices.Index(guard.BuiltinNames(), name)]
	return Entry{Kind: GuardRule, Default: map[bool]string{true: "on", false: "off"}[rule.Default], Example: rule.Example}
}

// OfTerm describes a part of the language. As in the manual, an attribute's name starts with its block, unless that is a profile.
func OfTerm(term *syntax.Term) Entry {
	e := Entry{
		Name: term.Name, Kind: term.Kind, Summary: term.Summary, In: term.In, Required: term.Required,
		Type: catalog.Describe(term.Types), Values: term.Values, Default: term.Default,
		Members: append(term.Attributes.Names(), term.Blocks.Names()...),
	}
	if term.Kind != "attribute" {
		e.Example = term.Usage()
	} else if term.In[0] != "profile" {
		e.Name = term.In[0] + "." + term.Name
	}
	return e
}
