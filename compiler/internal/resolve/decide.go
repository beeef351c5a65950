package resolve

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/catalog"
	"github.com/ccfleet/ccfleet/internal/permission"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Snippets are the scopes that a profile writes snippets for.
var Snippets = []catalog.Scope{catalog.User, catalog.Project}

// Layers returns the managed settings and those of the snippets that are present, as the client stacks them.
func (d Documents) Layers(snippets ...catalog.Scope) catalog.Stack {
	all := catalog.Stack{{Scope: catalog.User, Settings: d.User}, {Scope: catalog.Project, Settings: d.Project}, {Scope: catalog.Managed, Settings: d.Managed}}
	return slices.DeleteFunc(all, func(layer catalog.Layer) bool {
		return layer.Settings == nil || layer.Scope != catalog.Managed && !slices.Contains(snippets, layer.Scope)
	})
}

// Policy returns what decides the profile's calls in the example place: its managed settings and guard, and those snippets.
func (p *Profile) Policy(snippets ...catalog.Scope) *permission.Policy {
	policy := p.rules.New(permission.ExamplePlace, p.Layers(snippets...)...)
	policy.Servers = p.MCP
	return policy
}

// SnippetsIf returns Snippets, or none.
func SnippetsIf(wanted bool) []catalog.Scope {
	if wanted {
		return Snippets
	}
	return nil
}

// AutoLock returns the value that switches auto mode off in one document, or nil.
func AutoLock(settings *tree.Node) *tree.Node {
	for _, lock := range []*tree.Node{settings.Get("permissions", "disableAutoMode"), settings.Get("disableAutoMode")} {
		if lock.Str() == "disable" {
			return lock
		}
	}
	return nil
}
