package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// withPlaceholders resolves the old policy again, with an empty placeholder profile for each added one.
// An added profile is compared with its placeholder, since it does not inherit its parent's targets, bypass, tests or exceptions.
func (f *fleets) withPlaceholders() *resolve.Fleet {
	var placeholders []*syntax.Profile
	for _, p := range onlyIn(f.after, f.before) {
		if ancestor := f.oldAncestor(p); ancestor != nil {
			placeholders = append(placeholders, &syntax.Profile{
				Declaration: syntax.Declaration{Origin: p.Source.Origin, Name: placeholderName(p)},
				Extends:     tree.NewString(ancestor.Source.Name, p.Source.Origin), Targets: p.Source.Targets,
			})
		}
	}
	// The variants of one profile share a placeholder.
	return f.before.With(lists.UniqueBy(placeholders, func(p *syntax.Profile) string { return p.Name }))
}

// placeholderName returns the name of a profile's placeholder. Its spaces keep any exception from matching it.
func placeholderName(p *resolve.Profile) string { return p.Source.Name + " as inherited" }

// oldAncestor returns the nearest of a new profile's ancestors that the old policy had, or nil.
// It may be the profile, if that was abstract.
func (f *fleets) oldAncestor(p *resolve.Profile) *resolve.Profile {
	for ; p != nil; p = p.Parent {
		for _, name := range []string{p.Source.Name, f.oldNames[p.Name]} {
			if old := f.before.Profile(name); old != nil {
				return old
			}
		}
	}
	return nil
}

// added reports a new profile, and what it may allow beyond what it inherits from the old policy.
func (p *pair) added() {
	profile, ancestor := p.after, p.oldAncestor(p.after)
	added := func() *change {
		return p.add(unclassified, "profile", is(profile.Source.Origin), "%q is added", profile.Name)
	}
	if ancestor != nil {
		variant := strings.TrimPrefix(profile.Name, profile.Source.Name)
		p.before = cmp.Or(p.placeholders().Profile(placeholderName(profile)+variant), p.placeholders().Profile(placeholderName(profile)))
	}
	if p.before == nil || !readable(p.before) {
		if profile.Bypass() {
			p.add(looser, "isolation.bypass", is(profile.Isolation.Get("bypass").Origin), "is set to true")
		}
		p.unconfined(nil)
		added().Detail = "It inherits from no profile of the old policy, so there is nothing to compare it with."
		return
	}
	p.changes = p.compareSystems(p.before, profile).loosenings()
	if p.unconfined(ancestor); len(p.changes) == 0 {
		added().neutral("It allows nothing beyond what it inherits from " + ancestor.Name + ".")
	} else {
		added().neutral("It is compared with what it inherits from " + ancestor.Name + ".")
	}
}

// unconfined reports a new profile that has less around it than its ancestor, which may be nil, or nothing around its commands.
func (p *pair) unconfined(ancestor *resolve.Profile) {
	isolated := func(profile *resolve.Profile) bool {
		return profile.OnlyIsolated() || profile.Isolation.Get("external") != nil
	}
	at := is(cmp.Or(p.after.Source.Targets, tree.NewList(p.after.Source.Origin)).Origin)
	open := lists.Filter(p.after.TargetSystems(), func(system catalog.System) bool {
		return system != catalog.Windows && !p.after.On(system).View(system).Sandbox().On()
	})
	switch {
	case isolated(p.after):
	case ancestor != nil && ancestor.OnlyIsolated():
		p.add(looser, "targets", at, "leave out the boundary that %q has", ancestor.Name).
			Detail = "Targets are not inherited, so this profile's settings can be installed on a host."
	case len(open) > 0:
		p.add(looser, catalog.KeySandboxEnabled, at, "is not on for %s, in the new profile %q",
			text.Series(lists.Map(open, catalog.System.Name), "and"), p.after.Source.Name).
			Detail = "Its commands run with all of the person's rights. Extend a profile that has the sandbox."
	}
}

// oldSiblings returns what the old policy built under the name of a new variant's profile, or nil.
func (f *fleets) oldSiblings(variant *resolve.Profile) []*resolve.Profile {
	if variant.Name == variant.Source.Name || !isBuilt(f.before, variant.Source.Name) {
		return nil
	}
	siblings := f.before.Profile(variant.Source.Name).Variants()
	if slices.ContainsFunc(siblings, func(sibling *resolve.Profile) bool { return !readable(sibling) }) {
		return nil
	}
	return siblings
}

// addedVariant reports a new variant by what it allows beyond the old one that is closest to it.
func (p *pair) addedVariant() {
	var closest *resolve.Profile
	for _, sibling := range p.oldSiblings(p.after) {
		found := p.compareSystems(sibling, p.after).loosenings()
		if closest == nil || len(found) < len(p.changes) {
			closest, p.changes = sibling, found
		}
	}
	p.add(same, "profile", is(p.after.Source.Origin), "%q is added", p.after.Name).neutral("It is compared with " + closest.Name + ".")
}
