package compiler

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/deliver/emit"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/policy/check"
	"github.com/ccfleet/ccfleet/internal/policy/floor"
	"github.com/ccfleet/ccfleet/internal/policy/isolation"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/policy/trial"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// wanted says what a build keeps besides its findings.
type wanted uint8

const (
	findingsOnly wanted = iota
	withFiles
	withCases
)

// built is one profile, checked, tested and rendered.
type built struct {
	profile  *resolve.Profile
	files    []result.File
	forms    []checked
	findings diag.List
}

// checked is one form of a profile, checked and tested.
type checked struct {
	*resolve.Profile
	boundary isolation.Isolation
	cases    []result.TestCase
	// failures are those of the tests.
	findings, failures diag.List
}

// build works on the named profiles, or on all. The findings are theirs and the fleet's, merged.
// The files are those of the assignments, which only a build of all has.
func (p *Policy) build(names []string, want wanted) ([]built, []result.File, diag.List, error) {
	return p.buildEach(names, func(profile *resolve.Profile) built { return buildProfile(profile, p.release, want) })
}

func (p *Policy) buildEach(names []string, build func(*resolve.Profile) built) ([]built, []result.File, diag.List, error) {
	profiles, findings, err := selectProfiles(p.fleet, names)
	builds := parallel.Map(profiles, build)
	for _, built := range builds {
		findings = append(append(findings, built.findings...), p.plan.CheckProfile(built.profile)...)
	}
	var files []result.File
	if p.plan != nil && len(names) == 0 {
		var faults diag.List
		files, faults = p.buildFleet()
		findings = append(findings, faults...)
	}
	findings = findings.Merged()
	for i := range findings {
		findings[i].Profiles = p.fleet.Fold(findings[i].Profiles)
	}
	return builds, files, findings, err
}

func buildProfile(p *resolve.Profile, release dist.Release, want wanted) built {
	b := built{profile: p}
	for _, form := range p.Forms() {
		b.forms = append(b.forms, checkForm(form, want))
	}
	b.findings = slices.Concat(foldSystems(b.forms), declaredShape(p))
	if !p.Abstract() && !slices.ContainsFunc(b.forms, func(form checked) bool { return !form.Resolved }) {
		written, boundary := p.Forms(), b.forms[0].boundary
		// The profile's own directory holds the Linux files.
		// With no Linux target, skip those files if they have errors; do not fail the build.
		if linux := p.On(catalog.Linux); linux != p {
			if extra := checkForm(linux, findingsOnly); !extra.findings.Has(diag.Error) {
				written, boundary = slices.Insert(written, 0, linux), extra.boundary
			}
		}
		var refusals diag.List
		if want == withFiles {
			b.files, refusals = emit.Profile(written, boundary, release)
		} else {
			refusals = emit.Refusals(written, boundary, release)
		}
		b.findings = append(b.findings, slices.DeleteFunc(refusals, p.Silences)...)
	}
	if !p.Abstract() {
		for i := range b.findings {
			b.findings[i].Profiles = []string{p.Name}
		}
	}
	return b
}

func checkForm(p *resolve.Profile, want wanted) checked {
	violations := floor.Check(p)
	boundary, isolationFaults := isolation.Read(p, violations)
	findings := slices.Concat(p.Faults(), violations, isolationFaults)
	if p.Resolved && !p.Abstract() {
		findings = append(findings, check.Run(check.Stack{
			Layers: p.Layers(resolve.Snippets...), Rules: p.Fleet.Rules, MCP: p.MCP, Systems: p.Systems(), Shipped: shippedBy(p),
			Isolated: boundary.Isolated || p.Bypass(), MayBypass: p.Bypass(), ExtraKeys: p.Fleet.Config.ExtraKeys.Strings(),
		})...)
	}
	cases, failures := trial.Run(p, want == withCases)
	return checked{p, boundary, cases, slices.DeleteFunc(findings, p.Silences), slices.DeleteFunc(failures, p.Silences)}
}

func shippedBy(p *resolve.Profile) (all []check.Shipped) {
	for _, block := range p.Shipped {
		for _, file := range block.Files {
			installed := p.System.Absolute(file.Path)
			all = append(all, check.Shipped{Path: installed, Executable: file.Executable, Place: file.Place, At: block.At})
		}
	}
	return all
}

