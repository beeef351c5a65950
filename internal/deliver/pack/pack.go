// Package pack makes one profile of a stored build into something that a package manager or an MDM takes.
package pack

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"time"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/text"
)

// Formats are the kinds of package.
var Formats = []string{"deb", "rpm", "pkg", "intune"}

var systems = map[string]catalog.System{"deb": catalog.Linux, "rpm": catalog.Linux, "pkg": catalog.MacOS, "intune": catalog.Windows}

// Options say what to package.
type Options struct {
	Profile, Format string
	Arch            string    // empty for the only one that the build has programs for, or else the commonest
	Version         string    // empty for one made from Time
	Time            time.Time // of the build
	Now             time.Time // when the build's exceptions are judged
	Isolated        bool      // the machines are boundaries themselves
}

// Package is what one kind of machine gets.
type Package struct {
	Options
	build dist.Stored
	stamp dist.Stamp
	// files have their paths below the root, and are in the order of installation.
	files []result.File
}

// New gathers the files of a package. It refuses a profile whose output is not as compile wrote it.
func New(build dist.Stored, options Options) (*Package, error) {
	p, system := &Package{Options: options, build: build}, systems[options.Format]
	var err error
	if p.stamp, err = build.Stamp(p.Profile, system); err != nil {
		return nil, err
	}
	if err := p.check(); err != nil {
		return nil, err
	}
	if err := build.Unedited(p.Profile); err != nil {
		return nil, err
	}
	if err := p.chooseArch(); err != nil {
		return nil, err
	}
	if err := p.chooseVersion(); err != nil {
		return nil, err
	}
	for _, file := range p.stamp.Digests {
		if !file.IsProgram() || file.Arch == p.Arch {
			data, err := build.Content(p.stamp, file)
			if err != nil {
				return nil, err
			}
			p.files = append(p.files, result.File{Path: file.Path, Data: data, Executable: file.Executable})
		}
	}
	if guard := dist.ProgramPath(system, dist.Guard); p.stamp.NeedsGuard && !p.has(guard) {
		return nil, fmt.Errorf("profile %q blocks every shell command without its guard, and the build has none for %s; "+
			"compile with --programs", p.Profile, dist.Platform(system, p.Arch))
	}
	if p.stamp.NeedsIsolation {
		p.files = slices.Insert(p.files, 0, result.File{Path: dist.IsolatedMark, Data: []byte(dist.IsolatedText)})
	}
	p.files = append(p.files, result.File{Path: dist.StampPath(system), Data: p.stamp.Encode()})
	return p, nil
}

func (p *Package) check() error {
	hasStamp := func(system catalog.System) bool { return p.build.HasStamp(p.Profile, system) }
	switch system := p.stamp.System; {
	case !slices.ContainsFunc(catalog.Systems, hasStamp):
		return fmt.Errorf("the build of %q has neither programs nor a stamp; compile with --programs, "+
			"or with --revision if the profile needs no guard", p.Profile)
	case !hasStamp(system):
		target := map[catalog.System]string{catalog.Linux: "ansible", catalog.MacOS: "macos", catalog.Windows: "windows"}[system]
		return fmt.Errorf("profile %q was not checked for %s; add %q to its targets", p.Profile, system.Name(), target)
	case p.stamp.NeedsIsolation && !p.Isolated:
		return fmt.Errorf("profile %q relies on isolation, which a package does not bring, and may bypass permissions; "+
			"pass --isolated only if every machine that gets it is itself isolated", p.Profile)
	}
	for _, e := range p.stamp.Exceptions {
		if e.Ended(p.Now) {
			return fmt.Errorf("the build of %q holds the exception %q, which ended on %s; "+
				"remove it from the policy, or have the floor's owners set a new date, and compile again", p.Profile, e.Name, e.Expires)
		}
	}
	return nil
}

func (p *Package) chooseArch() error {
	var built []string
	for _, file := range p.stamp.Programs() {
		if !slices.Contains(built, file.Arch) {
			built = append(built, file.Arch)
		}
	}
	switch {
	case p.Arch != "":
	case len(built) == 1:
		p.Arch = built[0]
	case p.stamp.System == catalog.MacOS:
		p.Arch = "arm64"
	default:
		p.Arch = "amd64"
	}
	if len(built) > 0 && !slices.Contains(built, p.Arch) {
		return fmt.Errorf("the build has no programs for %s, only for %s", dist.Platform(p.stamp.System, p.Arch), text.Series(built, "and"))
	}
	return nil
}

// chooseVersion makes the default version from the build's time, so that a later build is an upgrade even if its commit is older.
func (p *Package) chooseVersion() error {
	if p.Version == "" {
		p.Version = p.Time.UTC().Format("20060102.150405") + "+" + dist.Digest(p.stamp.Encode())[:8]
	}
	if !regexp.MustCompile(`^[0-9][0-9A-Za-z.+~]*$`).MatchString(p.Version) {
		return fmt.Errorf("the version %q must start with a digit, and have only letters, digits and . + ~", p.Version)
	}
	return nil
}

func (p *Package) has(name string) bool {
	return slices.ContainsFunc(p.files, func(file result.File) bool { return file.Path == name })
}

func (p *Package) isPolicy(file result.File) bool {
	return file.Path == p.stamp.SettingsPath() || file.Path == p.stamp.ServersPath()
}

// sharedDirs returns the directories of the system that the package's own lie in.
func (p *Package) sharedDirs() []string {
	return []string{path.Dir(dist.HomeDir(p.stamp.System)), path.Dir(p.stamp.System.ManagedDirectory())}
}

// ownDirs returns the directories that go when the package does, each before those inside it.
func (p *Package) ownDirs() (dirs []string) {
	for _, file := range p.files {
		for dir := path.Dir(file.Path); !slices.Contains(p.sharedDirs(), dir); dir = path.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(dirs)))
}

// Make returns the package in its format.
func (p *Package) Make() (Output, error) {
	switch p.Format {
	case "pkg":
		return p.pkg()
	case "intune":
		return p.intune()
	case "rpm":
		return p.linux().rpm()
	}
	return p.linux().deb()
}
