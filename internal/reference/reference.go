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
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/tree"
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

//go:embed data/*.tsv data/synonyms.txt
var data embed.FS

//go:embed data/check-details.txt
var checkDetails string

// table returns the rows of a file in data/, whose first line says what its columns are.
func table(name string) [][]string {
	content, _ := data.ReadFile("data/" + name) // it is embedded
	return tsv.Rows(string(content), 5)
}

// All returns every entry that has a sentence. The slice is shared.
var All = sync.OnceValue(func() (all []Entry) {
	add := func(file string, facts func(name string) Entry) {
		for _, cell := range table(file) {
			e := facts(cell[0])
			e.Name, e.Summary, e.Words, e.Default = cell[0], cell[1], cell[2], cmp.Or(e.Default, cell[3])
			if cell[4] != "" {
				e.Scopes = cell[4:]
			}
			all = append(all, e)
		}
	}
	add("keys.tsv", ofKey)
	for _, term := range syntax.Language().All {
		all = append(all, OfTerm(term))
	}
	add("variables.tsv", ofVariable)
	add("guard-rules.tsv", ofGuardRule)
	add("checks.tsv", func(name string) Entry { return Entry{Kind: Check, Details: detailsOf(name)} })
	return all
})

// Lookup returns the entries of that name, in another case if need be. A key may leave out its "[]" and have any name for a "*".
// A variable may start with "env.", and an attribute with any block that holds it. A last name of several words is enough alone.
func Lookup(name string) []Entry {
	variable, path := strings.TrimPrefix(name, catalog.EnvKey("")), name
	if key := catalog.Lookup(strings.ReplaceAll(name, "[]", "")); key != nil && variable == name {
		path = key.Path
	}
	for _, isMeant := range []func(Entry) bool{
		func(e Entry) bool { return e.Name == path || e.Kind == Variable && e.Name == variable },
		func(e Entry) bool { return strings.EqualFold(e.Name, name) && (e.Kind != Variable || !isOneWord(name)) },
		func(e Entry) bool {
			last := tree.LastName(e.Name)
			block, isQualified := strings.CutSuffix(name, "."+last)
			return last == name && !isOneWord(name) || isQualified && slices.Contains(e.In, block)
		},
	} {
		if found := lists.Filter(All(), isMeant); found != nil {
			return found
		}
	}
	if catalog.LookupVariable(variable) == nil {
		return nil
	}
	e := ofVariable(variable)
	e.Name, e.Summary = variable, "The client reads this variable, and ccfleet does not know what for."
	return []Entry{e}
}

// isOneWord reports whether a name could as well be an everyday word, as "model" and "MCP" could.
func isOneWord(name string) bool { return len(nameStems(name)) == 1 }

// Find returns the entries that the words name, and the others that they describe. No words describe every entry.
// A name of several words is not searched for.
func Find(words string) (named, others []Entry) {
	if words == "" {
		return nil, All()
	}
	if named = Lookup(words); named == nil || isOneWord(words) {
		others = slices.DeleteFunc(Search(words), func(e Entry) bool { return named != nil && e.Name == named[0].Name })
		// A search passes over common words, and some of those name an attribute.
		isAttribute := func(e Entry) bool { return e.Kind == "attribute" && tree.LastName(e.Name) == words && named == nil }
		others = append(lists.Filter(All(), isAttribute), slices.DeleteFunc(others, isAttribute)...)
	}
	return named, others
}

// detailsOf returns the text between a check's heading and the next one.
func detailsOf(check string) string {
	_, details, _ := strings.Cut(checkDetails, "\n### "+check+"\n")
	details, _, _ = strings.Cut(details, "\n##")
	return strings.TrimSpace(details)
}

func ofKey(path string) Entry {
	key := catalog.Lookup(strings.ReplaceAll(path, "[]", ""))
	return Entry{
		Kind: Key, Type: cmp.Or(catalog.Describe(key.Types), "any value"), Values: key.Choices(), Default: key.DefaultValue(),
		Scopes: key.Scopes, Since: key.Since, Lock: key.Lock, Floor: floorOfKey(key), Members: key.ChildNames(),
	}
}

var variableTypes = map[catalog.VariableKind]string{
	catalog.Switch: "1 for on, or 0 for off", catalog.Presence: "on with any text", catalog.Number: "a number",
	catalog.Timeout: "milliseconds", catalog.Percent: "a percentage", catalog.URL: "a URL",
}

func ofVariable(name string) Entry {
	e := Entry{Kind: Variable, Type: "text", Floor: heldAsItIs + " " + addition(effect.OfVariable(name))}
	if v := catalog.LookupVariable(name); v != nil {
		e.Type, e.Values = cmp.Or(variableTypes[v.Kind], e.Type), v.Values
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
		Members: append(term.Attributes.Names(), term.Blocks.Names()...), Manual: term.Manual,
	}
	if term.Kind != "attribute" {
		e.Example = term.Usage()
	} else if term.In[0] != "profile" {
		e.Name = term.In[0] + "." + term.Name
	}
	return e
}
