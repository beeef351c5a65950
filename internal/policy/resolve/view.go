package resolve

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
)

// Snippets are the scopes that a profile writes snippets for.
var Snippets = []catalog.Scope{catalog.User, catalog.Project}

// Layers returns the managed settings and those of the snippets that are present, as the client stacks them.
func (d Documents) Layers(snippets ...catalog.Scope) client.Stack {
	all := client.Stack{
		{Scope: catalog.User, Settings: d.User}, {Scope: catalog.Project, Settings: d.Project}, {Scope: catalog.Managed, Settings: d.Managed},
	}
	return slices.DeleteFunc(all, func(layer client.Layer) bool {
		return layer.Settings == nil || layer.Scope != catalog.Managed && !slices.Contains(snippets, layer.Scope)
	})
}

// View returns what the client makes of the managed settings and those snippets on a system.
func (d Documents) View(system catalog.System, snippets ...catalog.Scope) *client.View {
	return client.NewView(system, d.Layers(snippets...), d.MCP)
}

// Evaluator returns what decides the profile's calls in the example place: its managed settings and guard, and those snippets.
func (p *Profile) Evaluator(snippets ...catalog.Scope) *permission.Evaluator {
	return p.Fleet.Rules.Evaluator(permission.ExamplePlace, p.View(p.System, snippets...))
}

// SnippetsIf returns Snippets, or none.
func SnippetsIf(wanted bool) []catalog.Scope {
	if wanted {
		return Snippets
	}
	return nil
}
