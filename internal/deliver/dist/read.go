package dist

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/settingsfile"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
)

// Stored is a build in an output directory. Every file that is read from it is checked against its manifest.
type Stored struct {
	dir      fs.FS
	Manifest Manifest
	// These index the manifest's files.
	byPath    map[string]Entry
	byContent map[content]Entry
}

// content is a digest below a directory at the top of the build.
type content struct{ dir, sha256 string }

// Open reads the manifest of an output directory.
func Open(dir fs.FS) (Stored, error) {
	manifest, err := ReadManifest(dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("the build has no %s; name a directory that ccfleet compile wrote", ManifestName)
	}
	b := Stored{dir, manifest, map[string]Entry{}, map[content]Entry{}}
	for _, entry := range manifest.Files {
		top, _, _ := strings.Cut(entry.Path, "/")
		b.byPath[entry.Path], b.byContent[content{top, entry.SHA256}] = entry, entry
	}
	return b, err
}

// Profiles returns the names of the profiles in the build.
func (b Stored) Profiles() (names []string) {
	for _, entry := range b.Manifest.Files {
		if entry.standsForProfile() {
			names = append(names, entry.Profile)
		}
	}
	return names
}

func (b Stored) has(name string) bool { return b.byPath[name].Path != "" }

// Source returns what a profile was compiled from. It is zero if the build has no such profile, or is from an earlier release.
func (b Stored) Source(profile string) Source {
	return b.byPath[policyPath(profile, catalog.Linux)].Source
}

// HasStamp reports whether compile wrote a stamp for that profile and system.
func (b Stored) HasStamp(profile string, system catalog.System) bool {
	return b.has(StampIn(profile, system))
}

// Stamp returns what a profile installs on a system. A host runs this build if its own stamp has the same ID.
// Where compile wrote no stamp, it is made from the profile's files, and has no programs.
func (b Stored) Stamp(profile string, system catalog.System) (Stamp, error) {
	if profiles := b.Profiles(); !slices.Contains(profiles, profile) {
		variants := lists.Filter(profiles, func(name string) bool { return strings.HasPrefix(name, profile+".") })
		if len(variants) > 0 {
			return Stamp{}, fmt.Errorf("profile %q has variants, and a machine gets one: name %s", profile, text.Series(variants, "or"))
		}
		return Stamp{}, fmt.Errorf("the build has no profile %q. %s", profile, text.Suggest(profile, profiles))
	}
	if b.HasStamp(profile, system) {
		data, err := b.Read(StampIn(profile, system))
		if err != nil {
			return Stamp{}, err
		}
		return ParseStamp(data)
	}
	dir := SystemDir(profile, system)
	if !b.has(policyPath(profile, system)) {
		if system == catalog.Windows {
			return Stamp{}, fmt.Errorf(`profile %q was not compiled for Windows; add "windows" to its targets`, profile)
		}
		dir = profile
	}
	var files []result.File
	for _, entry := range b.Manifest.Files {
		name, inside := strings.CutPrefix(entry.Path, dir+"/")
		if !inside || name != catalog.ManagedFile && name != catalog.ServersFile && !strings.HasPrefix(name, "files/") {
			continue
		}
		data, err := b.read(entry)
		if err != nil {
			return Stamp{}, err
		}
		info, err := fs.Stat(b.dir, entry.Path)
		files = append(files, result.File{Path: entry.Path, Data: data, Executable: err == nil && info.Mode()&0o100 != 0})
	}
	held, err := b.Exceptions(profile)
	stamp := NewStamp(files, profile, system, Release{})
	stamp.Exceptions = held
	return stamp, err
}

// Exceptions returns those that a profile's build holds. A build from before they were recorded shows none.
func (b Stored) Exceptions(profile string) (held []result.HeldException, err error) {
	name := path.Join(profile, ExceptionsName)
	if !b.has(name) {
		return nil, nil
	}
	data, err := b.Read(name)
	if err == nil {
		err = json.Unmarshal(data, &held)
	}
	return held, err
}

