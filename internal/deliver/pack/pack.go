// Package pack makes one profile of a stored build into something that a package manager or an MDM takes.
package pack

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"time"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
)

// Formats are the kinds of package.
var Formats = []string{"deb", "rpm", "pkg", "intune"}

var systems = map[string]catalog.System{"deb": catalog.Linux, "rpm": catalog.Linux, "pkg": catalog.MacOS, "intune": catalog.Windows}

// Options say what to package.
type Options struct {
	Profile, Format string
	Arch            string    // empty for the only one that the build has programs for, or else the commonest
	Version         string    // empty for one made from Now
	Time            time.Time // the date of the package's files
	Now             time.Time // when the package is made, and the build's exceptions are judged
	Isolated        bool      // the machines are boundaries themselves
}

// Package is what one kind of machine gets.
type Package struct {
	Options
	build dist.Stored
	stamp dist.Stamp
	// files have their paths below the root, and are in the order of installation. Make reads them.
	files []result.File
}

// unfit says why a sound build has no package for some machine.
type unfit struct{ error }

// New checks that a package can be made. It refuses a profile whose output is not as compile wrote it.
func New(build dist.Stored, options Options) (Package, error) {
	stamp, err := build.Stamp(options.Profile, systems[options.Format])
	if err != nil {
		return Package{}, err
	}
	p := Package{Options: options, build: build, stamp: stamp}
	p.Arch = cmp.Or(p.Arch, p.usualArch())
	// The version tells nothing of the build or its commit, so that a rollback is an upgrade too.
	p.Version = cmp.Or(p.Version, p.Now.UTC().Format("20060102.150405.000"))
	if !regexp.MustCompile(`^[0-9][0-9A-Za-z.+~]*$`).MatchString(p.Version) {
		return p, fmt.Errorf("the version %q must start with a digit, and have only letters, digits and . + ~", p.Version)
	}
	if err := p.fit(); err != nil {
		return p, unfit{err}
	}
	for _, e := range stamp.Exceptions {
		if e.Ended(p.Now) {
			return p, fmt.Errorf("the build of %q holds the exception %q, which ended on %s; "+
				"remove it from the policy, or have the floor's owners set a new date, and compile again", p.Profile, e.Name, e.Expires)
		}
	}
	return p, build.Unedited(p.Profile)
}

// All returns each package that the build's targets and programs allow, and why a target has none.
// An option that is set, such as the format, narrows the choice.
func All(build dist.Stored, options Options) (all []Package, passedOver []string, err error) {
	for _, options.Profile = range build.Profiles() {
		if err := requireStamp(build, options.Profile); err != nil {
			passedOver = append(passedOver, err.Error())
		}
		for _, format := range Formats {
			if options.Format != "" && options.Format != format || !build.HasStamp(options.Profile, systems[format]) {
				continue
			}
			stamp, err := build.Stamp(options.Profile, systems[format])
			if err != nil {
				return nil, nil, err
			}
			one, archs := options, archsOf(stamp)
			if options.Arch != "" || len(archs) == 0 {
				archs = []string{options.Arch}
			}
			for _, one.Arch = range archs {
				one.Format = format
				if p, err := New(build, one); err == nil {
					all = append(all, p)
				} else if !errors.As(err, new(unfit)) {
					return nil, nil, err
				} else {
					passedOver = append(passedOver, err.Error())
				}
			}
		}
	}
	return all, lists.Unique(passedOver), nil
}

// archsOf returns the processors that a stamp has programs for.
func archsOf(stamp dist.Stamp) []string {
	return lists.Filter(dist.Archs, func(arch string) bool {
		return slices.ContainsFunc(stamp.Programs(), func(file result.InstalledFile) bool { return file.Arch == arch })
	})
}

func (p *Package) usualArch() string {
	if built := archsOf(p.stamp); len(built) == 1 {
		return built[0]
	} else if p.stamp.System == catalog.MacOS {
		return "arm64"
	}
	return "amd64"
}

func requireStamp(build dist.Stored, profile string) error {
	if slices.ContainsFunc(catalog.Systems, func(system catalog.System) bool { return build.HasStamp(profile, system) }) {
		return nil
	}
	return fmt.Errorf("the build of %q has neither programs nor a stamp; compile with --programs, "+
		"or with --revision if the profile needs no guard", profile)
}

// fit returns why the profile cannot go to this kind of machine.
func (p *Package) fit() error {
	system, built := p.stamp.System, archsOf(p.stamp)
	switch {
	case !p.build.HasStamp(p.Profile, system):
		target := map[catalog.System]string{catalog.Linux: "ansible", catalog.MacOS: "macos", catalog.Windows: "windows"}[system]
		return cmp.Or(requireStamp(p.build, p.Profile),
			fmt.Errorf("profile %q was not checked for %s; add %q to its targets", p.Profile, system.Name(), target))
	case p.stamp.NeedsIsolation && !p.Isolated:
		return fmt.Errorf("profile %q relies on isolation, which a package does not bring, and may bypass permissions; "+
			"pass --isolated only if every machine that gets it is itself isolated", p.Profile)
	case len(built) > 0 && !slices.Contains(built, p.Arch):
		return fmt.Errorf("the build has no programs for %s, only for %s", dist.Platform(system, p.Arch), text.Series(built, "and"))
	case p.stamp.NeedsGuard && !p.has(dist.Guard):
		return fmt.Errorf("profile %q blocks every shell command without its guard, and the build has none for %s; "+
			"compile with --programs", p.Profile, dist.Platform(system, p.Arch))
	}
	return nil
}

// has reports whether the package holds that program.
func (p *Package) has(program string) bool {
	built := p.stamp.Find(dist.ProgramPath(p.stamp.System, program))
	return slices.ContainsFunc(built, func(file result.InstalledFile) bool { return file.Arch == p.Arch })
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
	return lists.SortedSet(dirs)
}

// Make reads the build's files, and returns the package in its format.
func (p Package) Make() (Output, error) {
	if p.stamp.NeedsIsolation {
		p.files = []result.File{{Path: dist.IsolatedMark, Data: []byte(dist.IsolatedText)}}
	}
	for _, file := range p.stamp.Digests {
		if !file.IsProgram() || file.Arch == p.Arch {
			data, err := p.build.Content(p.stamp, file)
			if err != nil {
				return Output{}, err
			}
			p.files = append(p.files, result.File{Path: file.Path, Data: data, Executable: file.Executable})
		}
	}
	p.files = append(p.files, result.File{Path: dist.StampPath(p.stamp.System), Data: p.stamp.Encode()})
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
