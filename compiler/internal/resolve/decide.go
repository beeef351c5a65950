package resolve

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Snippets are the scopes that a profile writes snippets for.
var Snippets = []client.Scope{client.User, client.Project}

// Layers returns the managed settings and those of the snippets that are present, as the client stacks them.
func (d Documents) Layers(snippets ...client.Scope) client.Stack {
	all := client.Stack{{Scope: client.User, Settings: d.User}, {Scope: client.Project, Settings: d.Project}, {Scope: client.Managed, Settings: d.Managed}}
	return slices.DeleteFunc(all, func(layer client.Layer) bool {
		return layer.Settings == nil || layer.Scope != client.Managed && !slices.Contains(snippets, layer.Scope)
	})
}

// Policy returns what decides the profile's calls in the example place: its managed settings and guard, and those snippets.
func (p *Profile) Policy(snippets ...client.Scope) *permission.Policy {
	policy := p.rules.New(permission.ExamplePlace, p.Layers(snippets...)...)
	policy.Servers = p.MCP
	return policy
}

// SnippetsIf returns Snippets, or none.
func SnippetsIf(wanted bool) []client.Scope {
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
