// Package compiler turns HCL profiles into the files that a fleet needs to run Claude Code
// under policy. It writes no files and reads neither clock nor network.
package compiler

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ccfleet/ccfleet/compiler/internal/check"
	"github.com/ccfleet/ccfleet/compiler/internal/emit"
	"github.com/ccfleet/ccfleet/compiler/internal/resolve"
	"github.com/ccfleet/ccfleet/compiler/internal/syntax"
	"github.com/ccfleet/ccfleet/compiler/internal/trial"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/dist"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var noProfiles = diag.Define("no-profiles", diag.Error)

// Source is an input file: its Path, as findings should show it, and its Data as saved.
type Source = text.File

// File is an output file: its slash-separated Path below the output directory, its Data,
// the Profile that it belongs to (empty if profiles share it), and whether it is Executable.
type File = dist.File

// Diagnostic is a finding, with the fields that `--format json` prints.
type Diagnostic = diag.Diagnostic

// Options adjust a compilation.
type Options struct {
	// Today decides which exceptions have expired, and never changes the output. With the zero time none has.
	Today time.Time
	// Profiles limits checks and output to those concrete profiles. Empty means all.
	Profiles []string
}

// Result is the outcome of a compilation.
type Result struct {
	// Files are sorted by path. There are none if any finding is an error.
	Files       []File
	Diagnostics []Diagnostic
}

// Compile checks the sources as one policy and renders it. Faults in the policy are
// diagnostics; the error is for options that name no concrete profile.
func Compile(sources []Source, options Options) (Result, error) {
	fleet := resolve.Resolve(syntax.Parse(sources), options.Today)
	profiles, findings, err := selectProfiles(fleet, options.Profiles)
	if err != nil {
		return Result{}, err
	}
	var files []File
	for _, built := range parallel.Map(profiles, func(p *resolve.Profile) built { return build(fleet, p) }) {
		files = append(files, built.Files...)
		findings = append(findings, built.Diagnostics...)
	}
	if findings.Has(diag.Error) {
		files = nil
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return Result{slices.CompactFunc(files, func(a, b File) bool { return a.Path == b.Path }), findings.Merged()}, nil
}

// Format returns a source in canonical layout, or unchanged with the reason why it does not parse.
func Format(source Source) ([]byte, []Diagnostic) { return syntax.Format(source) }

// selectProfiles returns the profiles to work on, and the findings that are not theirs but still count.
func selectProfiles(fleet *resolve.Fleet, names []string) ([]*resolve.Profile, diag.List, error) {
	if len(names) == 0 {
		return fleet.Profiles, fleetFindings(fleet), nil
	}
	var selected []*resolve.Profile
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		switch p := fleet.Profile(name); {
		case p == nil && (len(fleet.Unreadable) > 0 || fleet.Fatal.Has(diag.Error)):
			return nil, slices.Concat(fleet.Unreadable, fleet.Fatal), nil
		case p == nil:
			return nil, nil, fmt.Errorf("there is no profile %q. %s", name, text.Suggest(name, fleet.Names()))
		case p.Abstract():
			return nil, nil, fmt.Errorf("profile %q is abstract: name one of its descendants", name)
		default:
			selected = append(selected, p)
		}
	}
	return selected, slices.Clone(fleet.Fatal), nil
}

// fleetFindings returns the faults that no concrete profile would show, such as those in an unused fragment.
func fleetFindings(fleet *resolve.Fleet) diag.List {
	findings := slices.Concat(fleet.Fatal, fleet.Faults)
	for _, fragment := range fleet.Fragments {
		findings = slices.Concat(findings, fragment.Faults, writtenShape(fleet, fragment.Settings))
	}
	if !findings.Has(diag.Error) && !slices.ContainsFunc(fleet.Profiles, func(p *resolve.Profile) bool { return !p.Abstract() }) {
		var at tree.Pos
		if len(fleet.Profiles) > 0 {
			at = fleet.Profiles[0].Source.Pos
		}
		findings.Add(noProfiles, at, "the policy has no profile to write").Detail("Add a profile block that is not abstract, or run ccfleet init.")
	}
	return findings
}

type built struct {
	Result
	cases []trial.Case
}

// build checks, tests and renders one profile.
func build(fleet *resolve.Fleet, p *resolve.Profile) built {
	// What a block writes is checked as written too, since a descendant may override or drop it.
	s := p.Source
	findings := slices.Concat(p.Faults(), writtenShape(fleet, s.Settings), writtenShape(fleet, syntax.Settings{Managed: s.Floor}))
	for _, e := range s.Exceptions {
		findings = append(findings, writtenShape(fleet, syntax.Settings{Managed: e.Managed})...)
	}
	var files []File
	if p.Resolved && !p.Abstract() {
		var refusals diag.List
		files, refusals = emit.Profile(fleet, p)
		findings = slices.Concat(findings, refusals, check.Run(check.Stack{
			Layers: p.Layers(resolve.Snippets...), Rules: fleet.Rules, MCP: p.MCP,
			Isolated: p.Isolated || p.Bypass, MayBypass: p.Bypass, ExtraKeys: fleet.Config.ExtraKeys.Strings(),
		}))
	}
	cases, failures := trial.Run(p)
	findings = append(findings, failures...)
	findings = slices.DeleteFunc(findings, p.Silences)
	if !p.Abstract() {
		for i := range findings {
			findings[i].Profiles = []string{p.Name}
		}
	}
	return built{Result{files, findings}, cases}
}

// writtenShape returns the errors in documents that are not yet merged.
func writtenShape(fleet *resolve.Fleet, s syntax.Settings) diag.List {
	var findings diag.List
	for _, layer := range (resolve.Documents{Managed: s.Managed, User: s.User, Project: s.Project}).Layers(resolve.Snippets...) {
		findings = append(findings, check.Shape(layer, fleet.Config.ExtraKeys.Strings())...)
	}
	return slices.DeleteFunc(findings, func(d Diagnostic) bool { return d.Severity != diag.Error })
}
