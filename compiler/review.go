package compiler

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/review/audit"
	"github.com/ccfleet/ccfleet/internal/review/diff"
	"github.com/ccfleet/ccfleet/internal/text"
)

// Diff compares the policy with a newer one by effect, for the named profiles or for all. Neither has to pass its checks,
// but a profile that cannot be resolved is unclassified. The error is for a name that no concrete profile of either has.
func (p *Policy) Diff(after *Policy, profiles ...string) (result.Comparison, error) {
	names := append(p.Profiles(), after.Profiles()...)
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	var selected []string
	for _, name := range profiles {
		matching := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return !strings.HasPrefix(other+".", name+".") })
		if selected = append(selected, matching...); len(matching) == 0 {
			return result.Comparison{}, fmt.Errorf("neither side has a concrete profile %q. %s", name, text.Suggest(name, names))
		}
	}
	if len(profiles) > 0 {
		names = slices.Compact(slices.Sorted(slices.Values(selected)))
	}
	return diff.Compare(p.fleet, after.fleet, names, after.today), nil
}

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
