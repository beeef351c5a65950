package adopt

import (
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// LeaveOutInherited sets each file's Inherited to what its profile would have anyway, on every system and in every variant.
// That takes in derived values, which depend on what a profile writes, so it tries drafts: resolved adds one to the policy.
func LeaveOutInherited(files []File, options Options, resolved func(hcl []byte) *resolve.Fleet) error {
	options.NoFleet = true
	results := func(draft []File) ([]*tree.Node, error) {
		hcl, names, err := Write(draft, options)
		fleet, all := resolved(hcl), make([]*tree.Node, len(names))
		for i, name := range names {
			all[i] = everywhere(fleet.Profile(name), draft[i].Scope)
		}
		return all, err
	}
	// The first draft writes nothing. Many values are derived only for a sandbox, so the next switches that as the file does.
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
	// Each draft then writes what the last one lacked, until none is lacking: "$defaults" goes once its list has other entries.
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
	if scope == catalog.Local {
		scope = catalog.Project
	}
	var documents []*tree.Node
	for _, variant := range p.Variants() {
		for _, form := range variant.Forms() {
			documents = append(documents, form.Layers(resolve.Snippets...).Of(scope))
		}
	}
	for i, document := range documents {
		if i == 0 {
			shared = document
		}
		shared = Common(shared, document)
	}
	return shared
}
