// Package check runs the named checks on finished settings. compile and lint share it.
package check

import (
	"github.com/ccfleet/ccfleet/internal/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/permission"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Stack is the documents that one client reads together.
type Stack struct {
	// Layers are in the order in which the client merges them, weakest first.
	Layers catalog.Stack
	// MCP holds the servers of managed-mcp.json by name, or is nil.
	MCP *tree.Node
	// Isolated is set if the whole client runs inside a boundary; MayBypass, if it may then skip permissions.
	Isolated, MayBypass bool
	// ExtraKeys are dotted keys that the catalog does not know, to be passed through.
	ExtraKeys []string
	// Rules, if set, spares stacks that share entries the parsing of them.
	Rules *permission.Cache
}

// run is one stack being checked.
type run struct {
	Stack
	joined *tree.Node
	diag.List
}

// Run returns every finding for a stack.
func Run(stack Stack) diag.List {
	r := &run{Stack: stack}
	for _, layer := range stack.Layers {
		r.List = append(r.List, Shape(layer, stack.ExtraKeys)...)
		if r.joined == nil {
			r.joined = layer.Settings
		} else {
			r.joined = catalog.Root().Merge(r.joined, layer.Settings)
		}
	}
	for _, check := range []func(*run){checkDefaults, checkBypass, checkRules, checkMCP, checkGuard} {
		check(r)
	}
	return r.List
}
