package compiler

import (
	"fmt"
	"slices"
	"time"

	"github.com/ccfleet/ccfleet/compiler/internal/emit"
	"github.com/ccfleet/ccfleet/compiler/internal/resolve"
	"github.com/ccfleet/ccfleet/compiler/internal/syntax"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/dist"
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
func Load(sources []Source, today time.Time) *Policy {
	files := convert(sources, func(source Source) text.File { return text.File(source) })
	return &Policy{fleet: resolve.Resolve(syntax.Parse(files), emit.Targets(), today), today: today}
}

// Profiles returns the names of the concrete profiles, sorted.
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
		findings.Add(noProfiles, at, "the policy has no profile to write").
			Detail("Add a profile block that is not abstract, or run ccfleet init.")
	}
	return findings
}
