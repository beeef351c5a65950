package dist

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
)

// stampName is the stamp's name: beside a system's settings in the output directory, and in HomeDir on a machine.
const stampName = "build.json"

// ExceptionsName is the file in a profile's directory that lists its exceptions, if it has any. Unlike a stamp, every build writes it.
const ExceptionsName = "exceptions.json"

// Stamp says what one profile installs on one system. It is installed last, and verify compares the host with it.
type Stamp struct {
	FormatVersion int            `json:"format_version"`
	Profile       string         `json:"profile"`
	System        catalog.System `json:"system"`
	Revision      string         `json:"revision"`
	// NeedsGuard and NeedsSandbox are set if the policy runs the guard, and if it needs bubblewrap and socat.
	NeedsGuard   bool `json:"needs_guard,omitempty"`
	NeedsSandbox bool `json:"needs_sandbox,omitempty"`
	// NeedsIsolation is set if the policy is only safe inside a boundary.
	NeedsIsolation bool `json:"needs_isolation,omitempty"`
	// Exceptions are those that reach the profile, its ancestors' included.
	Exceptions []result.HeldException `json:"exceptions,omitempty"`
	// Digests are in the order of installation: programs, shipped files, managed-mcp.json and the settings.
	Digests []result.InstalledFile `json:"digests"`
	// Settings and Servers are the texts of those last two, so that a host can tell what has changed in them,
	// and can recognise them in a configuration profile or the registry.
	Settings string `json:"settings"`
	Servers  string `json:"servers,omitempty"`
}

// StampPath returns where the stamp is installed, below the root.
func StampPath(system catalog.System) string { return path.Join(HomeDir(system), stampName) }

// IsolatedMark is the file by which an installer records that the administrator declared the machine isolated.
const IsolatedMark = "opt/ccfleet/isolated"

// IsolatedText is that file's content.
const IsolatedText = "Whoever installed the policy has declared this machine isolated.\n"

// SystemDir returns the directory of a profile's output for one system.
func SystemDir(profile string, system catalog.System) string {
	if system == catalog.Linux {
		return profile
	}
	return path.Join(profile, string(system))
}

// StampIn returns the stamp's place in the output directory.
func StampIn(profile string, system catalog.System) string {
	return path.Join(SystemDir(profile, system), stampName)
}

// NewStamp describes what a profile's files and the release's programs install on a system.
// It has no settings if the profile has none for that system.
func NewStamp(files []result.File, profile string, system catalog.System, release Release) Stamp {
	s := Stamp{FormatVersion: formatVersion, Profile: profile, System: system, Revision: release.Revision}
	for _, program := range slices.Concat(release.For(system, Guard), release.For(system, CLI)) {
		s.Digests = append(s.Digests, result.InstalledFile{
			Path: ProgramPath(system, program.Name), SHA256: program.SHA256, Executable: true, Arch: program.Arch,
		})
	}
	find := func(name string) result.File {
		return lists.Find(files, func(f result.File) bool { return f.Path == name })
	}
	dir, managed := SystemDir(profile, system), system.ManagedDirectory()
	if system == catalog.MacOS && find(path.Join(dir, catalog.ManagedFile)).Path == "" {
		dir = profile // a Mac has a directory of its own only if it needs one
	}
	programs := len(s.Digests)
	for _, file := range files {
		if place, shipped := strings.CutPrefix(file.Path, dir+"/files/"); shipped {
			if rest, inManaged := strings.CutPrefix(place, catalog.Linux.ManagedDirectory()); inManaged {
				place = managed + rest
			}
			s.Digests = append(s.Digests, result.InstalledFile{Path: place, SHA256: Digest(file.Data), Executable: file.Executable})
		}
	}
	slices.SortFunc(s.Digests[programs:], func(a, b result.InstalledFile) int { return strings.Compare(a.Path, b.Path) })
	add := func(name string) string {
		file := find(path.Join(dir, name))
		if file.Path != "" {
			s.Digests = append(s.Digests, result.InstalledFile{Path: path.Join(managed, name), SHA256: Digest(file.Data)})
		}
		return string(file.Data)
	}
	s.Servers = add(catalog.ServersFile)
	s.Settings = add(catalog.ManagedFile)
	return s
}

// ID is the same for two stamps exactly if they install the same files for the same profile and system.
// The revision does not count, so a commit that changes only other profiles makes no host stale. Nor do the exceptions.
func (s Stamp) ID() string {
	data, _ := json.Marshal(Stamp{Profile: s.Profile, System: s.System, Digests: s.Digests}) // strings and booleans always encode
	return Digest(data)
}

// Find returns the entries for one path: none, one, or one for each processor.
func (s Stamp) Find(path string) []result.InstalledFile {
	return lists.Filter(s.Digests, func(file result.InstalledFile) bool { return file.Path == path })
}

// Programs returns the entries for the guard and ccfleet.
func (s Stamp) Programs() []result.InstalledFile {
	return lists.Filter(s.Digests, result.InstalledFile.IsProgram)
}

// Shipped returns the profile's own files, which are neither programs nor policy.
func (s Stamp) Shipped() []result.InstalledFile {
	return lists.Filter(s.Digests, func(file result.InstalledFile) bool { return !file.IsProgram() && !s.IsPolicy(file.Path) })
}

// IsPolicy reports whether a path is that of the settings or of managed-mcp.json.
func (s Stamp) IsPolicy(path string) bool { return path == s.SettingsPath() || path == s.ServersPath() }

// SettingsPath returns where the settings are installed.
func (s Stamp) SettingsPath() string {
	return path.Join(s.System.ManagedDirectory(), catalog.ManagedFile)
}

// ServersPath returns where managed-mcp.json is installed, if there is one.
func (s Stamp) ServersPath() string {
	return path.Join(s.System.ManagedDirectory(), catalog.ServersFile)
}

// Encode returns the stamp's file.
func (s Stamp) Encode() []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(s) // strings and booleans always encode
	return out.Bytes()
}

// ParseStamp reads a stamp's file, and checks that its copies of the settings match its digests.
func ParseStamp(data []byte) (Stamp, error) {
	var s Stamp
	err := json.Unmarshal(text.Decode(data), &s)
	switch {
	case s.FormatVersion > formatVersion:
		return Stamp{}, errors.New("it is from a newer ccfleet")
	case err != nil:
		return Stamp{}, err
	case s.FormatVersion < 1 || s.Profile == "" || !slices.Contains(catalog.Systems, s.System) || s.Settings == "":
		return Stamp{}, errors.New("it lacks the format, the profile, the system or the settings")
	}
	for _, file := range s.Digests {
		inside := strings.HasPrefix(file.Path, HomeDir(s.System)+"/") || strings.HasPrefix(file.Path, s.System.ManagedDirectory()+"/")
		if !inside || !fs.ValidPath(file.Path) {
			return Stamp{}, fmt.Errorf("it lists %q, where ccfleet installs nothing", file.Path)
		}
	}
	for _, policy := range []struct{ path, text string }{{s.SettingsPath(), s.Settings}, {s.ServersPath(), s.Servers}} {
		var want []result.InstalledFile
		if policy.text != "" {
			want = []result.InstalledFile{{Path: policy.path, SHA256: Digest([]byte(policy.text))}}
		}
		if !slices.Equal(s.Find(policy.path), want) {
			return Stamp{}, fmt.Errorf("its copy of %s does not have its own digest", path.Base(policy.path))
		}
	}
	return s, nil
}
