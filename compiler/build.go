package compiler

import (
	"slices"

	"github.com/ccfleet/ccfleet/compiler/internal/check"
	"github.com/ccfleet/ccfleet/compiler/internal/emit"
	"github.com/ccfleet/ccfleet/compiler/internal/floor"
	"github.com/ccfleet/ccfleet/compiler/internal/isolation"
	"github.com/ccfleet/ccfleet/compiler/internal/resolve"
	"github.com/ccfleet/ccfleet/compiler/internal/syntax"
	"github.com/ccfleet/ccfleet/compiler/internal/trial"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/dist"
	"github.com/ccfleet/ccfleet/internal/parallel"
)

// built is one profile, checked, tested and rendered.
type built struct {
	profile  *resolve.Profile
	files    []dist.File
	cases    []trial.Case
	findings diag.List
}

// build works on the named profiles, or on all. The findings are theirs and the fleet's, not yet merged.
func (p *Policy) build(names []string) ([]built, diag.List, error) {
	profiles, findings, err := selectProfiles(p.fleet, names)
	builds := parallel.Map(profiles, func(profile *resolve.Profile) built { return buildProfile(profile, p.release) })
	for _, built := range builds {
		findings = append(findings, built.findings...)
	}
	return builds, findings, err
}

func buildProfile(p *resolve.Profile, release dist.Release) built {
	violations := floor.Check(p)
	boundary, isolationFaults := isolation.Read(p, violations)
	// What a block writes is checked as written too, since a descendant may override or drop it.
	s, fleet := p.Source, p.Fleet
	findings := slices.Concat(p.Faults(), violations, isolationFaults,
		writtenShape(fleet, s.Settings), writtenShape(fleet, syntax.Settings{Managed: s.Floor}))
	for _, e := range s.Exceptions {
		findings = append(findings, writtenShape(fleet, syntax.Settings{Managed: e.Managed})...)
	}
	var files []dist.File
	if p.Resolved && !p.Abstract() {
		var refusals diag.List
		files, refusals = emit.Profile(p, boundary, release)
		findings = slices.Concat(findings, refusals, check.Run(check.Stack{
			Layers: p.Layers(resolve.Snippets...), Rules: fleet.Rules, MCP: p.MCP, Systems: p.Systems(),
			Isolated: boundary.Isolated || p.Bypass(), MayBypass: p.Bypass(), ExtraKeys: fleet.Config.ExtraKeys.Strings(),
		}))
	}
	cases, failures := trial.Run(p)
	findings = slices.DeleteFunc(append(findings, failures...), p.Silences)
	if !p.Abstract() {
		for i := range findings {
			findings[i].Profiles = []string{p.Name}
		}
	}
	return built{p, files, cases, findings}
}

// writtenShape returns the errors in documents that are not yet merged.
func writtenShape(fleet *resolve.Fleet, s syntax.Settings) diag.List {
	var findings diag.List
	for _, layer := range (resolve.Documents{Managed: s.Managed, User: s.User, Project: s.Project}).Layers(resolve.Snippets...) {
		findings = append(findings, check.Shape(layer, fleet.Config.ExtraKeys.Strings())...)
	}
	return diag.Errors(findings)
}
