package adopt

import (
	"bytes"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/settingsfile"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/check"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var ownValueKept = diag.Define("own-value-kept", diag.Note)

// MergeSnippet returns the person's file with the snippet in it and as little else changed as can be:
// own.Data itself if nothing is to be added, and nil if a finding is an error.
// Where both set one value, the person's stays unless overwrite is set.
func MergeSnippet(snippet, own text.File, overwrite bool) ([]byte, diag.List) {
	m := merger{overwrite: overwrite}
	if snippet.Path == own.Path {
		snippet.Path += " (snippet)" // RewriteJSON tells old values from new by their positions
	}
	added, present := m.readSnippet(snippet), m.readOwn(own)
	if m.Has(diag.Error) {
		return nil, m.List
	}
	merged := m.value(present, added, catalog.Root(), "")
	var data []byte
	switch {
	case tree.Equal(merged, present):
		return own.Data, m.List
	case len(present.Fields) == 0:
		data = merged.JSON()
	default:
		data = settingsfile.RewriteJSON(own, merged)
	}
	if len(text.Decode(data)) > text.MaxFileSize {
		m.Add(diag.OverLimit, tree.Pos{File: own.Path}, "with the snippet, the file would be larger than %d MiB", text.MaxFileSize>>20).
			Detail("Shorten the longest lists in one or the other.")
		return nil, m.List
	}
	return data, m.List
}

type merger struct {
	overwrite bool
	diag.List
}

// readSnippet refuses what would void the person's whole file. A key that the client ignores is harmless.
func (m *merger) readSnippet(file text.File) *tree.Node {
	settings, faults := settingsfile.ReadJSON(file, catalog.User)
	m.List = append(m.List, faults...)
	m.addShape(settings, diag.Error)
	if settings == nil {
		return tree.NewObject(tree.Origin{})
	}
	return catalog.Root().Merge(nil, settings) // folds repeated entries
}

// readOwn refuses only what does not parse: the file is the person's, whatever else is wrong with it.
func (m *merger) readOwn(file text.File) *tree.Node {
	if len(bytes.TrimSpace(text.Decode(file.Data))) == 0 {
		return tree.NewObject(tree.Origin{})
	}
	settings, faults := settingsfile.ReadJSON(file, catalog.User)
	for _, fault := range faults {
		if settings != nil && fault.Check != settingsfile.InvalidJSON.Name && fault.Severity == diag.Error {
			fault.Severity = diag.Warning // the client reads past it, and the text stays as it is
		}
		m.List = append(m.List, fault)
	}
	m.addShape(settings, diag.Warning)
	return settings
}

// addShape reports the values that make the client ignore a whole user file, with that severity.
// If the severity is Error, as for a snippet, it also reports the other faults as warnings.
func (m *merger) addShape(settings *tree.Node, voiding result.Severity) {
	for _, fault := range check.Shape(client.Layer{Scope: catalog.User, Settings: settings}, nil) {
		switch {
		case check.IsBadValue(fault):
			fault.Severity = voiding
		case voiding == diag.Error:
			fault.Severity = diag.Warning
		default:
			continue
		}
		m.List = append(m.List, fault)
	}
}

// value merges added into one value of the person's.
func (m *merger) value(own, added *tree.Node, entry *catalog.Entry, key string) *tree.Node {
	merged := *own
	switch {
	case own.Kind == tree.Object && added.Kind == tree.Object:
		merged.Fields = m.fields(own, added, entry, key)
	case own.Kind == tree.List && added.Kind == tree.List && !entry.IsSequence(tree.LastName(key)):
		missing := tree.Missing(added, own)
		merged.Items = slices.Concat(own.Items, missing)
		// A "!" rule cancels what comes before it, so it must not follow the person's rules.
		if slices.ContainsFunc(missing, func(item *tree.Node) bool { return catalog.IsNegation(item.Str()) }) {
			merged.Items = slices.Concat(missing, own.Items)
		}
	case tree.Equal(own, added): // nothing to add
	case m.overwrite && own.Kind != tree.Object && (own.Kind != tree.List || added.Kind == tree.List):
		merged = *added
		merged.Overrode = own.Overrode // the earlier values of a repeated key stay in the file
	default:
		m.Add(ownValueKept, own.Pos, "%s keeps its value, and not the snippet's", key).Key(key).See(added.Pos, "the snippet's value").
			Detail("A snippet only suggests. With --overwrite it replaces single values; to enforce one, put it in managed settings.")
	}
	return &merged
}

func (m *merger) fields(own, added *tree.Node, entry *catalog.Entry, key string) []tree.Field {
	fields, index := slices.Clone(own.Fields), make(map[string]int, len(own.Fields))
	for i, field := range fields {
		index[field.Name] = i
	}
	for _, field := range added.Fields {
		if i, found := index[field.Name]; found {
			fields[i].Value = m.value(fields[i].Value, field.Value, entry.Child(field.Name), tree.JoinKey(key, field.Name))
		} else {
			fields = append(fields, field)
		}
	}
	return fields
}
