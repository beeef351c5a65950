package dist

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/text"
)

// Stored is a build in an output directory. Whatever is read from it is held to its manifest.
type Stored struct {
	dir      fs.FS
	Manifest Manifest
}

// Open reads the manifest of an output directory.
func Open(dir fs.FS) (Stored, error) {
	manifest, err := ReadManifest(dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("the build has no %s; name a directory that ccfleet compile wrote", ManifestName)
	}
	return Stored{dir, manifest}, err
}

// Profiles returns the names of the profiles in the build.
func (b Stored) Profiles() (names []string) {
	for _, entry := range b.Manifest.Files {
		if entry.Path == path.Join(entry.Profile, catalog.ManagedFile) {
			names = append(names, entry.Profile)
		}
	}
	return names
}

func (b Stored) index(name string) int {
	return slices.IndexFunc(b.Manifest.Files, func(entry Entry) bool { return entry.Path == name })
}

// HasStamp reports whether compile wrote a stamp for that profile and system.
func (b Stored) HasStamp(profile string, system catalog.System) bool {
	return b.index(path.Join(SystemDir(profile, system), StampName)) >= 0
}

// Stamp returns what a profile installs on a system. A host runs this build if its own stamp has the same ID.
// Where compile wrote no stamp, it is made from the profile's files, and has no programs.
func (b Stored) Stamp(profile string, system catalog.System) (Stamp, error) {
	if profiles := b.Profiles(); !slices.Contains(profiles, profile) {
		variants := slices.DeleteFunc(slices.Clone(profiles), func(name string) bool { return !strings.HasPrefix(name, profile+".") })
		if len(variants) > 0 {
			return Stamp{}, fmt.Errorf("profile %q has variants, and a machine gets one: name %s", profile, text.Series(variants, "or"))
		}
		return Stamp{}, fmt.Errorf("the build has no profile %q. %s", profile, text.Suggest(profile, profiles))
	}
	dir := SystemDir(profile, system)
	if b.HasStamp(profile, system) {
		data, err := b.Read(path.Join(dir, StampName))
		if err != nil {
			return Stamp{}, err
		}
		return ParseStamp(data)
	}
	if b.index(path.Join(dir, catalog.ManagedFile)) < 0 {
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
	return NewStamp(files, profile, system, Release{}), nil
}

// Read returns a file of the build.
func (b Stored) Read(name string) ([]byte, error) {
	i := b.index(name)
	if i < 0 {
		return nil, fmt.Errorf("the build has no %s; compile again", name)
	}
	return b.read(b.Manifest.Files[i])
}

// Content returns the bytes of a file that a stamp lists, from the profile's directory or the programs'.
func (b Stored) Content(s Stamp, file result.InstalledFile) ([]byte, error) {
	for _, entry := range b.Manifest.Files {
		dir, _, _ := strings.Cut(entry.Path, "/")
		isProgram := entry.Path == path.Join(ProgramsDir, Platform(s.System, file.Arch), path.Base(file.Path))
		if entry.SHA256 == file.SHA256 && (isProgram || dir == s.Profile) {
			return b.read(entry)
		}
	}
	return nil, fmt.Errorf("the build does not hold the %s that the stamp of %s lists; compile again", path.Base(file.Path), s.Profile)
}

// read accepts a text whose line ends a checkout has converted.
func (b Stored) read(entry Entry) ([]byte, error) {
	data, err := fs.ReadFile(b.dir, entry.Path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if err != nil {
		return nil, fmt.Errorf("the build's %s: %w", entry.Path, err)
	}
	if Digest(data) == entry.SHA256 {
		return data, nil
	}
	if data = text.Decode(data); Digest(data) == entry.SHA256 {
		return data, nil
	}
	return nil, fmt.Errorf("the build's %s does not match its manifest; compile again", entry.Path)
}
