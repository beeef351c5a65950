package compiler

import (
	"slices"

	"github.com/ccfleet/ccfleet/compiler/internal/adopt"
	"github.com/ccfleet/ccfleet/compiler/internal/check"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/settingsfile"
	"github.com/ccfleet/ccfleet/internal/diag"
)

// ImportOptions adjust the move from existing settings to HCL.
type ImportOptions struct {
	// Name is that of the profile, or of the shared parent if there are several files. By default it comes from the path.
	Name string
	// Isolated declares that the whole client runs inside a boundary.
	Isolated bool
	// Fix mends the mechanical faults, as Fix does.
	Fix bool
	// NoFleet leaves out the fleet block, for a policy that has one already.
	NoFleet bool
}

// Import returns HCL that compiles to the files' settings, and what is wrong with them. Several files become
// a shared parent and a child each. The HCL is nil if a file cannot be read. The error is for a bad scope or name.
func Import(files []SettingsFile, options ImportOptions) ([]byte, []Diagnostic, error) {
	var (
		findings diag.List
		imported []adopt.File
	)
	for _, file := range files {
		stack, faults, err := readStack([]SettingsFile{file})
		if err != nil {
			return nil, nil, err
		}
		if len(stack) == 0 {
			findings = append(findings, faults...)
			continue
		}
		next := adopt.File{Path: file.Path, Layer: stack[0], ExtraKeys: check.Foreign(stack[0])}
		if settingsfile.IsJSON(file.file()) {
			next.Remarks = settingsfile.Remarks(file.file())
		}
		if options.Fix {
			next.Settings = check.Repair(next.Layer, next.ExtraKeys)
			faults = slices.DeleteFunc(faults, func(d Diagnostic) bool {
				return d.Fixable || d.Check == diag.DuplicateKey.Name && !adopt.HasRepeats(next.Settings)
			})
		}
		findings = slices.Concat(findings, faults, importFindings(next, options))
		imported = append(imported, next)
	}
	if len(imported) < len(files) || len(files) == 0 {
		return nil, findings.Merged(), nil
	}
	hcl, err := adopt.Write(imported, adopt.Options{Name: options.Name, Isolated: options.Isolated, NoFleet: options.NoFleet})
	return hcl, findings.Merged(), err
}

// importFindings are those of lint, less the advice, and with a key that passes through only a warning.
func importFindings(file adopt.File, options ImportOptions) diag.List {
	findings := check.Run(check.Stack{
		Layers: client.Stack{file.Layer}, Isolated: options.Isolated, MayBypass: options.Isolated, Existing: true,
	})
	for i, d := range findings {
		if d.Check == check.UnknownKey.Name && slices.Contains(file.ExtraKeys, d.Key) {
			findings[i].Severity = diag.Warning
			findings[i].Detail = "This release's client ignores it. It passes through as long as fleet.extra_keys lists it."
		}
	}
	return slices.DeleteFunc(findings, func(d Diagnostic) bool { return d.Severity == diag.Note })
}
