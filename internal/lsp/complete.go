package lsp

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var restOfWord = regexp.MustCompile(`^[\w-]*`)

// complete reads only the text before the cursor, with a letter added so that there is a word to ask about. The editor filters.
func (r request) complete() *protocol.CompletionList {
	list, cursor := &protocol.CompletionList{Items: []protocol.CompletionItem{}}, r.doc.offset(r.Position)
	words := r.doc.outline(string(r.doc.Data[:cursor]) + "x")
	if len(words) == 0 || words[len(words)-1].End() <= cursor {
		return list // in a comment
	}
	w := words[len(words)-1]
	replaced := r.doc.between(w.Start, cursor+len(restOfWord.Find(r.doc.Data[cursor:])))
	offer := func(kind protocol.CompletionItemKind, isString bool, labels ...string) {
		for _, label := range labels {
			w.Text = label
			entry, edit := entryOf(w), &protocol.TextEdit{Range: replaced, NewText: label}
			if isString && !w.Quoted {
				edit.NewText = strconv.Quote(label)
			}
			list.Items = append(list.Items, protocol.CompletionItem{
				Label: label, Kind: kind, TextEdit: edit,
				Detail: protocol.NewOptional(entry.Type), Documentation: protocol.String(entry.Summary),
			})
		}
	}
	switch {
	case w.Defines, w.Quoted && strings.Contains(w.Text, "\n"): // a new name, or a heredoc
	case !w.Quoted && w.Start > 0 && r.doc.Data[w.Start-1] == '"': // a closing quote, which asks for completion as an opening one does
	case w.Role == syntax.Key:
		offer(protocol.CompletionItemKindProperty, !r.doc.isHCL, keysAt(w.Place)...)
	case w.Role == syntax.Reference:
		offer(protocol.CompletionItemKindVariable, false, r.defined(w.Names)...)
	default:
		choices, types := valuesAt(w.Place)
		offer(protocol.CompletionItemKindEnumMember, true, slices.Concat(choices, r.defined(w.Names))...)
		if !w.Quoted && w.Role == syntax.Value && slices.ContainsFunc(types, func(t catalog.Type) bool { return t.Kind == tree.Bool }) {
			offer(protocol.CompletionItemKindKeyword, false, "true", "false")
		} else if !w.Quoted && w.Role == syntax.Value && r.doc.isHCL && len(list.Items) == 0 {
			offer(protocol.CompletionItemKindFunction, false, append(syntax.Language().Functions.Names(), "local", "file")...)
		}
	}
	return list
}

// defined returns the names of a kind that the reference or the policy has, sorted.
func (r request) defined(kind syntax.Referent) (names []string) {
	var own map[name]bool
	if slices.Contains(definable, kind) {
		own = namesIn(r.documents(r.unit), true)
	}
	for _, n := range slices.AppendSeq(slices.Collect(maps.Keys(own)), maps.Keys(entries())) {
		if n.kind == kind && !strings.ContainsAny(n.text, "[*") {
			names = append(names, n.text)
		}
	}
	return lists.SortedSet(names)
}

// settingAt returns the catalog's entry for the value at a place, if that is part of the client's settings or of its MCP servers.
func settingAt(p syntax.Place) (entry *catalog.Entry) {
	switch {
	case p.Term == nil:
	case p.Term.Refers == syntax.ToServers:
		entry = catalog.ServerRoot()
	case slices.Contains(catalog.StrongestFirst, catalog.Scope(p.Term.Refers)):
		entry = catalog.Root()
	}
	for _, key := range p.Keys {
		entry = entry.Child(key)
	}
	return entry
}

// keysAt returns the blocks, attributes or keys that may stand at a place. It leaves out the settings that the client ignores there.
func keysAt(p syntax.Place) (keys []string) {
	entry := settingAt(p)
	switch {
	case p.Term == nil:
		return nil
	case p.Term.Kind != "attribute":
		return slices.Concat(p.Term.Attributes, p.Term.Blocks).Names()
	case entry == catalog.Lookup(catalog.KeyEnv):
		return catalog.VariableNames()
	case entry.Child("*") != nil:
		return entry.Choices()
	case len(p.Keys) == 0:
		keys = slices.Clone(p.Term.Values)
	}
	for _, key := range entry.ChildNames() {
		if entry.Child(key).ReadIn(catalog.Scope(p.Term.Refers)) {
			keys = append(keys, key)
		}
	}
	return keys
}

// valuesAt returns the fixed strings that may stand at a place, and the types of its value.
func valuesAt(p syntax.Place) ([]string, []catalog.Type) {
	switch entry := settingAt(p); {
	case len(p.Keys) == 2 && p.Keys[0] == catalog.KeyEnv && catalog.LookupVariable(p.Keys[1]) != nil:
		return catalog.LookupVariable(p.Keys[1]).Values, nil
	case entry != nil && entry.Child("*") == nil:
		return entry.Choices(), entry.Types
	case p.Term != nil && len(p.Keys) == 0 && p.Term.Type != "object":
		return p.Term.Values, p.Term.Types
	}
	return nil, nil
}
