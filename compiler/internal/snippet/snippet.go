// Package snippet merges a profile's user snippet into a person's settings file, changing as little of its text as it can.
package snippet

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/ccfleet/ccfleet/compiler/internal/check"
	"github.com/ccfleet/ccfleet/compiler/internal/syntax"
	"github.com/ccfleet/ccfleet/internal/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var ownValueKept = diag.Define("own-value-kept", diag.Note)

// Merge returns the person's file with the snippet in it: own.Data itself if nothing is to be added,
// and nil if a finding is an error. Where both set one value, the person's stays unless overwrite is set.
func Merge(snippet, own syntax.File, overwrite bool) ([]byte, diag.List) {
	added, findings := syntax.ReadJSON(snippet, catalog.User)
	// One value of the wrong type would void the person's whole file. A key that the client ignores is harmless.
	for _, fault := range check.Shape(check.Layer{Scope: catalog.User, Settings: added}, nil) {
		if fault.Check != "wrong-type" && fault.Check != "invalid-value" && fault.Severity == diag.Error {
			fault.Severity = diag.Warning
		}
		findings = append(findings, fault)
	}
	if len(bytes.TrimSpace(text.Decode(own.Data))) == 0 {
		if len(added.Members()) == 0 && !findings.Has(diag.Error) {
			return own.Data, findings
		}
		own.Data = []byte("{}\n")
	}
	present, faults := syntax.ReadJSON(own, catalog.User)
	for _, fault := range faults {
		if present != nil && fault.Check != syntax.InvalidJSON.Name {
			fault.Severity = diag.Warning // the client reads past it, and the text stays as it is
		}
		findings = append(findings, fault)
	}
	if findings.Has(diag.Error) {
		return nil, findings
	}

	source := text.Decode(own.Data)
	document, _ := hujson.Parse(source) // it has just been read
	m := merger{overwrite: overwrite, List: findings, step: "  "}
	if members := document.Value.(*hujson.Object).Members; len(members) > 0 {
		m.step = strings.TrimPrefix(marginOf(members[0].Name.BeforeExtra), "\n")
	}
	m.value(&document, present, added, catalog.Root(), "", "\n")
	merged := document.Pack()
	switch {
	case bytes.Equal(merged, source):
		return own.Data, m.List
	case bytes.Contains(own.Data, []byte("\r\n")):
		merged = bytes.ReplaceAll(merged, []byte("\n"), []byte("\r\n"))
	}
	return merged, m.List
}

type merger struct {
	overwrite bool
	step      string // one level of the file's indentation
	diag.List
}

// value merges added into one value of the person's, given both as text and as a tree.
// margin is the line break and indentation of the line where that value starts, or "" in a file of one line.
func (m *merger) value(into *hujson.Value, own, added *tree.Node, entry *catalog.Entry, key, margin string) {
	switch {
	case own.Kind == tree.Object && added.Kind == tree.Object:
		m.object(into.Value.(*hujson.Object), own, added, entry, key, margin)
	case own.Kind == tree.List && added.Kind == tree.List && !entry.Has(catalog.Sequence) && !strings.HasSuffix(key, ".args"):
		m.list(into.Value.(*hujson.Array), tree.Missing(catalog.Root().Merge(nil, added), own), margin)
	case tree.Equal(own, added):
	case m.overwrite && own.Kind != tree.Object && (own.Kind != tree.List || added.Kind == tree.List):
		into.Value = m.literal(added, margin)
	default:
		m.Add(ownValueKept, own.Pos, "%s keeps its value, and not the snippet's", key).Key(key).See(added.Pos, "the snippet's value").
			Detail("A snippet only suggests. With --overwrite it replaces single values; to enforce one, put it in managed settings.")
	}
}

func (m *merger) object(into *hujson.Object, own, added *tree.Node, entry *catalog.Entry, key, margin string) {
	values := make(map[string]*tree.Node, len(own.Fields))
	for _, field := range own.Fields {
		values[field.Name] = field.Value
	}
	last := make(map[string]int, len(into.Members)) // of a repeated key, the client reads the last
	for i, member := range into.Members {
		last[member.Name.Value.(hujson.Literal).String()] = i
	}
	for _, field := range added.Fields {
		if i, found := last[field.Name]; found && values[field.Name] != nil {
			member := &into.Members[i]
			m.value(&member.Value, values[field.Name], field.Value, entry.Child(field.Name), strings.TrimPrefix(key+"."+field.Name, "."), marginOf(member.Name.BeforeExtra))
			continue
		}
		lead, colon := margin+m.step, " "
		if n := len(into.Members); n > 0 {
			lead, colon = leadAfter(into.Members[n-1].Name.BeforeExtra), string(into.Members[n-1].Value.BeforeExtra)
		} else if into.AfterExtra = hujson.Extra(margin); margin == "" {
			lead = ""
		}
		into.Members = append(into.Members, hujson.ObjectMember{
			Name:  hujson.Value{BeforeExtra: hujson.Extra(lead), Value: m.literal(tree.NewString(field.Name, tree.Origin{}), "")},
			Value: hujson.Value{BeforeExtra: hujson.Extra(colon), Value: m.literal(field.Value, marginOf(hujson.Extra(lead)))},
		})
	}
}

func (m *merger) list(into *hujson.Array, missing []*tree.Node, margin string) {
	if len(missing) == 0 {
		return
	}
	first, lead := "", " "
	if n := len(into.Elements); n > 0 {
		first, lead = string(into.Elements[0].BeforeExtra), leadAfter(into.Elements[n-1].BeforeExtra)
	} else if into.AfterExtra = hujson.Extra(margin); margin != "" {
		first, lead = margin+m.step, margin+m.step
	}
	entries := make([]hujson.Value, len(missing))
	for i, item := range missing {
		entries[i] = hujson.Value{BeforeExtra: hujson.Extra(lead), Value: m.literal(item, marginOf(hujson.Extra(lead)))}
	}
	// A "!" rule cancels what comes before it, so it must not follow the person's rules.
	if len(into.Elements) > 0 && slices.ContainsFunc(missing, func(item *tree.Node) bool { return catalog.IsNegation(item.Str()) }) {
		into.Elements[0].BeforeExtra = hujson.Extra(lead)
		into.Elements = append(entries, into.Elements...)
	} else {
		into.Elements = append(into.Elements, entries...)
	}
	into.Elements[0].BeforeExtra = hujson.Extra(first)
}

// literal spells a new value, indented from margin.
func (m *merger) literal(value *tree.Node, margin string) hujson.Literal {
	compact := []byte(value.String())
	var indented bytes.Buffer
	if margin == "" || json.Indent(&indented, compact, margin[1:], m.step) != nil {
		return compact
	}
	return indented.Bytes()
}

// marginOf returns the last line break in white space with what follows it, or "".
func marginOf(space hujson.Extra) string {
	if i := bytes.LastIndexByte(space, '\n'); i >= 0 {
		return string(space[i:])
	}
	return ""
}

// leadAfter returns the white space for an entry that follows one with that white space.
func leadAfter(space hujson.Extra) string {
	if margin := marginOf(space); margin != "" {
		return margin
	}
	return " "
}
