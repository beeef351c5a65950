package adopt

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// sharedSettings returns what every file holds, or nil. Files of different scopes share nothing.
func sharedSettings(files []File) *tree.Node {
	shared := files[0].own()
	for _, file := range files[1:] {
		if file.Scope != files[0].Scope {
			return nil
		}
		shared = Common(shared, file.own())
	}
	return shared
}

// Common returns what two documents both hold and a child could inherit, or nil.
func Common(a, b *tree.Node) *tree.Node { return common(a, b, catalog.Root(), "") }

func common(a, b *tree.Node, entry *catalog.Entry, name string) *tree.Node {
	switch {
	case a == nil || b == nil || a.Kind != b.Kind:
		return nil
	case tree.Equal(a, b):
		return a
	}
	both := &tree.Node{Origin: a.Origin, Kind: a.Kind}
	for _, field := range a.Fields {
		if field.Value = common(field.Value, b.Get(field.Name), entry.Child(field.Name), field.Name); field.Value != nil {
			both.Fields = append(both.Fields, field)
		}
	}
	// A child's entries come after its parent's, so a list whose order matters is shared whole or not at all.
	if !entry.IsSequence(name) && !slices.ContainsFunc(slices.Concat(a.Strings(), b.Strings()), catalog.IsNegation) {
		both.Items = tree.Missing(a, tree.NewList(a.Origin, tree.Missing(a, b)...))
	}
	if len(both.Fields)+len(both.Items) == 0 {
		return nil
	}
	return both
}

// without returns what a child must add to the shared value, or nil.
func without(value, shared *tree.Node) *tree.Node {
	if shared == nil {
		return value
	}
	rest := &tree.Node{Origin: value.Origin, Kind: value.Kind, Items: tree.Missing(value, shared)}
	for _, field := range value.Fields {
		if field.Value = without(field.Value, shared.Get(field.Name)); field.Value != nil {
			rest.Fields = append(rest.Fields, field)
		}
	}
	if len(rest.Fields)+len(rest.Items) == 0 {
		return nil
	}
	return rest
}
