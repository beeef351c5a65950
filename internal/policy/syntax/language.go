package syntax

import (
	_ "embed"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tsv"
)

//go:embed language.tsv
var languageTable string

// Term is a block, an attribute or a function of the language: a line of language.tsv.
type Term struct {
	Name string
	// Kind is "block", "attribute" or "function".
	Kind string
	// In are the blocks that may hold it. "top" is a file's top level, and "file.on" the on block of a file block.
	In []string
	// Type is an attribute's type as the catalog spells it, and a function's signature.
	// For a block it stands for the labels: none, one such as "NAME", or several such as "SYSTEM...".
	Type  string
	Types []catalog.Type
	// Values are the fixed words that its strings, its labels or its object's keys may be, beside those that Refers admits.
	Values []string
	Refers Referent
	// InFloor marks part of a floor: a local or a file from elsewhere would let other people edit it.
	// Repeats marks a nested block that may stand twice with one label.
	Required, InFloor, Repeats bool
	Default, Summary           string
	// Form is a regular expression that each of an isolation attribute's strings must match, and Advice says what to write.
	Form, Advice string
	// Manual is the page that says more, from the top of the repository.
	Manual string
	// Attributes and Blocks are what a block may hold.
	Attributes, Blocks Terms
}

// Usage returns how a block or a function is written.
func (t *Term) Usage() string {
	if t.Kind == "function" {
		return t.Type
	} else if t.Type == "" {
		return t.Name + " { }"
	}
	return t.Name + ` "` + strings.TrimSuffix(t.Type, "...") + `" { }`
}

// Referent says what a term's strings or labels name, or which document its object is.
type Referent string

// The words of the "refers" column. "managed", "user" and "project" are there too, for settings of that catalog.Scope.
const (
	ToProfile   Referent = "profile"
	ToFragment  Referent = "fragment"
	ToFile      Referent = "file"       // a file block
	ToPath      Referent = "path"       // relative to the .hcl file
	ToGuardRule Referent = "guard-rule" // built in, or a rule block
	ToCheck     Referent = "check"
	ToKey       Referent = "key"     // a dotted settings key
	ToCall      Referent = "call"    // a tool call
	ToServers   Referent = "servers" // MCP servers by name
	ToLocal     Referent = "local"   // not in the table: it is what local.NAME names
)

// Terms is a list in the table's order. It is shared, so callers must not change it.
type Terms []*Term

// Get returns the first term of that name, or nil.
func (terms Terms) Get(name string) *Term {
	return lists.Find(terms, func(t *Term) bool { return t.Name == name })
}

// Names returns the terms' names.
func (terms Terms) Names() []string { return lists.Map(terms, func(t *Term) string { return t.Name }) }

// Grammar is the table of the language, arranged for look-up.
type Grammar struct {
	// Blocks has each block under the name that Term.In knows it by. Blocks["top"] leads to all the others.
	Blocks         map[string]*Term
	Functions, All Terms
}

// Language returns the table that the parser, the editor and the manual all follow. A block's line comes before its members'.
var Language = sync.OnceValue(func() *Grammar {
	g := &Grammar{Blocks: map[string]*Term{"top": {}}}
	for _, cell := range tsv.BelowHeader(languageTable) {
		t := &Term{
			Name: cell[0][strings.Index(cell[0], ".")+1:], Kind: cell[1], In: strings.Fields(cell[2]),
			Type: cell[3], Types: catalog.ParseTypes(cell[3]), Values: strings.Fields(cell[4]), Refers: Referent(cell[5]),
			Required: strings.Contains(cell[6], "required"), InFloor: strings.Contains(cell[6], "floor"),
			Repeats: strings.Contains(cell[6], "repeats"), Default: cell[7], Summary: cell[8],
			Form: cell[9], Advice: cell[10], Manual: cell[11],
		}
		g.All = append(g.All, t)
		switch t.Kind {
		case "function":
			g.Functions = append(g.Functions, t)
		case "attribute":
			for _, name := range t.In {
				g.Blocks[name].Attributes = append(g.Blocks[name].Attributes, t)
			}
		default:
			g.Blocks[cell[0]] = t
			for _, name := range t.In {
				g.Blocks[name].Blocks = append(g.Blocks[name].Blocks, t)
			}
		}
	}
	return g
})
