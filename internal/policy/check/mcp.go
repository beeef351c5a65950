package check

import (
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
)

var (
	incompleteServer = diag.Define("incomplete-mcp-server", diag.Error)
	serverByName     = diag.Define("mcp-server-by-name", diag.Note)
)

func checkMCP(r *run) {
	for _, key := range []string{catalog.KeyAllowedServers, catalog.KeyDeniedServers} {
		for _, entry := range r.view.Written(key).Entries() {
			if name := catalog.ListedName(entry); name != nil && len(entry.Fields) == 1 {
				r.Add(serverByName, name.Pos, "a server's name is no control").Key(key).
					Detail("People choose their servers' names. Use serverUrl or serverCommand.")
			}
		}
	}
	if r.MCP != nil {
		(&shape{r, client.Layer{Scope: catalog.Managed}, catalog.ServerRoot()}).report(catalog.ReadServers(r.MCP))
	}
}
