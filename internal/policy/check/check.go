// Package check runs the named checks on finished settings. compile and lint share it.
package check

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Stack is the documents that one client reads together.
type Stack struct {
	Layers client.Stack
	// MCP holds the servers of managed-mcp.json by name, or is nil.
	MCP *tree.Node
	// Systems are those that the documents are for. Without any they are for Linux and macOS.
	Systems []catalog.System
	// Shipped are the files that come with them.
	Shipped []Shipped
	// Isolated is set if the whole client runs inside a boundary; MayBypass, if it may then skip permissions.
	Isolated, MayBypass bool
	// Existing is set for settings files that people wrote, and not for a profile. They get more advice, and may hold comment keys.
	Existing bool
	// Unparsed are the paths of those layers that the client rejects for their syntax, though ccfleet could read them.
	Unparsed []string
	// ExtraKeys are dotted keys that the catalog does not know, to be passed through.
	ExtraKeys []string
	// Rules, if set, is shared by stacks that share entries, so that each rule is parsed and checked once.
	Rules *permission.Cache
}

// run is one stack being checked.
type run struct {
	Stack
	diag.List
	view      *client.View
	evaluator *permission.Evaluator
	losses    diag.List // the findings for which the client discards a file or a part of one
	repairs   *repairs  // nil unless they are wanted
	foreign   []string  // the unknown keys that resemble no known one
}

var (
	// layerChecks look at each document as it is written.
	layerChecks = []func(*run, client.Layer){
		checkDefaults, checkBypass, checkRules, checkPasted, checkHooks, checkVariables, checkPlugins, checkSecrets,
	}
	// stackChecks then look at what the documents do together. A few keep quiet where an earlier finding has the cause.
	stackChecks = []func(*run){
		checkOpenShells, checkSeal, checkShadows, checkSandbox, checkDirectories, checkTelemetry, checkServersOfRules, checkModels,
		checkShipped, checkGuard, checkStack, checkMCP, checkVersions, advise,
	}
)

// Run returns every finding for a stack.
func Run(stack Stack) diag.List {
	if stack.Existing && len(stack.Layers) > 1 {
		return runWithVoidFilesApart(stack)
	}
	return (&run{Stack: stack}).all().List
}

// Foreign returns the unknown keys that look like neither a typo nor a misplaced key, comment keys included.
func Foreign(layer client.Layer) []string {
	r := &run{Stack: Stack{Existing: true}}
	r.shape(layer)
	return r.foreign
}

func (r *run) all() *run {
	if r.Rules == nil {
		r.Rules = &permission.Cache{}
	}
	loaded := slices.Clone(r.Layers)
	for i, layer := range r.Layers {
		// A file that the client rejects whole is kept as written, so that its other faults are found in the same run.
		if kept := r.shape(layer); kept != nil && r.Existing {
			loaded[i].Settings = kept
		}
	}
	r.view = client.NewView(catalog.AnySystem, loaded, r.MCP)
	r.evaluator = r.Rules.Evaluator(permission.ExamplePlace, r.view)
	for _, layer := range r.Layers {
		for _, check := range layerChecks {
			check(r, layer)
		}
	}
	for _, check := range stackChecks {
		check(r)
	}
	return r
}
