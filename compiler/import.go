package compiler

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/settingsfile"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/adopt"
	"github.com/ccfleet/ccfleet/internal/policy/check"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/text"
)

// ImportOptions adjust the move from existing settings to HCL.
type ImportOptions struct {
	// Name is that of the profile, or of the shared parent if there are several files. By default it comes from the path.
	Name string
	// Isolated declares that the whole client runs inside a boundary.
	Isolated bool
	// Fix mends the mechanical faults, as Fix does, and gives a note for each.
	Fix bool
	// NoFleet leaves out the fleet block, for a policy that has one already.
	NoFleet bool
}

// Import returns HCL that compiles to the files' settings, and what is wrong with them. A managed-settings.json, its drop-ins
// and its managed-mcp.json become one profile. Several profiles get a shared parent.
// The HCL is nil if a file cannot be read. The error is for a bad scope or name.
func Import(files []SettingsFile, options ImportOptions) ([]byte, []result.Diagnostic, error) {
	read, findings, err := readForImport(files, options)
	machines := adopt.Machines(read)
	for _, machine := range machines {
		findings = append(findings, importFindings(machine, options)...)
	}
	if err != nil || len(read) < len(files) || len(files) == 0 {
		return nil, findings.Merged(), err
	}
	hcl, _, err := adopt.Write(lists.Map(machines, adopt.Join), options.adopt())
	syntax.WithinLimits(ImportedPath, hcl, &findings)
	return hcl, findings.Merged(), err
}

func (o ImportOptions) adopt() adopt.Options {
	return adopt.Options{Name: o.Name, Isolated: o.Isolated, NoFleet: o.NoFleet}
}

// readForImport returns the files that parse, and the faults of their text.
func readForImport(files []SettingsFile, options ImportOptions) (imported []adopt.File, findings diag.List, err error) {
	for _, file := range files {
		stack, faults, err := readStack([]SettingsFile{file})
		if err != nil {
			return nil, nil, err
		}
		if len(stack) == 0 {
			findings = append(findings, faults...)
			continue
		}
		next := adopt.File{Path: file.Path, Layer: stack[0]}
		faults = append(faults, next.TakeServers()...)
		next.ExtraKeys = check.Foreign(next.Layer)
		if settingsfile.IsJSON(file.Source) {
			next.Remarks = settingsfile.Remarks(file.Source)
		}
		if options.Fix {
			faults = repair(&next, faults)
		}
		findings, imported = append(findings, faults...), append(imported, next)
	}
	return imported, findings, nil
}

// repair mends a file's mechanical faults. It returns the faults of its text that are left, and a note for each repair.
func repair(file *adopt.File, faults diag.List) diag.List {
	if file.Settings != nil {
		var mended diag.List
		file.Settings, mended = check.Repair(file.Layer, file.ExtraKeys)
		faults = append(faults, mended...)
	}
	for i, d := range faults {
		if d.Fixable || d.Check == diag.DuplicateKey.Name && !adopt.HasRepeats(cmp.Or(file.Settings, file.Servers)) {
			d.Severity, d.Summary, d.Detail, d.Related, d.Fixable = diag.Note, "mended: "+d.Summary, "", nil, false
			faults[i] = d
		}
	}
	return faults
}

// importFindings returns lint's findings without the notes. An unknown key that import passes through is only a warning.
func importFindings(machine []adopt.File, options ImportOptions) diag.List {
	stack := check.Stack{Isolated: options.Isolated, MayBypass: options.Isolated, Existing: true}
	var extraKeys []string
	for _, file := range machine {
		if extraKeys = append(extraKeys, file.ExtraKeys...); file.Servers != nil {
			stack.MCP = file.Servers
		} else {
			stack.Layers = append(stack.Layers, file.Layer)
		}
	}
	findings := check.Run(stack)
	for i, d := range findings {
		if d.Check == check.UnknownKey.Name && slices.Contains(extraKeys, d.Key) {
			findings[i].Severity = diag.Warning
			findings[i].Detail = "This release's client ignores it. It passes through as long as fleet.extra_keys lists it."
		}
	}
	return slices.DeleteFunc(findings, func(d result.Diagnostic) bool { return d.Severity == diag.Note })
}

// ImportedPath is the file that the findings of an import name for the HCL that it returns.
const ImportedPath = "(imported)"

// Import is the function [Import] for profiles that extend one of this policy's. It leaves out what they inherit, and keeps
// what a floor refuses. The findings are the errors and warnings of compiling them here. It reads the policy's files again.
func (p *Policy) Import(parent string, files []SettingsFile, options ImportOptions) ([]byte, []result.Diagnostic, error) {
	with := func(hcl []byte) *Policy {
		return Load(append(slices.Clip(p.sources), Source{Path: ImportedPath, Data: hcl}), p.today, WithFiles(p.files.Path, p.files.FS))
	}
	fleet := p.fleet
	switch above := fleet.Profile(parent); {
	case len(fleet.Unreadable) > 0 || fleet.Fatal.Has(diag.Error):
		return nil, slices.Concat(fleet.Unreadable, fleet.Fatal).Merged(), nil
	case above == nil:
		return nil, nil, fmt.Errorf("there is no profile %q. %s", parent, text.Suggest(parent, fleet.Names()))
	case above.Name != above.Source.Name:
		return nil, nil, fmt.Errorf("a variant cannot be extended; name %q", above.Source.Name)
	}
	read, findings, err := readForImport(files, options)
	if err != nil || len(read) < len(files) || len(files) == 0 {
		return nil, findings.Merged(), err
	}
	imported, under := lists.Map(adopt.Machines(read), adopt.Join), options.adopt()
	under.Extends, under.NoFleet = parent, under.NoFleet || fleet.Config.File != ""
	under.Taken = lists.Map(fleet.Profiles, func(profile *resolve.Profile) string { return profile.Source.Name })
	if err := adopt.LeaveOutInherited(imported, under, func(hcl []byte) *resolve.Fleet { return with(hcl).fleet }); err != nil {
		return nil, nil, err
	}
	hcl, names, _ := adopt.Write(imported, under) // the drafts had the same names
	_, _, compiled, err := with(hcl).build(names, findingsOnly)
	compiled = slices.DeleteFunc(compiled, func(d result.Diagnostic) bool { return d.Severity == diag.Note })
	return hcl, append(findings, compiled...).Merged(), err
}
