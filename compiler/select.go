package compiler

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var noProfiles = diag.Define("no-profiles", diag.Error)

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
