package resolve

import "github.com/ccfleet/ccfleet/internal/tree"

// Adding returns what a resolved form would be if its block also had those managed settings. The fleet stays as it is.
func (p *Profile) Adding(managed *tree.Node) *Profile {
	wider := p.linkedCopy()
	wider.System, wider.Floors, wider.forms, wider.ownFloor = p.System, p.Floors, p.forms, p.ownFloor
	wider.steps, wider.parts, wider.fragments, wider.files = p.steps, p.parts, p.fragments, p.files
	wider.merging.Do(func() { wider.handedDown = p.HandedDown().merge(Documents{Managed: managed}) })
	wider.finish()
	return wider
}
