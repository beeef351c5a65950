package floor

import (
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// serversKey is a profile's mcp attribute.
const serversKey = "mcp"

// servers checks each MCP server that the subject adds or changes. A server is judged whole, since even a lost argument changes what runs.
func (c *check) servers(list string, base, result *tree.Node) {
	allowlist, vouched := c.floor.Get(catalog.KeyAllowedServers), c.holder.HandedDown().Managed.Get(catalog.KeyAllowedServers)
	for _, fragment := range c.subject.Approved(c.holder) {
		added := fragment.Settings.Get(catalog.KeyAllowedServers)
		if vouched = (*catalog.Entry)(nil).Merge(vouched, added); allowlist != nil {
			allowlist = (*catalog.Entry)(nil).Merge(allowlist, added)
		}
	}
	tree.EachChangedField(base, result, func(name string, before, server *tree.Node) {
		key := tree.JoinKey(list, name)
		runsProgram := server != nil && catalog.UnlistedProgram(vouched, server) != nil
		if !runsProgram && (server == nil || allowlist == nil || catalog.ServerListed(allowlist, name, server)) {
			return
		}
		test := func(f *resolve.Fragment) bool {
			added := f.MCP.Get(name)
			if list != serversKey {
				added = f.Settings.Get(list, name)
			}
			return added != nil && tree.Equal((*catalog.Entry)(nil).Merge(before, added), server)
		}
		if c.allowed(key, server, test) {
			return
		}
		at := server.Pos
		if before != nil {
			change := tree.Diff(before, server, key)[0]
			if at = c.droppedAt(change.Key(), nil); change.After != nil {
				at = change.After.Pos
			}
		}
		const remedy = "Remove this, or ask the owners of %q to list it in the floor's %s%s."
		if runsProgram {
			c.violation(at, c.whole(), key, "%s runs a program outside the sandbox", key).
				Detail("%s", c.remedy(test, remedy, c.holder.Name, catalog.KeyAllowedServers,
					" by its exact command, with no variable or helper that changes what runs"))
		} else {
			c.violation(at, allowlist, key, "%s is not in %s", key, catalog.KeyAllowedServers).
				Detail("%s", c.remedy(test, remedy, c.holder.Name, catalog.KeyAllowedServers, ""))
		}
	})
}

// approvesProjectServers refuses a setting that approves the servers in any repository's .mcp.json in advance.
func (c *check) approvesProjectServers(a addition) (*tree.Node, string) {
	if a.value.IsEmpty() || a.value.IsFalse() || c.subject.View(catalog.AnySystem).ShutsOutOwnServers() {
		return nil, ""
	}
	return c.whole(), "lets any cloned repository start a program without a prompt"
}
