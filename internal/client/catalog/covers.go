package catalog

import (
	"path"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Covering reports whether one entry of a list does all that another does.
type Covering func(wide, narrow *tree.Node) bool

// Covering returns the test for the key's entries, or nil if only an equal entry covers another.
func (e *Entry) Covering() Covering {
	switch {
	case e.Is(ListsHosts):
		return CoversHost
	case e.Is(ListsPaths):
		return CoversPath
	case e.Is(ListsCredentials):
		return coversCredential
	case e == Lookup(KeyDeniedServers):
		return coversServer
	}
	return nil
}

// CoversHost is the Covering of host patterns.
func CoversHost(wide, narrow *tree.Node) bool {
	return wide.Is(tree.String) && narrow.Is(tree.String) && HostCovers(wide.Text, narrow.Text)
}

// CoversPath is the Covering of the sandbox's paths. It is false if the wide path has a wildcard, or either has "..".
func CoversPath(wide, narrow *tree.Node) bool {
	outer, inner := wide.Str(), narrow.Str()
	if outer == "" || inner == "" || pattern.HasWildcard(outer) || strings.Contains(outer+" "+inner, "..") {
		return false
	}
	outer, inner = path.Clean(outer), path.Clean(inner)
	return outer == "/" || pattern.Within(inner, outer)
}

// coversCredential is the Covering of credentials. Denying a file or a variable covers masking it.
func coversCredential(wide, narrow *tree.Node) bool {
	sameVariable := wide.Get("name") != nil && tree.Equal(wide.Get("name"), narrow.Get("name"))
	return wide.Get("mode").Str() == "deny" && (sameVariable || CoversPath(wide.Get("path"), narrow.Get("path")))
}

// coversServer is the Covering of denied servers. One pattern for URLs covers another if its scheme, host and path each do.
func coversServer(wide, narrow *tree.Node) bool {
	const scheme, host, path, parts = 0, 2, 3, 4
	outer, inner := strings.SplitN(wide.Get("serverUrl").Str(), "/", parts), strings.SplitN(narrow.Get("serverUrl").Str(), "/", parts)
	return len(outer) == parts && len(inner) == parts &&
		!slices.ContainsFunc([]int{scheme, host, path}, func(i int) bool { return !pattern.MatchStars(outer[i], inner[i]) })
}
