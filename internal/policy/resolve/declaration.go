package resolve

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// NamesKey reports whether an entry of delegate or forbid names a dotted key, or one above it. A star stands for any text.
func NamesKey(entry, key string) bool {
	return pattern.MatchStars(entry, key) || pattern.MatchStars(entry+".*", key)
}

// checkFloorKeys validates the names in delegate and forbid.
func (p *Profile) checkFloorKeys() {
	s := p.Source
	for _, key := range slices.Concat(s.Delegate.Entries(), s.Forbid.Entries()) {
		others := append(p.Fleet.Config.ExtraKeys.Strings(), "mcp")
		if !slices.Contains(s.Forbid.Entries(), key) {
			others = append(others, "files", "guard."+GuardVariables)
		}
		isOther := func(other string) bool { return pattern.MatchStars(key.Text, other) || NamesKey(other, key.Text) }
		if !slices.ContainsFunc(others, isOther) {
			p.checkKey(key)
		}
	}
	for name, value := range map[string]*tree.Node{"delegate": s.Delegate, "approve": s.Approve} {
		if value != nil && !p.HasFloor() && len(s.OnBlocks) == 0 {
			p.declared.Add(noEffect, value.Pos, "%s does nothing in a profile with no floor", name).
				Detail("It opens a side door of this profile's own floor. Move it beside the floor that is in the way.")
		}
	}
}

// checkKey reports a dotted key that the catalog lacks. It reads no further than the first name with a star.
func (p *Profile) checkKey(key *tree.Node) {
	entry := catalog.Root()
	for name := range strings.SplitSeq(key.Text, ".") {
		known := entry.ChildNames()
		if entry.Child("*") != nil {
			known = entry.Choices()
		}
		if len(known) > 0 && !slices.ContainsFunc(known, func(child string) bool { return pattern.MatchStars(name, child) }) {
			p.declared.Add(unknownName, key.Pos, "there is no settings key %q", key.Text).Detail("%s", text.Suggest(name, known))
			return
		}
		entry = entry.Child(name)
	}
}

// checkDeclaration finds the faults that a profile's own block shows.
func (p *Profile) checkDeclaration() {
	s := p.Source
	if s.Abstract.IsTrue() {
		for name, value := range map[string]*tree.Node{"targets": s.Targets, "isolation.bypass": s.Isolation.Get("bypass")} {
			if value != nil && !value.IsFalse() {
				p.declared.Add(noEffect, value.Pos, "%s does nothing in an abstract profile", name).
					Detail("It is not inherited, and nothing is written for this profile. Set it in each descendant that needs it.")
			}
		}
	}
	for _, ignore := range s.Ignores {
		switch check := diag.Lookup(ignore.Check); {
		case check == nil:
			unknownCheck(&p.declared, ignore.Pos, ignore.Check, diag.Names())
		case check.Severity == diag.Error:
			p.declared.Add(noEffect, ignore.Pos, "ignore cannot silence the error %s", check.Name).Detail("%s", howToLift(check))
		}
	}
	p.checkFloorKeys()
	p.checkApproval()
	checkProtect(s.Protect, &p.declared)
	for _, part := range p.parts {
		if !s.Incomplete && !p.broken {
			checkBans(part.Bans, &p.declared)
		}
	}
	p.checkGuard()
}