// Read returns a file of the build.
func (b Stored) Read(name string) ([]byte, error) {
	if !b.has(name) {
		return nil, fmt.Errorf("the build has no %s; compile again", name)
	}
	return b.read(b.byPath[name])
}

// Content returns the bytes of a file that a stamp lists, from the profile's directory or the programs'.
func (b Stored) Content(s Stamp, file result.InstalledFile) ([]byte, error) {
	entry := b.byContent[content{s.Profile, file.SHA256}]
	if file.IsProgram() {
		entry = b.byPath[path.Join(ProgramsDir, Platform(s.System, file.Arch), path.Base(file.Path))]
	}
	if entry.Path != "" && entry.SHA256 == file.SHA256 {
		return b.read(entry)
	}
	return nil, fmt.Errorf("the build does not hold the %s that the stamp of %s lists; compile again", path.Base(file.Path), s.Profile)
}

// Unedited returns an error if any of a profile's files was changed or removed since compile wrote it, or if one was
// added where it seems to be for a machine. A package would pass over such an edit.
func (b Stored) Unedited(profile string) error {
	for _, entry := range b.Manifest.All() {
		if entry.Profile != profile {
			continue
		}
		if _, err := b.read(entry); err != nil {
			return err
		}
	}
	added := regexp.MustCompile(`^[^/]+/(macos/|windows/)?(managed-mcp\.json$|managed-settings\.d/|files/)`)
	return fs.WalkDir(b.dir, profile, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !b.has(name) && !text.IsLitter(entry.Name()) && added.MatchString(name) {
			return fmt.Errorf("the build's %s is not in its manifest; remove it, and add it to the profile if machines need it", name)
		}
		return err
	})
}

// read returns a file if it has the manifest's digest, as it is or after undoing a checkout's change of line ends.
func (b Stored) read(entry Entry) ([]byte, error) {
	data, err := fs.ReadFile(b.dir, entry.Path)
	if err != nil {
		return nil, fmt.Errorf("the build's %s: %w", entry.Path, text.WithoutPath(err))
	}
	if Digest(data) == entry.SHA256 {
		return data, nil
	}
	data = text.Decode(data)
	for _, undone := range [][]byte{data, bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))} {
		if Digest(undone) == entry.SHA256 {
			return undone, nil
		}
	}
	return nil, fmt.Errorf("the build's %s does not match its manifest; compile again, with any edit made in the profile", entry.Path)
}

// SettingsDigests identifies the managed settings of one profile on one system.
type SettingsDigests struct {
	Profile string
	System  catalog.System
	// SHA256 is the digest of the file, and Hash what the client's telemetry reports of it, or "" if that cannot be predicted.
	SHA256, Hash string
}

// SettingsDigests returns each profile's settings for every system. A system with no file of its own has that of Linux.
func (b Stored) SettingsDigests() (policies []SettingsDigests, err error) {
	for _, profile := range slices.Sorted(slices.Values(b.Profiles())) {
		for _, system := range catalog.Systems {
			file := cmp.Or(b.byPath[policyPath(profile, system)], b.byPath[policyPath(profile, catalog.Linux)])
			if file.PolicySHA256 == "" { // an earlier release may have written the manifest
				data, err := b.read(file)
				if err != nil {
					return nil, err
				}
				settings, _ := settingsfile.ReadJSON(text.File{Path: file.Path, Data: data}, catalog.Managed)
				file.PolicySHA256 = catalog.PolicyHash(settings)
			}
			policies = append(policies, SettingsDigests{profile, system, file.SHA256, file.PolicySHA256})
		}
	}
	return policies, nil
}

func policyPath(profile string, system catalog.System) string {
	return path.Join(SystemDir(profile, system), catalog.ManagedFile)
}
