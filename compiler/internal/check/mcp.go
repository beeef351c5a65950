package check

import (
	"regexp"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	incompleteServer = diag.Define("incomplete-mcp-server", diag.Error)
	serverByName     = diag.Define("mcp-server-by-name", diag.Note)
)

var serverName = regexp.MustCompile(`^[\w-]+$`)

func checkMCP(r *run) {
	for _, key := range []string{client.KeyAllowedServers, client.KeyDeniedServers} {
		for _, entry := range r.view.Written(key).Entries() {
			switch name := client.ListedName(entry); {
			case entry.Kind == tree.Object && len(entry.Fields) != 1:
				r.Add(incompleteServer, entry.Pos, "an entry of %s names a server in %d ways", key, len(entry.Fields)).Key(key).
					Detail("The client rejects the entry. Give it exactly one of serverUrl, serverCommand and serverName.")
			case key == client.KeyAllowedServers && name.Is(tree.String) && !serverName.MatchString(name.Text):
				r.Add(invalidValue, name.Pos, "%s cannot name a server", name).Key(key).
					Detail(`The client rejects the entry. Use letters, digits, "-" and "_".`)
			case name != nil:
				r.Add(serverByName, name.Pos, "a server's name is no control").Key(key).
					Detail("People choose their servers' names. Use serverUrl or serverCommand.")
			}
		}
	}
	if r.MCP == nil {
		return
	}
	s := shape{r, client.Layer{Scope: client.Managed}, client.ServerRoot()}
	s.value(r.MCP, s.root.Types, s.root, "mcp")
	for _, server := range r.MCP.Fields {
		if needs := client.ServerNeeds(server.Value); server.Value.Get(needs) == nil {
			r.Add(incompleteServer, server.At, "MCP server %q has no %s", server.Name, needs).Key("mcp." + server.Name).
				Detail(`The client cannot start it. Write { type = "http", url = "..." } or { command = "...", args = [...] }.`)
		}
	}
}
