package client

import (
	"net/url"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// ServerListed reports whether a list such as KeyAllowedServers admits a server. A name counts only
// while the list has no entry for the server's kind: no command for a local one, and no URL for a remote one.
func ServerListed(allowlist *tree.Node, name string, server *tree.Node) bool {
	kind := "serverUrl"
	if server.Get("command") != nil {
		kind = "serverCommand"
	}
	if !slices.ContainsFunc(allowlist.Entries(), func(entry *tree.Node) bool { return entry.Get(kind) != nil }) {
		return slices.ContainsFunc(allowlist.Entries(), func(entry *tree.Node) bool { return ListedName(entry).Str() == name })
	}
	if server.Get("command") != nil {
		return commandListed(allowlist, server)
	}
	return slices.ContainsFunc(allowlist.Items, func(entry *tree.Node) bool {
		return entry.Get(kind) != nil && urlMatches(entry.Get(kind).Str(), server.Get("url").Str())
	})
}

func commandListed(allowlist, server *tree.Node) bool {
	command := append([]string{server.Get("command").Str()}, server.Get("args").Strings()...)
	return slices.ContainsFunc(allowlist.Entries(), func(entry *tree.Node) bool {
		return slices.Equal(entry.Get("serverCommand").Strings(), command)
	})
}

// UnlistedProgram returns the part of a server that runs a program which the list does not spell out, or nil.
// Anyone can choose a name, so a listed name vouches for nothing.
func UnlistedProgram(allowlist, server *tree.Node) *tree.Node {
	if helper := server.Get("headersHelper"); helper != nil {
		return helper
	}
	if command := server.Get("command"); command == nil || !commandListed(allowlist, server) {
		return command
	}
	for _, variable := range server.Get(KeyEnv).Members() {
		if SteersClient(variable.Name) || SteersPrograms(variable.Name) {
			return variable.Value
		}
	}
	return nil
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

// ShutsOutOwnServers reports whether no MCP server of a person's or a repository's can start.
func (v *View) ShutsOutOwnServers() bool {
	admitsNone := v.Discards(KeyAllowedServers) && v.managed.Get(KeyAllowedServers).IsEmpty()
	pluginsOnly := v.managed.Get(KeyPluginsOnly)
	return v.servers != nil || admitsNone || pluginsOnly.IsTrue() || pluginsOnly.Find("mcp") != nil
}

// ListByName returns the entry of KeyAllowedServers that picks a server by its name.
func ListByName(name string) *tree.Node {
	return tree.NewObject(tree.Origin{}, tree.Member("serverName", tree.NewString(name, tree.Origin{})))
}
