// Package dist keeps an output directory in step with a build, and reads its manifest.
package dist

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/text"
)

// ManifestName is the manifest's name in the output directory.
const ManifestName = "manifest.json"

// HostsPath is where a build with an inventory lists its hosts.
const HostsPath = "_fleet/hosts.csv"

// HostsColumns are the titles of the first columns in that file.
var HostsColumns = []string{"host", "profile", "ring"}

const formatVersion = 1

// Manifest lists the files of a build.
type Manifest struct {
	FormatVersion int     `json:"format_version"`
	Files         []Entry `json:"files"`
	// Pending are files that an interrupted run was replacing or removing. Their content is unknown, but the next run may remove them.
	Pending []Entry `json:"pending,omitempty"`
	// Assignments are the rules of the last whole build, if it had any.
	Assignments *result.Assignments `json:"assignments,omitempty"`
}

// All returns the files and the pending ones.
func (m Manifest) All() []Entry { return slices.Concat(m.Files, m.Pending) }

// Entry is one file in a manifest.
type Entry struct {
	Path    string `json:"path"`
	SHA256  string `json:"sha256,omitempty"`
	Profile string `json:"profile,omitempty"`
	// PolicySHA256 is the hash that the client reports of a system's managed settings, where it can be predicted.
	PolicySHA256 string `json:"policy_sha256,omitempty"`
	// Source is set for a profile's managed-settings.json. After compile --profile it differs between profiles.
	Source Source `json:"source,omitzero"`
}

// Source identifies the policy that a profile was compiled from.
type Source struct {
	// Name is how compile was given the policy. It is empty for the default, or if it was not recorded.
	Name   string `json:"name,omitempty"`
	SHA256 string `json:"sha256"`
}

// standsForProfile reports whether the entry is the one file that every profile has.
func (e Entry) standsForProfile() bool { return e.Path == policyPath(e.Profile, catalog.Linux) }

// pending returns the entry without what it says of the file's content.
func (e Entry) pending() Entry { return Entry{Path: e.Path, Profile: e.Profile} }

// Digest returns the SHA-256 of data, in hexadecimal.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// ReadManifest reads the manifest of an output directory. The error wraps fs.ErrNotExist if there is none.
func ReadManifest(dir fs.FS) (Manifest, error) {
	data, err := fs.ReadFile(dir, ManifestName)
	if err != nil {
		return Manifest{}, err
	}
	var m Manifest
	if err := json.Unmarshal(text.Decode(data), &m); err != nil || m.FormatVersion < 1 ||
		m.FormatVersion == formatVersion && m.Files == nil {
		return Manifest{}, fmt.Errorf("%s is damaged or is not ccfleet's; remove it, or choose another directory", ManifestName)
	}
	if m.FormatVersion > formatVersion {
		return Manifest{}, fmt.Errorf("%s has format %d, from a newer ccfleet; upgrade", ManifestName, m.FormatVersion)
	}
	for _, entry := range m.All() {
		if !fs.ValidPath(entry.Path) || !filepath.IsLocal(entry.Path) || !strings.Contains(entry.Path, "/") || entry.Path[0] == '.' {
			return Manifest{}, fmt.Errorf("%s lists %q, which ccfleet cannot have written; remove that entry", ManifestName, entry.Path)
		}
	}
	return m, nil
}

func (m Manifest) sorted() []Entry {
	files := append([]Entry{}, m.Files...)
	slices.SortFunc(files, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	return files
}

func (m Manifest) file() result.File {
	m.FormatVersion, m.Files = formatVersion, m.sorted()
	data, _ := json.MarshalIndent(m, "", "  ") // plain strings and numbers always encode
	return result.File{Path: ManifestName, Data: append(data, '\n')}
}