// foldSystems lists each finding once, and names its systems unless it is on all of them.
func foldSystems(forms []checked) (folded diag.List) {
	if len(forms) == 1 {
		return slices.Concat(forms[0].findings, forms[0].failures)
	}
	type fault struct {
		check, summary, file string
		line, column         int
	}
	index, systems := map[fault]int{}, [][]string{}
	for _, form := range forms {
		for _, d := range slices.Concat(form.findings, form.failures) {
			id := fault{d.Check, d.Summary, d.File, d.Line, d.Column}
			if _, seen := index[id]; !seen {
				index[id], folded, systems = len(folded), append(folded, d), append(systems, nil)
			}
			systems[index[id]] = slices.Compact(append(systems[index[id]], form.System.Name()))
		}
	}
	for i := range folded {
		if len(systems[i]) < len(forms) {
			folded[i].Summary += " (on " + text.Series(systems[i], "and") + ")"
		}
	}
	return folded
}

// declaredShape checks the keys and types in a profile's own block before merging, since a descendant may override or drop a faulty value.
func declaredShape(p *resolve.Profile) (findings diag.List) {
	for _, form := range p.EveryForm() {
		findings = append(findings, partShape(p.Fleet, form.Block())...)
		for _, e := range form.Source.Exceptions {
			findings = append(findings, writtenShape(p.Fleet, syntax.Settings{Managed: e.Managed})...)
		}
	}
	return slices.DeleteFunc(findings, p.Silences)
}

func partShape(fleet *resolve.Fleet, block *syntax.Part) (findings diag.List) {
	block.Each(func(part *syntax.Part) {
		findings = slices.Concat(findings, writtenShape(fleet, part.Settings), writtenShape(fleet, syntax.Settings{Managed: part.Floor}))
	})
	return findings
}

// writtenShape returns the errors in documents that are not yet merged.
func writtenShape(fleet *resolve.Fleet, s syntax.Settings) diag.List {
	var findings diag.List
	for _, layer := range (resolve.Documents{Managed: s.Managed, User: s.User, Project: s.Project}).Layers(resolve.Snippets...) {
		findings = append(findings, check.Shape(layer, fleet.Config.ExtraKeys.Strings())...)
	}
	return findings.Errors()
}

var noProfiles = diag.Define("no-profiles", diag.Error)

// selectProfiles returns the profiles to work on, and the findings that are not theirs but still count.
func selectProfiles(fleet *resolve.Fleet, names []string) ([]*resolve.Profile, diag.List, error) {
	if len(names) == 0 {
		return fleet.Profiles, fleetFindings(fleet), nil
	}
	var selected []*resolve.Profile
	for _, name := range lists.SortedSet(names) {
		switch p := fleet.Profile(name); {
		case p == nil && (len(fleet.Unreadable) > 0 || fleet.Fatal.Has(diag.Error)):
			return nil, slices.Concat(fleet.Unreadable, fleet.Fatal), nil
		case p == nil:
			return nil, nil, fmt.Errorf("there is no profile %q. %s", name, text.Suggest(name, fleet.Names()))
		case p.Source.Abstract.IsTrue():
			return nil, nil, fmt.Errorf("profile %q is abstract: name one of its descendants", name)
		default:
			selected = append(selected, p.Variants()...)
		}
	}
	slices.SortFunc(selected, func(a, b *resolve.Profile) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(selected), slices.Clone(fleet.Fatal), nil
}

// fleetFindings returns the faults that no concrete profile would show, such as those in an unused fragment.
func fleetFindings(fleet *resolve.Fleet) diag.List {
	findings := slices.Concat(fleet.Fatal, fleet.Faults)
	for _, fragment := range fleet.Declarations.Fragments {
		findings = append(findings, fragment.Faults...)
		for _, system := range catalog.Systems {
			if system == catalog.Linux || fragment.Varies {
				findings = append(findings, partShape(fleet, &fragment.For(system).Part)...)
			}
		}
	}
	if !findings.Has(diag.Error) && !slices.ContainsFunc(fleet.Profiles, func(p *resolve.Profile) bool { return !p.Abstract() }) {
		var at tree.Pos
		if len(fleet.Profiles) > 0 {
			at = fleet.Profiles[0].Source.Pos
		}
		findings.Add(noProfiles, at, "the policy has no profile to write").
			Detail("Add a profile block that is not abstract, or run ccfleet init.")
	}
	return findings
}
