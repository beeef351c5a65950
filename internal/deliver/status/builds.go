package status

import (
	"fmt"
	"io/fs"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
)

// Builds are this build and earlier ones, indexed by what hosts report of them.
type Builds struct {
	all []*build // this build first
	// unpredicted names a profile of this build whose hash is not known, if there is one.
	unpredicted string
}

type build struct {
	name     string
	stored   dist.Stored
	policies map[string][]dist.SettingsDigests // by the client's hash, and by the file's digest
	stamps   map[target]*dist.Stamp            // those asked for so far; nil if the build has none such
}

type target struct {
	profile string
	system  catalog.System
}

// Add reads an output directory. The first is this build, and the others are earlier ones.
func (b *Builds) Add(name string, dir fs.FS) error {
	stored, err := dist.Open(dir)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	policies, err := stored.SettingsDigests()
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	added := &build{name, stored, map[string][]dist.SettingsDigests{}, map[target]*dist.Stamp{}}
	for _, p := range policies {
		if added.policies[p.SHA256] = append(added.policies[p.SHA256], p); p.Hash != "" {
			added.policies[p.Hash] = append(added.policies[p.Hash], p)
		} else if len(b.all) == 0 {
			b.unpredicted = p.Profile
		}
	}
	b.all = append(b.all, added)
	return nil
}

// recognise sets a host's state and profile from a digest of its settings, and reports whether some build has that digest.
// If several profiles have the same settings, it prefers the one that the host names.
func (b *Builds) recognise(host *result.Host, digest string) bool {
	for _, anyProfile := range []bool{false, true} {
		for i, each := range b.all {
			policies := each.policies[digest]
			found := slices.IndexFunc(policies, func(p dist.SettingsDigests) bool {
				return (anyProfile || p.Profile == host.Profile) && (host.System == "" || string(p.System) == host.System)
			})
			if found < 0 {
				continue
			}
			if host.State, host.Detail = result.Current, ""; i > 0 {
				host.State, host.Detail = result.Stale, "it runs the build in "+each.name
			} else if anyProfile && policies[0].Profile != policies[len(policies)-1].Profile {
				host.Detail = "other profiles have the same settings"
			}
			host.Profile = policies[found].Profile
			return true
		}
	}
	return false
}

// elsewhere names the profile and system that have a digest which recognise did not find for the host's system, or returns "".
func (b *Builds) elsewhere(digest string) string {
	for _, each := range b.all {
		for _, p := range each.policies[digest] {
			return fmt.Sprintf("it has the settings of %s for %s", p.Profile, p.System.Name())
		}
	}
	return ""
}

// installs reports whether the build installs exactly those files for a target, and whether it has that target at all.
// Programs are ignored if the build was compiled without any.
func (b *build) installs(t target, files []result.InstalledFile) (same, known bool) {
	stamp, asked := b.stamps[t]
	if !asked {
		if read, err := b.stored.Stamp(t.profile, t.system); err == nil {
			stamp = &read
		}
		b.stamps[t] = stamp
	}
	if stamp == nil {
		return false, false
	}
	if !slices.ContainsFunc(stamp.Digests, result.InstalledFile.IsProgram) {
		files = slices.DeleteFunc(slices.Clone(files), result.InstalledFile.IsProgram)
	}
	sameFile := func(a, b result.InstalledFile) bool { return a.Path == b.Path && a.SHA256 == b.SHA256 }
	return slices.EqualFunc(stamp.Digests, files, sameFile), true
}
