package compiler

import (
	"fmt"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/internal/audit"
	"github.com/ccfleet/ccfleet/compiler/internal/resolve"
	"github.com/ccfleet/ccfleet/compiler/internal/syntax"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/review"
)

// Audit is a policy's profiles by their controls, with the fields that `report --format json` prints.
type Audit = review.Audit

// Report audits a policy, and gives each profile's loosest verdict on calls such as "Read(~/.ssh/id_rsa)".
// A policy that does not build is audited as far as it resolves, and its errors are among the result.
// The error is for a malformed call, or options that name no concrete profile.
func Report(sources []Source, calls []string, options Options) (Audit, error) {
	parsed := make([]permission.Call, len(calls))
	for i, call := range calls {
		var err error
		if parsed[i], err = permission.ParseCall(call); err != nil {
			return Audit{}, fmt.Errorf("%.80q: %w", call, err)
		}
	}
	fleet := resolve.Resolve(syntax.Parse(sources), options.Today)
	profiles, findings, err := selectProfiles(fleet, options.Profiles)
	if err != nil {
		return Audit{}, err
	}
	for _, own := range parallel.Map(profiles, func(p *resolve.Profile) []Diagnostic { return build(fleet, p).Diagnostics }) {
		findings = append(findings, own...)
	}
	result := audit.Of(fleet, profiles, parsed, options.Today)
	result.Diagnostics = slices.DeleteFunc(findings, func(d Diagnostic) bool { return d.Severity != diag.Error }).Merged()
	return result, nil
}
