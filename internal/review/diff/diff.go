// Package diff compares two policies by effect.
//
// A change is called stricter or the same only where that can be shown. What loosens, or
// cannot be shown not to, is looser; what this package knows nothing about is unclassified.
package diff

import (
	"slices"
	"sync"
	"time"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/policy/assign"
	"github.com/ccfleet/ccfleet/internal/policy/floor"
	"github.com/ccfleet/ccfleet/internal/policy/isolation"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

const (
	looser       = result.Looser
	mixed        = result.Mixed
	unclassified = result.Unclassified
	stricter     = result.Stricter
	same         = result.Same
)

// fleets are the two policies, and the work that their profiles share.
type fleets struct {
	before, after                    *resolve.Fleet
	today                            time.Time
	comparedFloors, comparedOpenings parallel.Memo[floorPair, changes]
	rules                            permission.Cache
	triedPairs                       parallel.Memo[rulePair, bool]
	// These map a renamed profile's new name to its old one, and its old name to its new one.
	oldNames, newNames map[string]string
	placeholders       func() *resolve.Fleet
}

// pair is one profile on both sides, and the changes found so far.
type pair struct {
	*fleets
	before, after *resolve.Profile
	changes
	// system is the one on which calls are decided, or AnySystem for floors. systems are all that the pair stands for.
	system          catalog.System
	systems         []catalog.System
	reportedEffects []sideEffect
}

// Side is one of the two policies. Plan is nil if it has no assignments.
type Side struct {
	Fleet *resolve.Fleet
	Plan  *assign.Plan
}

// Compare returns what changes for the named profiles, and in what their ancestors approve. If they are all the profiles,
// it also judges the floors that nobody extends yet. today only decides which exceptions are called expired.
func Compare(old, now Side, names []string, all bool, today time.Time) result.Comparison {
	before, after := old.Fleet, now.Fleet
	f := &fleets{before: before, after: after, today: today}
	f.placeholders = sync.OnceValue(f.withPlaceholders)
	// A file that does not parse may hold any part of any profile.
	shared := slices.Concat(unreadable(before, true), unreadable(after, false))
	whole := len(shared) == 0
	if whole {
		f.findRenames()
		shared = f.config()
	}
	found := parallel.Map(names, func(name string) changes {
		if !whole {
			return slices.Clone(shared)
		}
		return slices.Concat(shared, f.bypassListing(name), f.profile(name))
	})
	f.findWitnesses(names, found)
	parallel.Each(found, changes.redact)
	// These changes reach no profile.
	var unreached changes
	if len(names) == 0 {
		unreached = shared
	}
	var moves []result.Move
	if whole {
		var assigned changes
		moves, assigned = f.assignments(old.Plan, now.Plan, names, all)
		unreached = slices.Concat(unreached, assigned, f.permitted(names, all, found))
	}
	unreached.redact()
	c := result.Comparison{
		Profiles: []result.ProfileChanges{}, Moves: append([]result.Move{}, moves...), Diagnostics: blockingFaults(now, names),
		Edits: group(append(slices.Clip(names), ""), append(slices.Clip(found), unreached)),
	}
	c.Direction = overall(c.Edits, func(e result.Edit) result.Direction { return e.Direction })
	for i, name := range names {
		c.Profiles = append(c.Profiles,
			result.ProfileChanges{Name: name, Direction: found[i].direction(), Changes: found[i].effective()})
	}
	countHosts(&c, now.Plan)
	for i := range c.Edits {
		c.Edits[i].Profiles = after.Fold(c.Edits[i].Profiles)
	}
	return c
}

// installed compares what the profiles put on a machine.
func (p *pair) installed() {
	p.settings()
	p.classifierRemoved()
	p.servers("mcp", p.before.MCP, p.after.MCP, true)
	p.sideEffects()
	p.seal()
	p.guardRules("", p.before.Guard, p.after.Guard)
	p.protect()
	p.bans()
	p.boundary()
	p.files()
}

func (p *pair) compare() {
	p.installed()
	p.targets()
	p.blameDrops()
	p.floors()
	p.exceptions()
	p.tests()
	p.ignores()
}

// readable reports whether the profile was merged from all that its authors wrote.
func readable(p *resolve.Profile) bool {
	unresolved := func(form *resolve.Profile) bool { return !form.Resolved }
	return !slices.ContainsFunc(p.Forms(), unresolved) && !slices.ContainsFunc(p.Lineage(), func(ancestor *resolve.Profile) bool {
		return ancestor.Source.Faults.Has(diag.Error)
	})
}

// faultOf returns the error that keeps a profile from being read.
func faultOf(p *resolve.Profile) result.Diagnostic {
	return firstError(slices.Concat(lists.Map(p.Forms(), (*resolve.Profile).Faults)...), p.Fleet.Fatal)
}

func firstError(faults ...diag.List) result.Diagnostic {
	return lists.Find(slices.Concat(faults...), func(d result.Diagnostic) bool { return d.Severity == diag.Error })
}

func (c *changes) unresolved(fault result.Diagnostic, old bool) { c.incomparable("policy", fault, old) }

func (c *changes) incomparable(key string, fault result.Diagnostic, old bool) {
	at := cause{tree.Origin{Pos: tree.Pos{File: fault.File, Line: int32(fault.Line), Column: int32(fault.Column)}}, old}
	c.add(unclassified, key, at, "cannot be compared").Detail = fault.Summary
}

// unreadable reports a fault that leaves every profile of the fleet in doubt.
func unreadable(fleet *resolve.Fleet, old bool) (found changes) {
	if fault := firstError(fleet.Unreadable, fleet.Fatal); fault.Check != "" {
		found.unresolved(fault, old)
	}
	return found
}

// blockingFaults returns the errors that keep some of the named profiles from being compared.
func blockingFaults(side Side, names []string) diag.List {
	fleet := side.Fleet
	faults := slices.Concat(fleet.Unreadable, fleet.Fatal)
	if side.Plan != nil {
		faults = append(faults, side.Plan.Faults...)
	}
	for _, name := range names {
		if p := concrete(fleet, name); p != nil && !readable(p) {
			for _, form := range p.Forms() {
				violations := floor.Check(form)
				_, boundary := isolation.Read(form, violations)
				faults = slices.Concat(faults, form.Faults(), violations, boundary)
			}
		}
	}
	return faults.Errors().Merged()
}
