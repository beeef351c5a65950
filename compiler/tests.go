package compiler

import (
	"slices"

	"github.com/ccfleet/ccfleet/compiler/internal/resolve"
	"github.com/ccfleet/ccfleet/compiler/internal/syntax"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/suite"
)

// ProfileTests are the cases that ran on one profile, each call once for every mode that it must hold in.
type ProfileTests = suite.Suite

// Test runs the policy's test blocks. The diagnostics are the failures, and any other errors that
// would stop a build. The error is for options that name no concrete profile.
func Test(sources []Source, options Options) ([]ProfileTests, []Diagnostic, error) {
	fleet := resolve.Resolve(syntax.Parse(sources), options.Today)
	profiles, findings, err := selectProfiles(fleet, options.Profiles)
	if err != nil {
		return nil, nil, err
	}
	var suites []ProfileTests
	for i, result := range parallel.Map(profiles, func(p *resolve.Profile) built { return build(fleet, p) }) {
		findings = append(findings, result.Diagnostics...)
		if p := profiles[i]; p.Resolved && (!p.Abstract() || len(result.cases) > 0) {
			suites = append(suites, suiteOf(p, result))
		}
	}
	return suites, slices.DeleteFunc(findings, func(d Diagnostic) bool { return d.Severity != diag.Error }).Merged(), nil
}

func suiteOf(p *resolve.Profile, result built) ProfileTests {
	tests := ProfileTests{Profile: p.Name, File: p.Source.File, Line: int(p.Source.Line), Settings: map[string][]byte{}}
	for _, layer := range p.Layers(resolve.Snippets...) {
		tests.Settings[string(layer.Scope)] = layer.Settings.JSON()
	}
	if p.MCP != nil {
		tests.Servers = p.MCP.JSON()
	}
	for _, c := range result.cases {
		var with []string
		for _, scope := range c.With {
			with = append(with, string(scope))
		}
		tests.Cases = append(tests.Cases, suite.Case{
			Test: c.Test, Call: c.Entry.Text, Mode: string(c.Mode), With: with, Expected: string(c.Expected), Verdict: string(c.Got.Verdict), Reason: c.Got.String(),
			File: c.Entry.File, Line: int(c.Entry.Line), Column: int(c.Entry.Column), EndColumn: int(c.Entry.EndColumn),
		})
	}
	return tests
}
