package compiler

import (
	"fmt"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/review/audit"
)

// Report audits the named concrete profiles, or all, and gives each one's loosest verdict on calls such as "Read(~/.ssh/id_rsa)".
// A policy that does not build is audited as far as it resolves, and its errors are among the result.
// The error is for a malformed call, or a name that no concrete profile has.
func (p *Policy) Report(calls []string, profiles ...string) (result.Audit, error) {
	parsed := make([]permission.Call, len(calls))
	for i, call := range calls {
		var err error
		if parsed[i], err = permission.ParseCall(call); err != nil {
			return result.Audit{}, fmt.Errorf("%.80q: %w", call, err)
		}
	}
	builds, findings, err := p.build(profiles, findingsOnly)
	if err != nil {
		return result.Audit{}, err
	}
	selected := make([]*resolve.Profile, len(builds))
	for i, b := range builds {
		selected[i] = b.profile
	}
	report := audit.Of(p.fleet, selected, parsed, p.today)
	report.Diagnostics = findings.Errors()
	return report, nil
}
