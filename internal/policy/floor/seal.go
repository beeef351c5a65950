package floor

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/tree"
)

// seal checks that the subject keeps the holder's seal, and reopens none of the loopholes that it closes.
func (c *check) seal() {
	seal := c.holder.Source.Seal
	switch {
	case !seal.IsTrue():
		return
	case c.result.Seal == nil:
		c.violation(c.droppedAt("seal", nil), seal, "seal", "seal is dropped")
		return
	case !c.result.Seal.IsTrue():
		c.violation(c.result.Seal.Pos, seal, "seal", "seal is switched off")
		return
	}
	systems := c.subject.Systems()
	view := c.result.Sealed(systems).View(systems[0])
	open, _ := view.OpenLoopholes()
	if len(open) == 0 {
		return
	}
	alreadyOpen, _ := c.holder.HandedDown().Sealed(systems).View(systems[0]).OpenLoopholes()
	for _, loophole := range open {
		opener := view.LoopholeOpener(loophole)
		if opener.Value == nil || slices.Contains(alreadyOpen, loophole) || c.reported(opener.Value) {
			continue
		}
		if !c.allowed(opener.Key, opener.Value, valueAt(strings.Split(opener.Key, "."), opener.Value)) {
			c.violation(opener.Value.Pos, seal, opener.Key, "%s lets people's own files run programs through %s", opener.Key, loophole.Name)
		}
	}
}

// widensSeal refuses, under seal, another marketplace from which people's own settings could load plugins.
func (c *check) widensSeal(a addition) (*tree.Node, string) {
	if seal := c.holder.Source.Seal; seal.IsTrue() && !a.value.IsEmpty() {
		return seal, "lets people's own files load more programs"
	}
	return nil, ""
}

// widensSealedServers does the same for allowed MCP servers. With a managed-mcp.json, people's own servers never load.
func (c *check) widensSealedServers(a addition) (*tree.Node, string) {
	if c.result.MCP != nil {
		return nil, ""
	}
	return c.widensSeal(a)
}
