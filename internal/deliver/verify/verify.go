// Package verify compares what a host has installed with a build. It only reads.
package verify

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
)

// Options say which host to compare with which build.
type Options struct {
	// Build is an output directory. Only its manifest and the profile's own directory are read.
	// If it is nil, the host is compared with its own stamp.
	Build fs.FS
	// Profile is the one that the host should run. If it is empty, the host's stamp names it.
	Profile string
	// Host is the host's files from the root down. Symbolic links are followed inside it.
	Host fs.FS
	// Root is where Host is mounted, for the paths in findings.
	Root string
	// If System is empty, the directories in Host decide.
	System catalog.System
	// Registry is the policy under HKLM: a file whose Path ends in .reg, or the Settings value itself.
	Registry *text.File
	// Clients stand in for those that would be found in Host.
	Clients []result.InstalledClient
	// GuardSHA256, if set, is the digest that the guard must have.
	GuardSHA256 string
	// Isolated says that the whole host is a boundary, so that it may have a policy that relies on one.
	Isolated bool
	// Now is when the build's exceptions are judged.
	Now time.Time
}

// host is the machine that is being verified, with the findings so far.
type host struct {
	Options
	policyDir, guard string   // paths in Host
	homes            []string // patterns for the accounts' homes; the first is for people's
	build            *build
	root             entry
	diag.List
}

// Run returns how the host differs from the build, or from its own stamp. The error is for a build or a root that cannot be used.
func Run(options Options) (result.Verification, error) {
	h, err := newHost(options)
	if err != nil {
		return result.Verification{}, err
	}
	found := result.Verification{Host: h.name(), System: string(h.System), Managed: h.isManaged(), Clients: []result.InstalledClient{}}
	if id, _ := h.read("etc/machine-id"); len(id) >= 32 { // the ID itself is meant to stay on the machine
		found.Machine = dist.Digest(append([]byte("ccfleet "), id[:32]...))[:16]
	}
	own, stampErr := h.readStamp()
	if own != nil {
		self := *h // compared with the host's own stamp, with findings of its own
		self.build, self.GuardSHA256, self.List = own, "", nil
		self.checkInstalled()
		h.checkReadable(dist.StampPath(h.System), othersRead)
		found.Stamp = &result.Stamp{
			ID: own.ID(), Profile: own.Profile, System: string(own.System), Revision: own.Revision, Digests: own.Digests,
			Exceptions: own.Exceptions,
		}
		h.checkExceptions(own.Exceptions)
		found.MatchesStamp, found.Profile = !self.Has(diag.Error), own.Profile
	}
	found.Profile = cmp.Or(h.Profile, found.Profile)

	switch {
	case found.Profile == "":
		h.reportStamp(stampErr)
		found.Diagnostics = h.Merged()
		return found, nil
	case h.Build == nil && h.Profile != "":
		return result.Verification{}, errors.New("a profile was given, and no build")
	case h.Build == nil:
		h.build = own
	default:
		stored, err := dist.Open(h.Build)
		if err != nil {
			return result.Verification{}, err
		}
		stamp, err := stored.Stamp(found.Profile, h.System)
		if err == nil {
			h.build, err = newBuild(stamp)
		}
		if err != nil {
			return result.Verification{}, err
		}
		h.build.isLegacy = !stored.HasStamp(found.Profile, h.System) &&
			!slices.ContainsFunc(stored.Manifest.Files, func(entry dist.Entry) bool { return entry.PolicySHA256 != "" })
		if own == nil && stored.HasStamp(found.Profile, h.System) {
			h.reportStamp(stampErr).Severity(diag.Warning)
		}
		if own == nil || h.compareStamps(own, found.MatchesStamp) {
			h.checkExceptions(h.build.Exceptions)
		}
	}
	found.SHA256, found.Source = dist.Digest(h.build.settings.Data), h.checkInstalled()
	h.checkBypass()
	h.checkSandbox()
	found.Clients = h.checkClients()
	found.Diagnostics = h.Merged()
	return found, nil
}

func newHost(options Options) (*host, error) {
	h := &host{Options: options}
	root, err := fs.Stat(h.Host, ".")
	if err != nil {
		return nil, fmt.Errorf("the root %s is not a directory that can be read: %w", h.Root, text.WithoutPath(err))
	}
	h.root = entry{".", root}
	if h.System == "" {
		h.System = h.guessSystem()
	}
	if !slices.Contains(catalog.Systems, h.System) {
		return nil, fmt.Errorf("the system %q is not linux, macos or windows", h.System)
	}
	if h.Registry != nil && h.System == catalog.MacOS {
		return nil, fmt.Errorf("a registry was given, and the system is %s", h.System)
	}
	h.policyDir, h.guard, h.homes = h.System.ManagedDirectory(), dist.ProgramPath(h.System, dist.Guard), []string{"Users/*"}
	if h.System == catalog.Linux {
		h.homes = []string{"home/*", "root"}
	}
	return h, nil
}

// checkInstalled checks everything that the build installs, and returns the strongest source of its policy.
func (h *host) checkInstalled() (source string) {
	source = h.checkPolicy()
	h.checkMCP()
	h.checkPrograms()
	h.checkShipped()
	h.checkWriters(h.root)
	h.checkDirectories(h.policyDir, map[string]bool{})
	h.checkDirectories(dist.HomeDir(h.System), map[string]bool{})
	return source
}

func (h *host) guessSystem() catalog.System {
	switch {
	case h.has(path.Dir(catalog.MacOS.ManagedDirectory())), h.has(managedPreferences):
		return catalog.MacOS
	case h.has(path.Dir(catalog.Windows.ManagedDirectory())):
		return catalog.Windows
	}
	// A Mac whose policy has not arrived yet has only the stamp to tell by.
	data, _ := h.read(dist.StampPath(catalog.MacOS))
	if stamp, _ := dist.ParseStamp(data); stamp.System == catalog.MacOS && !h.has(catalog.Linux.ManagedDirectory()) {
		return catalog.MacOS
	}
	return catalog.Linux
}

// name returns the name that the tree gives itself, or "".
func (h *host) name() string {
	data, _ := h.read("etc/hostname")
	for line := range strings.Lines(string(text.Decode(data))) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			return line
		}
	}
	return ""
}
