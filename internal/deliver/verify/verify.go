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

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
)

// Options say which host is held to which build. compiler.VerifyOptions describes each.
type Options struct {
	Build, Host                fs.FS
	Profile, Root, GuardSHA256 string
	System                     catalog.System
	Registry                   *text.File
	Clients                    []Client
	Isolated                   bool
}

// Result is what was found on a host. compiler.Verification describes each field.
type Result struct {
	System                        catalog.System
	Host, Profile, SHA256, Source string
	Stamp                         *dist.Stamp
	MatchesStamp, Managed         bool
	Clients                       []Client
	Diagnostics                   diag.List
}

// layout is where a system keeps things, as paths in a file system.
type layout struct {
	policyDir, guard string
	homes            []string // patterns
	hasModes         bool
}

func layoutOf(system catalog.System) layout {
	l := layout{system.ManagedDirectory(), dist.ProgramPath(system, dist.Guard), []string{"Users/*"}, system != catalog.Windows}
	if system == catalog.Linux {
		l.homes = []string{"home/*", "root"}
	}
	return l
}

// host is one verification under way.
type host struct {
	Options
	layout
	build     *build
	rootOwner uint32
	diag.List
}

// Run returns how the host differs from the build, or from its own stamp. The error is for a build or a root that cannot be used.
func Run(options Options) (Result, error) {
	h, err := newHost(options)
	if err != nil {
		return Result{}, err
	}
	result := Result{Host: h.name(), System: h.System, Managed: h.isManaged(), Clients: []Client{}}
	own, stampErr := h.readStamp()
	if own != nil {
		self := &host{Options: h.Options, layout: h.layout, rootOwner: h.rootOwner, build: own}
		self.GuardSHA256 = ""
		self.checkInstalled()
		h.checkReadable(dist.StampPath(h.System), othersRead)
		result.Stamp, result.MatchesStamp, result.Profile = &own.Stamp, !self.Has(diag.Error), own.Profile
	}
	result.Profile = cmp.Or(h.Profile, result.Profile)

	switch {
	case result.Profile == "":
		h.reportStamp(stampErr)
		result.Diagnostics = h.Merged()
		return result, nil
	case h.Build == nil && h.Profile != "":
		return Result{}, errors.New("a profile was given, and no build")
	case h.Build == nil:
		h.build = own
	default:
		stored, err := dist.Open(h.Build)
		if err != nil {
			return Result{}, err
		}
		stamp, err := stored.Stamp(result.Profile, h.System)
		if err == nil {
			h.build, err = newBuild(stamp)
		}
		if err != nil {
			return Result{}, err
		}
		h.build.isLegacy = !stored.HasStamp(result.Profile, h.System) &&
			!slices.ContainsFunc(stored.Manifest.Files, func(entry dist.Entry) bool { return entry.PolicySHA256 != "" })
		if own != nil {
			h.compareStamps(own, result.MatchesStamp)
		} else if stored.HasStamp(result.Profile, h.System) {
			h.reportStamp(stampErr).Severity(diag.Warning)
		}
	}
	result.SHA256, result.Source = dist.Digest(h.build.settings.Data), h.checkInstalled()
	h.checkBypass()
	h.checkSandbox()
	result.Clients = h.checkClients()
	result.Diagnostics = h.Merged()
	return result, nil
}

func newHost(options Options) (*host, error) {
	h := &host{Options: options}
	root, err := fs.Stat(h.Host, ".")
	if err != nil {
		return nil, fmt.Errorf("the root %s is not a directory that can be read: %w", h.Root, cause(err))
	}
	h.rootOwner, _ = ownerOf(root)
	if h.System == "" {
		h.System = h.guessSystem()
	}
	if !slices.Contains(catalog.Systems, h.System) {
		return nil, fmt.Errorf("the system %q is not linux, macos or windows", h.System)
	}
	if h.Registry != nil && h.System == catalog.MacOS {
		return nil, fmt.Errorf("a registry was given, and the system is %s", h.System)
	}
	h.layout = layoutOf(h.System)
	return h, nil
}

// checkInstalled holds the host to everything that the build installs, and returns the strongest source of its policy.
func (h *host) checkInstalled() (source string) {
	source = h.checkPolicy()
	h.checkMCP()
	h.checkPrograms()
	h.checkShipped()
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
