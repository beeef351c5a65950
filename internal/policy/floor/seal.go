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
	system := c.subject.Systems()[0]
	view := c.subject.Sealed(c.result).View(system)
	open, _ := view.OpenLoopholes()
	if len(open) == 0 {
		return
	}
	held := c.subject.Sealed(c.holder.HandedDown()).View(system)
	alreadyOpen, _ := held.OpenLoopholes()
	for _, loophole := range open {
		opener := view.LoopholeOpener(loophole)
		if opener.Value == nil || !held.Has(loophole) || slices.Contains(alreadyOpen, loophole) || c.reported(opener.Value) {
			continue
		}
		if test := valueAt(strings.Split(opener.Key, "."), opener.Value); !c.allowed(opener.Key, opener.Value, test) {
			how := "lets people's own files run programs through " + loophole.Name
			c.refuse(refusal{key: opener.Key, value: opener.Value, how: how, held: seal, test: test})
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
