package diff

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

const sealKey = "seal"

// seal reports a seal that comes or goes as one change, in the place of the values that it stands for.
// One of those that has another direction, as when it stops a snippet's hook, is still listed.
func (p *pair) seal() {
	before, after := p.before.Seal, p.after.Seal
	if before.IsTrue() == after.IsTrue() {
		return
	}
	direction, why := looser, "A person's or a repository's settings can again run programs outside the sandbox."
	if after.IsTrue() {
		direction, why = stricter, "It closes ways for a person's or a repository's settings to run programs outside the sandbox."
	}
	p.changes = slices.DeleteFunc(p.changes, func(c change) bool {
		return c.standsFor(sealKey) && (c.Direction == direction || c.Direction == same)
	})
	p.replaced(direction, sealKey, before, after).Detail = why
}

// floorSeal returns the seal that a profile's descendants are held to, or nil. The profile may be nil.
func floorSeal(p *resolve.Profile) (seal *tree.Node) {
	for ; p != nil; p = p.Parent {
		if p.Source.Seal.IsTrue() {
			seal = p.Source.Seal
		}
	}
	return seal
}
