package floor

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// hooksRun reports a setting that leaves a hook of the floor in place, and stops it from working.
func (c *check) hooksRun() {
	for _, hook := range catalog.HooksIn(c.floor) {
		// A snippet can block a hook, and cannot be relied on to admit it.
		for _, snippets := range [][]catalog.Scope{nil, resolve.Snippets} {
			if c.blocked(c.result.View(catalog.AnySystem, snippets...).HookBlock(hook), hook.Node, "a "+hook.Event+" hook") {
				break
			}
		}
	}
}

// pluginsLoad is hooksRun for the plugins that the floor switches on.
func (c *check) pluginsLoad() {
	for _, plugin := range catalog.EnabledPlugins(c.floor) {
		c.blocked(c.result.View(catalog.AnySystem).PluginBlock(plugin.Name), plugin.Value, "the plugin "+plugin.Name)
	}
}

// blocked reports a block on a part of the floor, unless there is none, or the floor itself writes it.
func (c *check) blocked(block client.Setting, held *tree.Node, what string) bool {
	own := c.floor.Lookup(block.Key)
	if block.Value == nil || tree.Equal(own, block.Value) || slices.Contains(own.Entries(), block.Value) {
		return false
	}
	at := block.Value.Pos
	if lost := tree.Missing(own, block.Value); len(lost) > 0 && block.Value.Kind == tree.List {
		at = c.droppedAt(block.Key, lost[0])
	}
	c.violation(at, held, block.Key, "%s stops %s from working", block.Key, what)
	return true
}
