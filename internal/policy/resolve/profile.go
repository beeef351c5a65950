package resolve

import (
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Profile is one form of a profile or of its variant, with everything that it inherits.
type Profile struct {
	// Name is NAME.FRAGMENT for a variant.
	Name string
	// System is the one that this form is for, or catalog.AnySystem if the profile has no other form.
	System catalog.System
	// Source is the block as read for that system. It holds the floors, protect, guard and tests of its fragments and on blocks too.
	Source  *syntax.Profile
	Fleet   *Fleet
	Parent  *Profile
	Targets []NamedTarget
	// Floors are the parts that Source joins: one for each fragment, and then the profile's own.
	Floors []*Floor

	// Reopened caches, for a sandbox path that a descendant allows, the entry of this profile's floor that it overlaps, or nil.
	Reopened parallel.Memo[*tree.Node, *tree.Node]

	// Resolved is false if a fault kept the profile from being merged; the fields below are then empty.
	Resolved bool
	// Documents are final: exceptions applied and derived values added. Managed is never nil.
	Documents
	// Written are the documents with exceptions applied and nothing derived, so every value in them has an author.
	Written Documents
	// Exceptions are those that apply to this profile, the root's first. ExceptionFaults is what is wrong with them.
	Exceptions      []Exception
	ExceptionFaults diag.List
	// Bans are those in force, the root's first.
	Bans []Ban
	// BannedHosts are the Hosts of all of those.
	BannedHosts []*tree.Node
	// Shipped are the file blocks that it installs, the root's first.
	Shipped []Shipped

	// declared and dropFaults are the faults in the profile's own block, which its descendants inherit;
	// derived are those found while deriving values, which they do not.
	declared, dropFaults, derived diag.List
	broken, linked                bool
	depth, size                   int

	forms                 map[catalog.System]*Profile // nil if this one stands for all
	variant, variantNames *tree.Node                  // its own fragment if it is a variant, and the list that it has or inherits
	variants              []*Profile

	steps     []step
	parts     []part
	fragments []*syntax.Fragment
	files     []Shipped
	ownFloor  bool

	merging, finishing sync.Once
	handedDown         Documents
}

// Abstract reports whether nothing is built for the profile itself. That is also true of a profile that has variants.
func (p *Profile) Abstract() bool { return p.Source.Abstract.IsTrue() || p.variants != nil }

// Bypass reports whether the profile asks for bypassPermissions.
func (p *Profile) Bypass() bool { return p.Isolation.Get("bypass").IsTrue() }

// Lineage returns the profile's ancestors, root first, and then the profile.
func (p *Profile) Lineage() []*Profile {
	var lineage []*Profile
	for ancestor := p; ancestor != nil; ancestor = ancestor.Parent {
		lineage = append(lineage, ancestor)
	}
	slices.Reverse(lineage)
	return lineage
}

// Faults returns what resolving found wrong with the profile, its ancestors and its fragments.
// An abstract profile's result is checked only through its descendants.
func (p *Profile) Faults() diag.List {
	var faults diag.List
	for _, ancestor := range p.Lineage() {
		if faults = append(faults, ancestor.declared...); !ancestor.broken && !p.Fleet.tooLarge {
			ancestor.HandedDown()
			faults = append(faults, ancestor.dropFaults...)
		}
	}
	if p.Abstract() {
		return faults
	}
	return slices.Concat(faults, p.ExceptionFaults, p.derived)
}

// Silences reports whether an ignore block or an exception lifts that finding for this profile.
func (p *Profile) Silences(d result.Diagnostic) bool {
	if diag.Lookup(d.Check).Waivable && slices.ContainsFunc(p.Exceptions, func(e Exception) bool { return e.Waive.Find(d.Check) != nil }) {
		return true
	}
	return d.Severity != diag.Error && slices.ContainsFunc(p.Ignores(), func(i *syntax.Ignore) bool {
		return i.Check == d.Check && strings.Contains(d.Summary+" "+d.Detail, i.Containing)
	})
}

// Ignores returns the ignore blocks that reach the profile, the root's first.
func (p *Profile) Ignores() (reaching []*syntax.Ignore) {
	for _, holder := range p.Lineage() {
		for _, ignore := range holder.Source.Ignores {
			if ignore.Descendants || holder.Source.Name == p.Source.Name {
				reaching = append(reaching, ignore)
			}
		}
	}
	return reaching
}

// HandedDown returns what a child starts from: no exceptions, and no derived values.
// An ancestor is merged once, by whoever needs it first.
func (p *Profile) HandedDown() Documents {
	p.merging.Do(func() { p.handedDown = p.Inherited().apply(p.steps, &p.dropFaults) })
	return p.handedDown
}

// Inherited returns what the profile inherits.
func (p *Profile) Inherited() Documents {
	if p.Parent == nil {
		return Documents{Managed: tree.NewObject(p.Source.Origin)}
	}
	d := p.Parent.HandedDown()
	d.Isolation = d.Isolation.With(nil, "bypass")
	return d
}

// finish applies the exceptions and derives values, once.
func (p *Profile) finish() {
	p.finishing.Do(func() {
		if p.broken || p.Fleet.tooLarge {
			return
		}
		p.Exceptions = p.applicableExceptions()
		p.Written, p.Shipped = p.relaxed(nil, &p.ExceptionFaults), p.shippedWith(p.Exceptions, &p.ExceptionFaults)
		for _, e := range p.Exceptions {
			p.Fleet.checkExpiry(e.Exception, &p.ExceptionFaults)
		}
		p.Documents = p.Written
		p.derive()
		p.checkSize()
		p.Resolved = true
	})
}

// Adding returns a copy of a resolved profile with more managed settings, as if its block had them. The fleet is not changed.
func (p *Profile) Adding(managed *tree.Node) *Profile {
	wider := p.linkedCopy()
	wider.System, wider.Floors, wider.forms, wider.ownFloor = p.System, p.Floors, p.forms, p.ownFloor
	wider.steps, wider.parts, wider.fragments, wider.files = p.steps, p.parts, p.fragments, p.files
	wider.merging.Do(func() { wider.handedDown = p.HandedDown().merge(Documents{Managed: managed}) })
	wider.finish()
	return wider
}
