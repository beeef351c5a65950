package compiler

import (
	"fmt"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/internal/syntax"
	"github.com/ccfleet/ccfleet/internal/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
)

// SettingsFile is one of the client's own settings files.
type SettingsFile struct {
	Source
	// Scope is "managed", "user", "project" or "local".
	// Of several managed files in a stack, the later ones are drop-ins.
	Scope string
}

// readStack parses the files that one client reads together, and returns a layer for each that
// parses, in the order in which the client merges them. The error is for an unknown scope.
func readStack(files []SettingsFile) ([]catalog.Layer, diag.List, error) {
	var (
		stack    []catalog.Layer
		findings diag.List
	)
	for _, file := range files {
		scope := catalog.Scope(file.Scope)
		if !slices.Contains(catalog.StrongestFirst, scope) {
			return nil, nil, fmt.Errorf("%s: the scope %q is not managed, user, project or local", file.Path, file.Scope)
		}
		settings, faults := syntax.ReadSettings(file.Source, scope)
		if findings = append(findings, faults...); settings != nil {
			stack = append(stack, catalog.Layer{Scope: scope, Settings: settings})
		}
	}
	slices.SortStableFunc(stack, func(a, b catalog.Layer) int {
		return slices.Index(catalog.StrongestFirst, b.Scope) - slices.Index(catalog.StrongestFirst, a.Scope)
	})
	return stack, findings, nil
}
