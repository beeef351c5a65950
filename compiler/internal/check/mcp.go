package check

import (
	"slices"
	"sync"

	"github.com/ccfleet/ccfleet/internal/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/schema"
)

var incompleteServer = diag.Define("incomplete-mcp-server", diag.Error)

var serverCatalog = sync.OnceValue(func() *catalog.Entry {
	return catalog.Build([]schema.Key{
		{Path: "*", Type: "object"},
		{Path: "*.type", Type: "string", Values: []string{"stdio", "http", "streamable-http", "sse", "ws"}},
		{Path: "*.command", Type: "string"},
		{Path: "*.args", Type: "array<string>"},
		{Path: "*.env", Type: "map<string>"},
		{Path: "*.url", Type: "string"},
		{Path: "*.headers", Type: "map<string>"},
		{Path: "*.headersHelper", Type: "string"},
		{Path: "*.oauth", Type: "object"},
		{Path: "*.tools", Type: "array<object>"},
		{Path: "*.timeout", Type: "number"},
		{Path: "*.alwaysLoad", Type: "boolean"},
	})
})

func checkMCP(r *run) {
	if r.MCP == nil {
		return
	}
	s := shape{scope: catalog.Managed, root: serverCatalog(), extraKeys: r.ExtraKeys}
	s.value(r.MCP, s.root.Types, s.root, "mcp")
	r.List = append(r.List, s.List...)
	for _, server := range r.MCP.Fields {
		needs := "url"
		if slices.Contains([]string{"", "stdio"}, server.Value.Get("type").Str()) {
			needs = "command"
		}
		if server.Value.Get(needs) == nil {
			r.Add(incompleteServer, server.At, "MCP server %q has no %s", server.Name, needs).Key("mcp." + server.Name).
				Detail(`The client cannot start it. Write { type = "http", url = "..." } or { command = "...", args = [...] }.`)
		}
	}
}
