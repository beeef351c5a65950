// Package diff compares two policies by effect.
//
// A change is called stricter or the same only where that can be shown. What loosens, or
// cannot be shown not to, is looser; what this package knows nothing about is unclassified.
package diff

import (
	"slices"
	"sync"
	"time"

	"github.com/ccfleet/ccfleet/compiler/internal/floor"
	"github.com/ccfleet/ccfleet/compiler/internal/isolation"
	"github.com/ccfleet/ccfleet/compiler/internal/resolve"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/tree"
)

const (
	looser       = client.Looser
	mixed        = client.Mixed
	unclassified = client.Unclassified
	stricter     = client.Stricter
	same         = client.Same
)

// fleets are the two policies, and the work that their profiles share.
type fleets struct {
	before, after  *resolve.Fleet
	today          time.Time
	comparedFloors sync.Map // floorPair to changes
	rules          permission.Cache
	triedPairs     sync.Map // rulePair to bool
}

// pair is one profile on both sides, and the changes found so far.
type pair struct {
	*fleets
	before, after *resolve.Profile
	changes
}

// Compare returns what changes for the named profiles. today only decides which exceptions are called expired.
func Compare(before, after *resolve.Fleet, names []string, today time.Time) Comparison {
	f := &fleets{before: before, after: after, today: today}
	shared := slices.Concat(unreadable(before, true), unreadable(after, false), f.config())
	found := parallel.Map(names, func(name string) changes {
		return slices.Concat(shared, f.bypassListing(name), f.profile(name))
	})
	f.findWitnesses(names, found)
	parallel.Each(found, changes.redact)
	result := Comparison{ByProfile: []ProfileChanges{}, Edits: group(names, found), Faults: blockingFaults(after, names)}
	if len(names) == 0 {
		result.Edits = group([]string{""}, []changes{shared})
	}
	result.Direction = overall(result.Edits, func(e Edit) client.Shift { return e.Direction })
	for i, name := range names {
		result.ByProfile = append(result.ByProfile,
			ProfileChanges{Name: name, Direction: found[i].direction(), Changes: found[i].effective()})
	}
	return result
}

// concrete returns the fleet's profile of that name if something is written for it.
func concrete(fleet *resolve.Fleet, name string) *resolve.Profile {
	if p := fleet.Profile(name); p != nil && !p.Abstract() {
		return p
	}
	return nil
}

func (f *fleets) profile(name string) changes {
	p := &pair{fleets: f, before: concrete(f.before, name), after: concrete(f.after, name)}
	switch {
	case p.after != nil && !readable(p.after):
		p.unresolved(firstError(p.after.Faults(), f.after.Fatal), false)
	case p.before != nil && !p.before.Resolved:
		p.unresolved(firstError(p.before.Faults(), f.before.Fatal), true)
	case p.after == nil && len(f.after.Unreadable) > 0, p.before == nil && len(f.before.Unreadable) > 0:
		// It may be in the file that did not parse, which is reported for every profile.
	case p.after == nil:
		p.add(looser, "profile", was(p.before.Source.Origin), "%q is removed", name).
			Detail = "Its machines get no more builds, and none at all where the policy is uninstalled."
	case p.before == nil:
		p.added()
	default:
		p.compare()
	}
	return p.changes
}

func (p *pair) compare() {
	p.settings()
	p.classifierRemoved()
	p.servers("mcp", p.before.MCP, p.after.MCP, true)
	p.guardRules("", p.before.Guard, p.after.Guard)
	p.protect()
	p.boundary()
	p.targets()
	p.blameDrops()
	p.floors()
	p.exceptions()
	p.tests()
	p.ignores()
}

// added reports a new profile, and what it allows beyond the nearest ancestor that the old policy had.
func (p *pair) added() {
	profile := p.after
	for ancestor := profile; ancestor != nil && p.before == nil; ancestor = ancestor.Parent {
		if old := p.fleets.before.Profile(ancestor.Name); old != nil && old.Resolved {
			p.before = old
		}
	}
	detail := "Whether it loosens a machine depends on the policy that the machine had."
	if p.before != nil {
		p.compare()
		p.changes = slices.DeleteFunc(p.changes, func(c change) bool { return !c.Direction.Loosens() })
		for i := range p.changes {
			// A witness would name a profile that the old policy does not have.
			p.changes[i].Direction, p.changes[i].probe = looser, nil
		}
		detail += " What it allows beyond the old " + p.before.Name + " is listed as looser."
	} else if profile.Bypass() {
		p.add(looser, "isolation.bypass", is(profile.Isolation.Get("bypass").Origin), "is set to true")
	}
	p.add(unclassified, "profile", is(profile.Source.Origin), "%q is added", profile.Name).Detail = detail
}

// readable reports whether the profile was merged from all that its authors wrote.
func readable(p *resolve.Profile) bool {
	return p.Resolved && !slices.ContainsFunc(p.Lineage(), func(ancestor *resolve.Profile) bool {
		return ancestor.Source.Faults.Has(diag.Error)
	})
}

func firstError(lists ...diag.List) diag.Diagnostic {
	for _, d := range slices.Concat(lists...) {
		if d.Severity == diag.Error {
			return d
		}
	}
	return diag.Diagnostic{}
}

func (c *changes) unresolved(fault diag.Diagnostic, old bool) {
	at := cause{tree.Origin{Pos: tree.Pos{File: fault.File, Line: int32(fault.Line), Column: int32(fault.Column)}}, old}
	c.add(unclassified, "policy", at, "cannot be compared").Detail = fault.Summary
}

// unreadable reports a fault that leaves every profile of the fleet in doubt.
func unreadable(fleet *resolve.Fleet, old bool) (found changes) {
	if fault := firstError(fleet.Unreadable, fleet.Fatal); fault.Check != "" {
		found.unresolved(fault, old)
	}
	return found
}

// blockingFaults returns the errors that keep some of the named profiles from being compared.
func blockingFaults(fleet *resolve.Fleet, names []string) diag.List {
	faults := slices.Concat(fleet.Unreadable, fleet.Fatal)
	for _, name := range names {
		if p := concrete(fleet, name); p != nil && !readable(p) {
			violations := floor.Check(p)
			_, boundary := isolation.Read(p, violations)
			faults = slices.Concat(faults, p.Faults(), violations, boundary)
		}
	}
	return diag.Errors(faults).Merged()
}
