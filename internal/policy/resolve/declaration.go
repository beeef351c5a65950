package resolve

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// checkFloorKeys validates the names in delegate and forbid.
func (p *Profile) checkFloorKeys(extraKeys *tree.Node) {
	s := p.Source
	for _, key := range slices.Concat(s.Delegate.Entries(), s.Forbid.Entries()) {
		entry := catalog.Root()
		if key.Text == "mcp" || key.Text == "files" && s.Forbid.Find("files") != key ||
			strings.HasPrefix(key.Text, "mcp.") || extraKeys.Find(key.Text) != nil {
			continue
		}
		for name := range strings.SplitSeq(key.Text, ".") {
			known := entry.ChildNames()
			if entry.Child("*") != nil {
				known = entry.Choices()
			}
			if len(known) > 0 && !slices.Contains(known, name) {
				p.declared.Add(unknownName, key.Pos, "there is no settings key %q", key.Text).Detail("%s", text.Suggest(name, known))
				break
			}
			entry = entry.Child(name)
		}
	}
	for name, value := range map[string]*tree.Node{"delegate": s.Delegate, "approve": s.Approve} {
		if value != nil && !p.HasFloor() && len(s.OnBlocks) == 0 {
			p.declared.Add(noEffect, value.Pos, "%s does nothing in a profile with no floor", name).
				Detail("It opens a side door of this profile's own floor. Move it beside the floor that is in the way.")
		}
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
	p.checkFloorKeys(p.Fleet.Config.ExtraKeys)
	p.checkApproval()
	checkProtect(s.Protect, &p.declared)
	p.checkGuard()
}
