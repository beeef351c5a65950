package catalog

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/tree"
)

// rule is one line of data/shapes.tsv, for one of its keys. The table says what types alone do not: which fields
// go together, which values the client refuses, and what it throws away when it does.
//
// Keys are dotted, and braces list several. "mcp" stands for the servers of managed-mcp.json, and "helper" for
// one system's entry of policyHelpers. A final "[]" limits a rule on reading to the entries of a list or map.
// Of the rules on reading that have one name and apply, the last decides.
type rule struct {
	name, argument string
	// when lists conditions that must all hold: "managed" or "own" for the file, "slight" for a fault that is not grave,
	// and "field", "!field" or "field=a|b" for the object that the rule is about, or that holds the value.
	when []string
	// futile is set if the client keeps a value that breaks the rule, though it can have no effect.
	futile bool
	// says is the remedy for a value that breaks the rule, or for drops the consequence.
	says      string
	ofEntries bool
	list      []string // the argument, split at commas
	pattern   func() *regexp.Regexp
}

// The rules on an object. Their argument lists fields.
const (
	ruleNeeds    = "needs"    // it has each; "a|b" is either
	ruleTakes    = "takes"    // any other field is ignored
	ruleRefuses  = "refuses"  // it has none
	ruleOneOf    = "one-of"   // it has exactly one
	ruleClosed   = "closed"   // an unknown field is a fault, and not merely ignored
	ruleDistinct = "distinct" // its values differ
	ruleNamed    = "named"    // the field, if present, repeats the object's own name
)

// The rules on a number, a text or a name.
const (
	ruleNumber      = "number" // in one of the ranges, such as ">0..1" or "0|60000.."
	ruleWhole       = "whole"  // the same, with no fraction
	ruleFilled      = "filled" // not an empty list or, unless the argument is "list", an empty text
	ruleMatches     = "matches"
	ruleAvoids      = "avoids"
	ruleRegexp      = "regexp" // the text is itself a regular expression
	ruleNameMatches = "name-matches"
)

// The rules on how a key is read, and on what a fault costs. With none, a fault costs a managed file
// the top-level key, and any other file everything.
const (
	ruleLike       = "like"       // the key has the children and rules of that other one
	ruleSettings   = "settings"   // the value is a whole managed document
	ruleYields     = "yields"     // the key is another name for that one, and is ignored beside it
	ruleReads      = "reads"      // the client takes another form too; see readAs
	ruleDrops      = "drops"      // a fault at or below costs only this; the argument is JSON that takes its place, or "?" if that varies
	ruleLock       = "lock"       // null is absent, and in a managed file a fault gives this JSON
	ruleBlock      = "block"      // a fault costs one field or list entry; if it is no object, the locks below close, but for those listed
	ruleWithholds  = "withholds"  // dropping this also costs these keys beside it
	ruleUnchecked  = "unchecked"  // the client's reader keeps any value
	ruleGuards     = "guards"     // under one of these names, a fault at or below the key is grave
	ruleGrave      = "grave"      // an unlisted value is a grave fault
	ruleUnsearched = "unsearched" // the client does not look below for stray hooks
)

// ServersName stands for the servers of managed-mcp.json in shapes.tsv and in faults.
const ServersName = "mcp"

// attachRules gives the entries below the two roots their rules.
func attachRules(settings, servers *Entry) {
	others := map[string]*Entry{ServersName: servers, "helper": arrange(readKeys("helper-keys.tsv"))}
	find := func(key string) *Entry {
		entry := settings
		for name := range strings.SplitSeq(key, ".") {
			entry = cmp.Or(entry.children[name], others[name])
		}
		return entry
	}
	var alike [][2]*Entry
	for _, cell := range readTable("shapes.tsv") {
		row := rule{name: cell[2], argument: cell[3], when: split(cell[1], ","), futile: cell[4] == "futile", says: cell[5]}
		row.list, row.pattern = split(row.argument, ","), sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(cell[3]) })
		forEntries := row
		forEntries.ofEntries = true
		for _, key := range expandBraces(cell[0]) {
			key, ofEntries := strings.CutSuffix(key, "[]")
			switch entry := find(key); {
			case row.name == ruleLike:
				entry.children, alike = find(row.argument).children, append(alike, [2]*Entry{entry, find(row.argument)})
			case ofEntries:
				entry.rules = append(entry.rules, &forEntries)
			default:
				entry.rules = append(entry.rules, &row)
			}
		}
	}
	for _, pair := range alike {
		pair[0].rules = slices.Concat(pair[1].rules, pair[0].rules)
	}
}

// expandBraces turns "a.{b,c}" into "a.b" and "a.c". Braces do not nest.
func expandBraces(keys string) []string {
	before, rest, found := strings.Cut(keys, "{")
	if !found {
		return []string{keys}
	}
	inside, after, _ := strings.Cut(rest, "}")
	var expanded []string
	for _, tail := range expandBraces(after) {
		for choice := range strings.SplitSeq(inside, ",") {
			expanded = append(expanded, before+choice+tail)
		}
	}
	return expanded
}

// situation is what the conditions of a rule ask about.
type situation struct {
	managed, grave bool
	object         *tree.Node
}

func (r *rule) applies(s situation) bool {
	return !slices.ContainsFunc(r.when, func(condition string) bool { return !s.meets(condition) })
}

func (s situation) meets(condition string) bool {
	switch field, values, compares := strings.Cut(condition, "="); {
	case condition == "managed", condition == "own":
		return s.managed == (condition == "managed")
	case condition == "slight":
		return !s.grave
	case compares:
		return slices.Contains(strings.Split(values, "|"), s.object.Lookup(field).Str())
	default:
		field, negated := strings.CutPrefix(field, "!")
		return (s.object.Get(field) == nil) == negated
	}
}

// rule returns the last rule of that name that applies to the key itself or to its entries, or nil.
func (e *Entry) rule(name string, ofEntries bool, s situation) *rule {
	if e == nil {
		return nil
	}
	for _, r := range slices.Backward(e.rules) {
		if r.name == name && r.ofEntries == ofEntries && r.applies(s) {
			return r
		}
	}
	return nil
}
