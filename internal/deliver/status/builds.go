package status

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/settingsfile"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/inventory"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/policy/assign"
	"github.com/ccfleet/ccfleet/internal/text"
)

// Builds are this build and earlier ones, indexed by what hosts report of them.
type Builds struct {
	all []*build // this build first
	// rules and inventory are this build's. Each is nil if it has none.
	rules     *assign.Matcher
	inventory *inventory.Inventory
	// unpredicted names a profile of this build whose hash is not known, if there is one.
	unpredicted string
	minimums    parallel.Memo[target, string]
}

type build struct {
	name     string
	stored   dist.Stored
	policies map[string][]dist.SettingsDigests // by the start of the client's hash, and of the file's digest
	held     map[string][]result.HeldException // by profile
	stamps   parallel.Memo[target, *stamp]
}

type target struct {
	profile string
	system  catalog.System
}

// stamp is what a build installs for a target.
type stamp struct {
	dist.Stamp
	files       string // their fingerprint
	hasPrograms bool
}

// Add reads an output directory. The first is this build, and the others are earlier ones.
func (b *Builds) Add(name string, dir fs.FS) error {
	stored, err := dist.Open(dir)
	var policies []dist.SettingsDigests
	if err == nil {
		policies, err = stored.SettingsDigests()
	}
	if err == nil && len(b.all) == 0 {
		err = b.readAssignments(stored)
	}
	added := &build{name: name, stored: stored, policies: map[string][]dist.SettingsDigests{}, held: map[string][]result.HeldException{}}
	for _, p := range policies {
		if added.policies[short(p.SHA256)] = append(added.policies[short(p.SHA256)], p); p.Hash != "" && p.Hash != p.SHA256 {
			added.policies[short(p.Hash)] = append(added.policies[short(p.Hash)], p)
		} else if p.Hash == "" && len(b.all) == 0 {
			b.unpredicted = p.Profile
		}
	}
	for _, profile := range stored.Profiles() {
		if err == nil {
			added.held[profile], err = stored.Exceptions(profile)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	b.all = append(b.all, added)
	return nil
}

func (b *Builds) readAssignments(stored dist.Stored) error {
	if stored.Manifest.Assignments == nil {
		return nil
	}
	b.rules = assign.NewMatcher(*stored.Manifest.Assignments)
	isHosts := func(e dist.Entry) bool { return e.Path == dist.HostsPath }
	if !slices.ContainsFunc(stored.Manifest.All(), isHosts) {
		return nil
	}
	data, err := stored.Read(dist.HostsPath)
	if err != nil {
		return err
	}
	titles := b.Titles()
	titles[inventory.Name] = dist.HostsColumns[0]
	var fault *inventory.Fault
	if b.inventory, fault = inventory.Read(data, titles); fault != nil {
		return fmt.Errorf("%s: %w", dist.HostsPath, fault)
	}
	return nil
}

// Titles returns the titles that this build's policy gives to the columns of an inventory.
func (b *Builds) Titles() map[inventory.Role]string {
	if b.rules == nil {
		return nil
	}
	return assign.Titles(b.rules.Assignments)
}

// Rings returns this build's rings in order, or nil if it has no assignments.
func (b *Builds) Rings() []string {
	if b.rules == nil {
		return nil
	}
	return b.rules.RingNames()
}

// recognise fills in the evidence from a digest of its settings on a system, and reports whether some build has that digest.
// If several profiles have the same settings, it prefers the one that the evidence names.
func (b *Builds) recognise(e *evidence, digest string, system catalog.System) bool {
	for _, anyProfile := range []bool{false, true} {
		for i, each := range b.all {
			var found dist.SettingsDigests
			var alike []string
			for _, p := range each.policies[short(digest)] {
				if (anyProfile || p.Profile == e.profile) && (system == "" || p.System == system) {
					found, alike = cmp.Or(found, p), slices.Compact(append(alike, p.Profile))
				}
			}
			if alike == nil {
				continue
			}
			if e.state, e.detail = result.Current, ""; i > 0 {
				e.state, e.detail = result.Stale, "it runs the build in "+each.name
			} else if len(alike) > 1 {
				e.detail = "other profiles have the same settings"
			}
			e.profile, e.alike, e.settings, e.exceptions = found.Profile, alike, short(found.SHA256), each.held[found.Profile]
			if s := each.stamp(target{found.Profile, found.System}); s != nil {
				e.revision = s.Revision
			}
			return true
		}
	}
	return false
}

// elsewhere names the profile and system that have a digest which recognise did not find for the host's system, or returns "".
func (b *Builds) elsewhere(digest string) string {
	for _, each := range b.all {
		for _, p := range each.policies[short(digest)] {
			return fmt.Sprintf("it has the settings of %s for %s", p.Profile, p.System.Name())
		}
	}
	return ""
}

// stamp returns nil if the build has no such target.
func (b *build) stamp(t target) *stamp {
	return b.stamps.Get(t, func() *stamp {
		read, err := b.stored.Stamp(t.profile, t.system)
		if err != nil {
			return nil
		}
		return &stamp{read, fingerprint(read.Digests, true), len(read.Programs()) > 0}
	})
}

// installs reports whether the stamp is of exactly the files that verify found. Programs count only if the build has any.
func (s *stamp) installs(v verdict) bool {
	return s != nil && (s.hasPrograms && s.files == v.files || !s.hasPrograms && s.files == v.ownFiles)
}

// minimum returns the oldest client that this build lets start under a profile, or "".
// For a profile that the build lacks, it is the highest that any profile requires.
func (b *Builds) minimum(profile, system string) string {
	t := target{profile, catalog.System(cmp.Or(system, string(catalog.Linux)))}
	return b.minimums.Get(t, func() (highest string) {
		profiles := b.all[0].stored.Profiles()
		if slices.Contains(profiles, profile) {
			profiles = []string{profile}
		}
		for _, name := range profiles {
			if s := cmp.Or(b.all[0].stamp(target{name, t.system}), b.all[0].stamp(target{name, catalog.Linux})); s != nil {
				settings, _ := settingsfile.ReadJSON(text.File{Data: []byte(s.Settings)}, catalog.Managed)
				if oldest, _ := client.ManagedView(t.system, settings).VersionRange(); catalog.CompareVersions(oldest.Str(), highest) > 0 {
					highest = oldest.Text
				}
			}
		}
		return highest
	})
}
