package compiler

import (
	"fmt"
	"path"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/settingsfile"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/check"
	"github.com/ccfleet/ccfleet/internal/tree"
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
func readStack(files []SettingsFile) (client.Stack, diag.List, error) {
	var (
		stack    client.Stack
		findings diag.List
	)
	for _, file := range files {
		scope := catalog.Scope(file.Scope)
		if !slices.Contains(catalog.StrongestFirst, scope) {
			return nil, nil, fmt.Errorf("%s: the scope %q is not managed, user, project or local", file.Path, file.Scope)
		}
		settings, faults := settingsfile.Read(file.Source, scope)
		if findings = append(findings, faults...); settings != nil {
			stack = append(stack, client.Layer{Scope: scope, Settings: settings})
		}
	}
	return stack.Sorted(), findings, nil
}

// LintOptions adjust the checks on existing settings.
type LintOptions struct {
	// Isolated declares that the whole client runs inside a boundary, and so may bypass permissions.
	Isolated bool
	// ExtraKeys are dotted keys that this release does not know and should accept.
	ExtraKeys []string
}

// Lint checks the files that one client reads together, among which may be a managed-mcp.json.
// Findings with one cause in one file are one finding, and the others are among its Related. The error is for an unknown scope.
func Lint(files []SettingsFile, options LintOptions) ([]result.Diagnostic, error) {
	stack := check.Stack{Isolated: options.Isolated, MayBypass: options.Isolated, Existing: true, ExtraKeys: options.ExtraKeys}
	var findings, faults diag.List
	files = slices.DeleteFunc(slices.Clone(files), func(file SettingsFile) bool {
		found := settingsfile.OfDesktop(file.Source)
		faults = append(faults, found...)
		return found != nil
	})
	if i := slices.IndexFunc(files, isServerList); i >= 0 {
		document, found := settingsfile.ReadJSON(files[i].Source, catalog.Managed)
		stack.MCP, faults = document.Get(catalog.ServersKey), append(faults, found...)
	}
	var err error
	if stack.Layers, findings, err = readStack(slices.DeleteFunc(files, isServerList)); err != nil {
		return nil, err
	}
	for _, finding := range findings {
		if finding.Check == settingsfile.InvalidJSON.Name {
			stack.Unparsed = append(stack.Unparsed, finding.File)
		}
	}
	for _, layer := range stack.Layers {
		unparsed := slices.Contains(stack.Unparsed, layer.Settings.File)
		faults = append(faults, check.Revived(layer, unparsed, options.ExtraKeys)...)
	}
	return check.Grouped(slices.Concat(findings, faults, check.Run(stack)).Merged()), nil
}

func isServerList(file SettingsFile) bool { return path.Base(file.Path) == catalog.ServersFile }

// Fix returns a JSON settings file with its mechanical faults mended and its layout kept, or its Data
// as it is if there are none. A repair only ever makes a restriction work. Where the client ignored the whole file,
// its allow rules start to work too, which Lint reports beforehand as repair-revives-grants.
func Fix(file SettingsFile, options LintOptions) []byte {
	stack, faults, _ := readStack([]SettingsFile{file}) // an unknown scope leaves the stack empty
	// Writing such a file back would replace the bytes that could not be read.
	undecodable := slices.ContainsFunc(faults, func(d result.Diagnostic) bool { return d.Check == settingsfile.InvalidEncoding.Name })
	if len(stack) == 0 || undecodable || isServerList(file) || !settingsfile.IsJSON(file.Source) ||
		settingsfile.OfDesktop(file.Source) != nil {
		return file.Data
	}
	mended, _ := check.Repair(stack[0], options.ExtraKeys)
	if tree.Equal(mended, stack[0].Settings) && !slices.ContainsFunc(faults, func(d result.Diagnostic) bool { return d.Fixable }) {
		return file.Data
	}
	return settingsfile.RewriteJSON(file.Source, mended)
}
