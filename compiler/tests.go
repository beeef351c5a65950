package compiler

import (
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
)

// Test runs the test blocks of the named concrete profiles, or of all. The diagnostics are the failures, and any
// other errors that would stop a build. The error is for a name that no concrete profile has.
func (p *Policy) Test(profiles ...string) ([]result.ProfileTests, []result.Diagnostic, error) {
	builds, findings, err := p.build(profiles, withCases)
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
	tests := result.ProfileTests{Profile: p.Name, File: p.Source.File, Line: int(p.Source.Line), Settings: map[string][]byte{}, Cases: cases}
	for _, layer := range p.Layers(resolve.Snippets...) {
		tests.Settings[string(layer.Scope)] = layer.Settings.JSON()
	}
	if p.MCP != nil {
		tests.Servers = p.MCP.JSON()
	}
	return tests
}
