package compiler

import (
	"fmt"
	"slices"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/settingsfile"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/adopt"
	"github.com/ccfleet/ccfleet/internal/text"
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
func readStack(files []SettingsFile) ([]client.Layer, diag.List, error) {
	var (
		stack    []client.Layer
		findings diag.List
	)
	for _, file := range files {
		scope := catalog.Scope(file.Scope)
		if !slices.Contains(catalog.StrongestFirst, scope) {
			return nil, nil, fmt.Errorf("%s: the scope %q is not managed, user, project or local", file.Path, file.Scope)
		}
		settings, faults := settingsfile.Read(file.file(), scope)
		if findings = append(findings, faults...); settings != nil {
			stack = append(stack, client.Layer{Scope: scope, Settings: settings})
		}
	}
	slices.SortStableFunc(stack, func(a, b client.Layer) int {
		return slices.Index(catalog.StrongestFirst, b.Scope) - slices.Index(catalog.StrongestFirst, a.Scope)
	})
	return stack, findings, nil
}

// MergeUser returns a person's settings file with a snippet merged into it, keeping its keys, its
// rules and their order. Where both set one value the person's stays, unless overwrite is set.
// The result is own.Data if nothing is to be added, and must not be used if a finding is an error.
func MergeUser(added, own Source, overwrite bool) ([]byte, []Diagnostic) {
	merged, findings := adopt.MergeSnippet(text.File(added), text.File(own), overwrite)
	return merged, findings.Merged()
}
