package verify

import (
	"cmp"
	_ "embed" // for the places
	"encoding/json"
	"path"
	"regexp"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var clientVersion = diag.Define("client-version", diag.Error)

//go:embed clients.txt
var clientPlaces string

func (h *host) checkClients() []result.InstalledClient {
	clients := h.Clients
	if len(clients) == 0 {
		clients = h.findClients()
	}
	least, most := h.build.view.VersionRange()
	for _, found := range clients {
		switch at, bound := (tree.Pos{File: found.Path}), h.build.view.VersionBlock(found.Version); {
		case found.Version == "" && cmp.Or(least, most) != nil:
			h.Add(clientVersion, at, "the client's version cannot be told without running it").Severity(diag.Note).
				Detail("If you trust the program, name it with --client.")
		case bound.Key == catalog.KeyMinimumVersion:
			h.Add(clientVersion, at, "the client is %s, and the policy needs at least %s", found.Version, least.Text).Key(bound.Key).
				Detail("It refuses to start; or, before 2.1.163, it starts and ignores the keys that it does not know. Upgrade it.")
		case bound.Key == catalog.KeyMaximumVersion:
			h.Add(clientVersion, at, "the client is %s, and the policy allows at most %s", found.Version, most.Text).Key(bound.Key).
				Detail("It refuses to start. Install an earlier release, or raise the limit.")
		}
	}
	return clients
}

// findClients looks where the installers put the client. It runs none: the caller may be root, and the program anyone's.
func (h *host) findClients() []result.InstalledClient {
	clients, seen, homes := []result.InstalledClient{}, map[string]bool{}, h.homeDirs()
	for _, pattern := range regexp.MustCompile(`(?m)^[^#\s][^\r\n]*`).FindAllString(clientPlaces, -1) {
		if path.Base(pattern) == "node_modules" {
			pattern = path.Join(pattern, npmPackage, "package.json")
		}
		tops := []string{"."}
		if inHome, is := strings.CutPrefix(pattern, "~/"); is {
			tops, pattern = homes, inHome
		}
		for _, place := range h.glob(tops, pattern) {
			found, _, err := h.resolve(place)
			// A link to a package's program and that package are one client.
			if one, _, _ := strings.Cut(found.name, npmPackage); err == nil && !seen[one] && !h.isObsolete(place) {
				seen[one] = true
				clients = append(clients, result.InstalledClient{Path: h.at(place).File, Version: h.versionOf(found.name)})
			}
		}
	}
	return clients
}

// isObsolete reports whether an editor has replaced that extension, and only waits for its next start to delete it.
func (h *host) isObsolete(extension string) bool {
	var obsolete map[string]bool
	data, _ := h.read(path.Join(path.Dir(extension), ".obsolete"))
	return json.Unmarshal(data, &obsolete) == nil && obsolete[path.Base(extension)]
}

const npmPackage = "@anthropic-ai/claude-code"

// versionOf reads the version from npm's package.json, or from the name that the native installer gives
// the file, or Homebrew, Nix or an editor its directory.
func (h *host) versionOf(program string) string {
	dir := path.Dir(program)
	var installed struct{ Name, Version string }
	for _, manifest := range []string{path.Join(dir, "package.json"), path.Join(dir, "../package.json")} {
		if data, err := h.read(manifest); err == nil && json.Unmarshal(data, &installed) == nil &&
			strings.HasPrefix(installed.Name, npmPackage) {
			return asVersion(installed.Version)
		}
	}
	if named := regexp.MustCompile(`claude-code-(\d+\.\d+\.\d+)`).FindStringSubmatch(program); named != nil {
		return named[1]
	}
	return cmp.Or(asVersion(path.Base(program)), asVersion(path.Base(dir)))
}

func asVersion(text string) string {
	if catalog.IsVersion(text) {
		return text
	}
	return ""
}
