package adopt

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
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
	both.Fields = a.MapMembers(func(field tree.Field) *tree.Node {
		return common(field.Value, b.Get(field.Name), entry.Child(field.Name), field.Name)
	})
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
	rest.Fields = value.MapMembers(func(field tree.Field) *tree.Node { return without(field.Value, shared.Get(field.Name)) })
	if len(rest.Fields)+len(rest.Items) == 0 {
		return nil
	}
	return rest
}

// LeaveOutInherited sets each file's Inherited to what its profile would have anyway, on every system and in every variant.
// That includes derived values, which depend on what the profile writes, so it compiles drafts. resolved adds a draft to the policy.
func LeaveOutInherited(files []File, options Options, resolved func(hcl []byte) *resolve.Fleet) error {
	options.NoFleet = true
	results := func(draft []File) ([]*tree.Node, error) {
		hcl, names, err := Write(draft, options)
		fleet, all := resolved(hcl), make([]*tree.Node, len(names))
		for i, name := range names {
			all[i] = everywhere(fleet.Profile(name), draft[i].profileScope())
		}
		return all, err
	}
	// The first draft is empty. Many values are derived only for a sandbox, so the next sets sandbox.enabled as the file does.
	for i, file := range files {
		files[i].Inherited = file.Settings
	}
	bare, err := results(files)
	if err != nil {
		return err
	}
	for i, file := range files {
		on := file.Settings.Lookup(catalog.KeySandboxEnabled)
		if !tree.Equal(on, bare[i].Lookup(catalog.KeySandboxEnabled)) {
			files[i].Inherited = file.Settings.Set(catalog.KeySandboxEnabled, nil)
		}
	}
	// Each later draft adds what the last one failed to inherit, until nothing is missing.
	// One round is not enough: a derived "$defaults" disappears once its list has other entries.
	for settled := false; !settled; {
		given, _ := results(files) // the names have passed
		settled = true
		for i, file := range files {
			files[i].Inherited = Common(file.Inherited, given[i])
			settled = settled && tree.Equal(file.Inherited, files[i].Inherited)
		}
	}
	return nil
}

// everywhere returns what all forms of a profile have in one scope, or nil.
func everywhere(p *resolve.Profile, scope catalog.Scope) (shared *tree.Node) {
	if p == nil {
		return nil
	}
	for i, form := range lists.FlatMap(p.Variants(), (*resolve.Profile).Forms) {
		document := form.Layers(resolve.Snippets...).Of(scope)
		if i == 0 {
			shared = document
		}
		shared = Common(shared, document)
	}
	return shared
}
