package compiler

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/policy/trial"
)

// ProfileTests are the cases that ran on one profile, each call once for every mode that it must hold in.
type ProfileTests struct {
	Profile string
	// System is "linux", "macos" or "windows" if the profile's systems differ, each of which then has its own.
	System string
	File   string
	Line   int
	// Settings are the profile's JSON documents, by scope.
	Settings map[string][]byte
	Servers  []byte // those of its managed-mcp.json, as a JSON object; nil if it has none
	Cases    []TestCase
}

// TestCase is one call of a test, in one mode.
type TestCase struct {
	Test, Call, Mode string
	With             []string // the snippets that it sees
	Expected         string
	Verdict, Reason  string // the evaluator's
	Client           string // the real client's verdict, if one was asked

	File                    string
	Line, Column, EndColumn int
}

// Passed reports whether every verdict is the expected one.
func (c TestCase) Passed() bool {
	return c.Verdict == c.Expected && (c.Client == "" || c.Client == c.Expected)
}

// Test loads a policy and calls [Policy.Test].
func Test(sources []Source, options Options) ([]ProfileTests, []Diagnostic, error) {
	return options.Load(sources).Test(options.Profiles...)
}

// Test runs the test blocks of the named concrete profiles, or of all. The diagnostics are the failures, and any
// other errors that would stop a build. The error is for a name that no concrete profile has.
func (p *Policy) Test(profiles ...string) ([]ProfileTests, []Diagnostic, error) {
	builds, findings, err := p.build(profiles, withCases)
	if err != nil {
		return nil, nil, err
	}
	var all []ProfileTests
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
	return all, diag.Errors(findings), nil
}

func testsOf(p *resolve.Profile, cases []trial.Case) ProfileTests {
	tests := ProfileTests{Profile: p.Name, File: p.Source.File, Line: int(p.Source.Line), Settings: map[string][]byte{}}
	for _, layer := range p.Layers(resolve.Snippets...) {
		tests.Settings[string(layer.Scope)] = layer.Settings.JSON()
	}
	if p.MCP != nil {
		tests.Servers = p.MCP.JSON()
	}
	tests.Cases = convert(cases, func(c trial.Case) TestCase {
		return TestCase{
			Test: c.Test, Call: c.Entry.Text, Mode: string(c.Mode), With: scopeNames(c.With),
			Expected: string(c.Expected), Verdict: string(c.Got.Verdict), Reason: c.Got.String(),
			File: c.Entry.File, Line: int(c.Entry.Line), Column: int(c.Entry.Column), EndColumn: int(c.Entry.EndColumn),
		}
	})
	return tests
}
