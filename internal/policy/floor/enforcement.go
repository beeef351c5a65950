package floor

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// checkEnforcement keeps the sandbox on where an ancestor's protect block or sandbox lists rely on it.
// The sandbox itself may be in no floor:
// a descendant may then adjust it, but may not switch it off or open a way out of it.
func checkEnforcement(p *resolve.Profile, found *outcome) {
	if p.OnlyIsolated() {
		return // the boundary takes the sandbox's place
	}
	var relying *tree.Node
	enforced := false
	for _, holder := range p.Parent.Lineage() {
		own := cmp.Or(holder.Source.Protect, holder.Source.Floor.Get(catalog.KeySandbox))
		relying = cmp.Or(own, relying)
		before := enforced
		enforced = relying != nil && holder.HandedDown().Managed.Lookup(catalog.KeySandboxEnabled).IsTrue()
		switch {
		case enforced && own != nil:
			newCheck(holder, p, p.Without(holder), found).sandboxStays(relying)
		case enforced && !before:
			// The floor is an ancestor's, whose exceptions therefore count too.
			newCheck(holder, p, p.Without(holder.Lineage()...), found).sandboxStays(relying)
		}
	}
}

func (c *check) sandboxStays(relying *tree.Node) {
	refuse := func(key string, value *tree.Node, how string) {
		if c.delegated(key) || value != nil && c.reported(value) || value == nil && c.floor.Lookup(key) != nil {
			return
		}
		at := c.droppedAt(key, nil)
		if value != nil {
			at = value.Pos
		}
		c.violation(at, relying, key, "%s %s", key, how).
			Detail("Only the sandbox keeps a script from what the floor protects. "+
				askForAnyApproval, strconv.Quote(c.holder.Name), key)
	}
	held := c.holder.HandedDown()
	var was, now *client.View
	for _, system := range c.subject.Systems() {
		if !held.View(system).Sandbox().On() {
			continue
		}
		switch sandbox := c.result.View(system).Sandbox(); {
		case !sandbox.Switch().IsTrue():
			refuse(catalog.KeySandboxEnabled, sandbox.Switch(), "switches the sandbox off")
			return
		case !sandbox.On():
			refuse(catalog.KeySandboxPlatforms, sandbox.Platforms(), "switches the sandbox off on "+system.Name())
			return
		}
		was, now = held.View(system, resolve.Snippets...), c.result.View(system, resolve.Snippets...)
	}
	if was == nil {
		return
	}
	for _, key := range catalog.SandboxLocks {
		want, got := held.Managed.Lookup(key), c.result.Managed.Lookup(key)
		if want != nil && catalog.Lookup(key).IsStrictest(want) && !tree.Equal(want, got) {
			refuse(key, got, "is loosened")
		}
	}
	known := was.Sandbox().Exits()
	for _, exit := range now.Sandbox().Exits() {
		isOld := slices.ContainsFunc(known, func(old client.Setting) bool {
			return old.Key == exit.Key && tree.Equal(old.Value, exit.Value)
		})
		if !isOld && !c.reported(exit.Value) && !c.allowed(exit.Key, exit.Value, valueAt(strings.Split(exit.Key, "."), exit.Value)) {
			refuse(exit.Key, exit.Value, "opens a way out of the sandbox with "+exit.Value.String())
		}
	}
}
