package resolve

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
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
