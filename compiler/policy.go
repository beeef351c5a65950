package compiler

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/deliver/emit"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var noProfiles = diag.Define("no-profiles", diag.Error)

// Policy is a loaded policy. It never changes, and is safe for concurrent use.
type Policy struct {
	fleet   *resolve.Fleet
	today   time.Time
	release dist.Release
}

// Load parses the sources as one policy, and resolves its profiles. It cannot fail: the methods report the policy's faults.
// today decides which exceptions have expired, and never changes the output. With the zero time none has.
func Load(sources []Source, today time.Time) *Policy { return Options{Today: today}.Load(sources) }

// Load is the function of that name for a policy that may ship files.
func (o Options) Load(sources []Source) *Policy {
	var readFiles syntax.ReadFiles
	if o.ReadFiles != nil {
		readFiles = func(path string) ([]text.File, error) {
			found, err := o.ReadFiles(path)
			return convert(found, Source.file), err
		}
	}
	return &Policy{fleet: resolve.Resolve(syntax.Parse(convert(sources, Source.file), readFiles), emit.Targets(), o.Today), today: o.Today}
}

func (s Source) file() text.File { return text.File(s) }

// Profiles returns the names of the concrete profiles, sorted. A profile with variants has NAME.FRAGMENT for each.
func (p *Policy) Profiles() (names []string) {
	for _, profile := range p.fleet.Profiles {
		if !profile.Abstract() {
			names = append(names, profile.Name)
		}
	}
	return names
}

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
