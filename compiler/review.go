package compiler

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/review/audit"
	"github.com/ccfleet/ccfleet/internal/review/diff"
	"github.com/ccfleet/ccfleet/internal/text"
)

// Diff compares the policy with a newer one by effect, for the named profiles or for all. Neither has to pass its checks,
// but a profile that cannot be resolved is unclassified. The error is for a name that no concrete profile of either has.
func (p *Policy) Diff(after *Policy, profiles ...string) (result.Comparison, error) {
	names := lists.SortedSet(append(p.Profiles(), after.Profiles()...))
	var selected []string
	for _, name := range profiles {
		matching := lists.Filter(names, func(other string) bool { return strings.HasPrefix(other+".", name+".") })
		if selected = append(selected, matching...); len(matching) == 0 {
			return result.Comparison{}, fmt.Errorf("neither side has a concrete profile %q. %s", name, text.Suggest(name, names))
		}
	}
	if len(profiles) > 0 {
		names = lists.SortedSet(selected)
	}
	return diff.Compare(diff.Side{Fleet: p.fleet, Plan: p.plan}, diff.Side{Fleet: after.fleet, Plan: after.plan},
		names, len(profiles) == 0, after.today), nil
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
	builds, _, findings, err := p.build(profiles, findingsOnly)
	if err != nil {
		return result.Audit{}, err
	}
	selected := lists.Map(builds, func(b built) *resolve.Profile { return b.profile })
	return audit.Of(p.fleet, p.plan, selected, findings, parsed, p.today), nil
}

// Test runs the test blocks of the named concrete profiles, or of all. The diagnostics are the failures, and any
// other errors that would stop a build. The error is for a name that no concrete profile has.
func (p *Policy) Test(profiles ...string) ([]result.ProfileTests, []result.Diagnostic, error) {
	builds, _, findings, err := p.build(profiles, withCases)
	if err != nil {
		return nil, nil, err
	}
	var all []result.ProfileTests
	for _, b := range builds {
		agree := !slices.ContainsFunc(b.forms, func(form checked) bool {
			return !form.Agrees(b.profile.Documents) || len(form.cases) != len(b.forms[0].cases) || len(form.failures) > 0
		})
		for i, form := range b.forms {
			if form.Resolved && (!form.Abstract() || len(form.cases) > 0) && (i == 0 || !agree) {
				all = append(all, testsOf(form.Profile, form.cases))
				if !agree || form.System != catalog.Linux {
					all[len(all)-1].System = string(form.System)
				}
			}
		}
	}
	return all, findings.Errors(), nil
}

func testsOf(p *resolve.Profile, cases []result.TestCase) result.ProfileTests {
	tests := result.ProfileTests{Profile: p.Name, File: p.Source.File, Line: int(p.Source.Line), Cases: cases}
	tests.Settings = map[string][]byte{}
	for _, layer := range p.Layers(resolve.Snippets...) {
		tests.Settings[string(layer.Scope)] = layer.Settings.JSON()
	}
	if p.MCP != nil {
		tests.Servers = p.MCP.JSON()
	}
	return tests
}
