package floor

import (
	"cmp"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// serversKey is a profile's mcp attribute.
const serversKey = "mcp"

// servers checks each MCP server that the subject adds or changes. A server is judged whole, since even a lost argument changes what runs.
func (c *check) servers(list string, base, result *tree.Node) {
	var plain *catalog.Entry
	vouched := c.holder.HandedDown().Managed.Get(catalog.KeyAllowedServers)
	for _, fragment := range c.subject.Approved(c.holder) {
		vouched = plain.Merge(vouched, fragment.Settings.Get(catalog.KeyAllowedServers))
	}
	tree.EachChangedField(base, result, func(name string, before, server *tree.Node) {
		if server == nil || catalog.Vouches(vouched, server) || tree.Equal(before.With(nil, "timeout"), server.With(nil, "timeout")) {
			return
		}
		r := refusal{key: tree.JoinKey(list, name), value: server, held: cmp.Or(c.floor.Get(catalog.KeyAllowedServers), c.whole())}
		r.test = func(f *resolve.Fragment) bool {
			added := f.MCP.Get(name)
			if list != serversKey {
				added = f.Settings.Get(list, name)
			}
			return added != nil && tree.Equal(plain.Merge(before, added), server)
		}
		if c.allowed(r.key, server, r.test) {
			return
		}
		if before != nil {
			change := tree.Diff(before, server, r.key)[0]
			r.value = cmp.Or(change.After, tree.NewString("", tree.Origin{Pos: c.droppedAt(change.Key(), nil)}))
		}
		r.how, r.or = "sends data to an MCP server", " They can also list its URL in "+catalog.KeyAllowedServers+"."
		if catalog.ServerRunsProgram(server) {
			r.how = "runs a program outside the sandbox"
			r.or = " They can also list its exact command in " + catalog.KeyAllowedServers + ", if no variable or helper changes what runs."
		}
		c.refuse(r)
	})
}
