package compiler

import (
	"fmt"
	"slices"

	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/adopt"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/text"
)

// ImportedPath is the file that the findings of ImportUnder name for the HCL that it returns.
const ImportedPath = "(imported)"

// ImportUnder is Import for profiles that extend one in a policy. It leaves out what they inherit, and keeps what a floor
// refuses. The findings are the errors and warnings of compiling them with that policy.
func (o Options) ImportUnder(policy []Source, parent string, files []SettingsFile, options ImportOptions) ([]byte, []Diagnostic, error) {
	with := func(hcl []byte) *Policy { return o.Load(append(slices.Clip(policy), Source{ImportedPath, hcl})) }
	fleet := o.Load(policy).fleet
	switch above := fleet.Profile(parent); {
	case len(fleet.Unreadable) > 0 || fleet.Fatal.Has(diag.Error):
		return nil, slices.Concat(fleet.Unreadable, fleet.Fatal).Merged(), nil
	case above == nil:
		return nil, nil, fmt.Errorf("there is no profile %q. %s", parent, text.Suggest(parent, fleet.Names()))
	case above.Name != above.Source.Name:
		return nil, nil, fmt.Errorf("a variant cannot be extended; name %q", above.Source.Name)
	}
	imported, findings, err := readForImport(files, options)
	if err != nil || len(imported) < len(files) || len(files) == 0 {
		return nil, findings.Merged(), err
	}
	under := options.adopt()
	under.Extends, under.NoFleet = parent, under.NoFleet || fleet.Config.File != ""
	for _, profile := range fleet.Profiles {
		under.Taken = append(under.Taken, profile.Source.Name)
	}
	if err := adopt.LeaveOutInherited(imported, under, func(hcl []byte) *resolve.Fleet { return with(hcl).fleet }); err != nil {
		return nil, nil, err
	}
	hcl, names, _ := adopt.Write(imported, under) // the drafts had the same names
	_, compiled, err := with(hcl).build(names, findingsOnly)
	findings = slices.DeleteFunc(append(findings, compiled...), func(d Diagnostic) bool { return d.Severity == diag.Note })
	return hcl, findings.Merged(), err
}
