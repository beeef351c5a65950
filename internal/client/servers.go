package client

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// ServerBlock returns the value that is sure to keep a server from starting, or nil.
// It knows the command and the URL only of a server that the managed files define.
func (v *View) ServerBlock(server string) *tree.Node {
	servers := v.Servers()
	defined := slices.IndexFunc(servers, func(field tree.Field) bool { return catalog.ServerName(field.Name) == server })
	for _, entry := range v.Written(catalog.KeyDeniedServers).Entries() {
		if catalog.ServerName(catalog.ListedName(entry).Str()) == server || defined >= 0 && catalog.Denies(entry, servers[defined].Value) {
			return entry
		}
	}
	switch allowed := v.AllowedServers(); {
	case defined >= 0: // no allowlist applies to these
	case v.servers != nil:
		return v.servers // managed-mcp.json excludes all others
	case allowed.Is(tree.List) && len(allowed.Items) == 0:
		return allowed
	}
	return nil
}

// AllowedServers returns the allowlist in force, or nil if every server is admitted.
func (v *View) AllowedServers() *tree.Node {
	if v.Discards(catalog.KeyAllowedServers) {
		return v.managed.Get(catalog.KeyAllowedServers)
	}
	return v.Written(catalog.KeyAllowedServers)
}

// ShutsOutOwnServers reports whether no MCP server of a person's or a repository's can start.
func (v *View) ShutsOutOwnServers() bool {
	admitsNone := v.Discards(catalog.KeyAllowedServers) && v.managed.Get(catalog.KeyAllowedServers).IsEmpty()
	pluginsOnly := v.managed.Get(catalog.KeyPluginsOnly)
	return v.servers != nil || admitsNone || pluginsOnly.IsTrue() || pluginsOnly.Find("mcp") != nil
}

// Servers returns the MCP servers that the managed files define.
func (v *View) Servers() []tree.Field {
	return slices.Concat(v.servers.Members(), v.managed.Get(catalog.KeyManagedServers).Members())
}

// StartedServers returns those of Servers that nothing blocks.
func (v *View) StartedServers() []tree.Field {
	return lists.Filter(v.Servers(), func(server tree.Field) bool { return v.ServerBlock(catalog.ServerName(server.Name)) == nil })
}

// ServerNames returns the MCP servers that the settings name, as the names of their tools spell them.
func (v *View) ServerNames() []string {
	defined := slices.Concat(v.servers.Members(), v.Written(catalog.KeyManagedServers).Members())
	names := lists.Map(defined, func(server tree.Field) string { return server.Name })
	allowed := lists.Map(v.Written(catalog.KeyAllowedServers).Entries(), catalog.ListedName)
	names = slices.Concat(names, lists.Collect(allowed, (*tree.Node).Str), v.Written(catalog.KeyProjectServers).Strings())
	return lists.Map(names, catalog.ServerName)
}
