package diff

import "github.com/ccfleet/ccfleet/internal/tree"

// servers compares MCP servers by name. An exclusive set shuts all other servers out while it is present.
func (c *changes) servers(key string, before, after *tree.Node, exclusive bool) {
	switch {
	case !exclusive || (before == nil) == (after == nil): // only the servers can differ
	case after == nil:
		c.add(looser, key, was(before.Origin), "is no longer set").Detail = "Without managed-mcp.json, people can add servers of their own."
		return
	default:
		c.add(stricter, key, is(after.Origin), "is set").Detail = "managed-mcp.json shuts out every server that it does not list."
	}
	tree.EachChangedField(before, after, func(name string, before, after *tree.Node) {
		direction := unclassified
		if before == nil {
			direction = looser
		} else if after == nil {
			direction = stricter
		}
		change := c.replaced(direction, tree.JoinKey(key, name), before, after)
		if direction == unclassified && tree.Equal(before.With(nil, "timeout"), after.With(nil, "timeout")) {
			change.neutral("Only its time limit changes.")
		}
	})
}
