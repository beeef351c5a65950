package catalog

import (
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/client/effect"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// ServerRoot returns the entry whose children are the servers of managed-mcp.json.
var ServerRoot = sync.OnceValue(func() *Entry { return arrange(readKeys("server-keys.tsv")) })

// ServersKey holds the servers in managed-mcp.json.
const ServersKey = "mcpServers"

// ServerNeeds returns the key without which the client cannot start a server.
func ServerNeeds(server *tree.Node) string {
	if kind := server.Get("type").Str(); kind == "" || kind == "stdio" {
		return "command"
	}
	return "url"
}

// ListedName returns the name by which an entry of KeyAllowedServers or KeyDeniedServers picks a server, or nil.
func ListedName(entry *tree.Node) *tree.Node { return entry.Get("serverName") }

var toolSpelling = strings.NewReplacer(".", "_", " ", "_")

// ServerName returns an MCP server's name as the names of its tools spell it.
func ServerName(name string) string { return toolSpelling.Replace(name) }

// ServerPin is an allowlist field that picks servers by command or by URL.
// Once the list has such an entry, names no longer admit servers of that kind. Until then, a name admits any server called so.
type ServerPin struct {
	Field string
	Kind  string // "command" or "URL"
}

// ServerPins lists them.
var ServerPins = []ServerPin{{"serverCommand", "command"}, {"serverUrl", "URL"}}

// In returns the first entry of an allowlist that picks a server this way, or nil.
func (p ServerPin) In(allowlist *tree.Node) *tree.Node {
	return lists.Find(allowlist.Entries(), func(entry *tree.Node) bool { return entry.Get(p.Field) != nil })
}

// harmlessToServers are the effects of the variables that leave a server's program as it is. Its own variables are unknown ones.
var harmlessToServers = []effect.Effect{effect.Neutral, effect.Restricts, effect.Unclassified, effect.Unknown}

// Picks reports whether an entry of KeyAllowedServers or KeyDeniedServers picks a server by its exact command or by its URL.
func Picks(entry, server *tree.Node) bool {
	if command := server.Get("command"); command != nil {
		return slices.Equal(entry.Get("serverCommand").Strings(), append([]string{command.Str()}, server.Get("args").Strings()...))
	}
	return entry.Get("serverUrl") != nil && urlMatches(entry.Get("serverUrl").Str(), server.Get("url").Str())
}

// Denies is Picks for an entry of KeyDeniedServers, which also takes in a URL with a query or a final slash.
func Denies(entry, server *tree.Node) bool {
	address, _, _ := strings.Cut(server.Get("url").Str(), "?")
	return Picks(entry, server) || address != "" && urlMatches(entry.Get("serverUrl").Str(), strings.TrimSuffix(address, "/"))
}

// ServerRunsProgram reports whether starting a server runs a program on the machine.
func ServerRunsProgram(server *tree.Node) bool {
	return server.Get("command") != nil || server.Get("headersHelper") != nil
}

// Vouches reports whether an allowlist picks a server, and the server adds no program to what was listed.
// A listed name does not count, since anyone can choose a name.
func Vouches(allowlist, server *tree.Node) bool {
	changesProgram := func(variable tree.Field) bool {
		return !slices.Contains(harmlessToServers, effect.OfSetting(variable.Name, variable.Value.Str()))
	}
	return slices.ContainsFunc(allowlist.Entries(), func(entry *tree.Node) bool { return Picks(entry, server) }) &&
		server.Get("headersHelper") == nil && !slices.ContainsFunc(server.Get(KeyEnv).Members(), changesProgram)
}

// urlMatches keeps a star in the host from reaching into the path. A pattern with no path admits any.
func urlMatches(listed, address string) bool {
	parsed, err := url.Parse(address)
	scheme, rest, whole := strings.Cut(listed, "://")
	if err != nil || !whole {
		return pattern.MatchStars(listed, address)
	}
	host, path, hasPath := strings.Cut(rest, "/")
	return pattern.MatchStars(scheme, parsed.Scheme) && pattern.MatchStars(strings.ToLower(host), strings.ToLower(parsed.Host)) &&
		(!hasPath || pattern.MatchStars("/"+path, parsed.RequestURI()))
}

// ListByName returns the entry of KeyAllowedServers or KeyDeniedServers that picks a server by its name.
func ListByName(name string, origin tree.Origin) *tree.Node {
	return tree.NewObject(origin, tree.Member("serverName", tree.NewString(name, origin)))
}

// ListByURL returns the entry that picks servers by a pattern for their URL.
func ListByURL(listed string, origin tree.Origin) *tree.Node {
	return tree.NewObject(origin, tree.Member("serverUrl", tree.NewString(listed, origin)))
}

// ListByCommand returns the entry that picks a server by its exact command.
func ListByCommand(argv []string, origin tree.Origin) *tree.Node {
	return tree.NewObject(origin, tree.Member("serverCommand", tree.NewStrings(origin, argv...)))
}

// OwnMarketplaces are the names that the client reserves, and that no settings need declare.
var OwnMarketplaces = strings.Fields(readData("marketplaces.txt"))

// EnabledPlugins returns the plugins that a document switches on.
func EnabledPlugins(settings *tree.Node) []tree.Field {
	return lists.Filter(settings.Get(KeyPlugins).Members(), func(plugin tree.Field) bool { return !plugin.Value.IsFalse() })
}
