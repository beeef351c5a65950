// Package verify compares what a host has installed with a build. It only reads.
package verify

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/platform"
	"github.com/ccfleet/ccfleet/internal/text"
)

// Options say which host is held to which build.
type Options struct {
	// Build is an output directory. Only its manifest and the profile's own directory are read.
	Build   fs.FS
	Profile string
	// Host is the host's files from the root down. Symbolic links are followed inside it.
	Host fs.FS
	// Root is where Host is mounted, for the paths in findings.
	Root string
	// System is "linux", "macos" or "windows". If it is empty, the directories in Host decide.
	System string
	// Registry is the policy under HKLM: a file whose Path ends in .reg, or the Settings value itself.
	Registry *text.File
	// Clients stand in for those that would be found in Host.
	Clients []Client
	// GuardSHA256, if set, is the digest that the guard must have.
	GuardSHA256 string
}

// Result is what was found on a host.
type Result struct {
	System string `json:"system"`
	// SHA256 identifies the build: it is the manifest's digest of the policy.
	SHA256 string `json:"sha256"`
	// Source is the strongest place that holds the build's policy, or empty.
	Source      string    `json:"source"`
	Clients     []Client  `json:"clients"`
	Diagnostics diag.List `json:"diagnostics"`
}

// layout is where a system keeps things, as paths in a file system.
type layout struct {
	policyDir, guard string
	homes            []string // patterns
	hasModes         bool
}

var layouts = map[string]layout{
	platform.Linux:   {platform.ManagedDirectory[platform.Linux], guard.UnixPath[1:], []string{"home/*", "root"}, true},
	platform.MacOS:   {platform.ManagedDirectory[platform.MacOS], guard.UnixPath[1:], []string{"Users/*"}, true},
	platform.Windows: {platform.ManagedDirectory[platform.Windows], strings.ReplaceAll(strings.TrimPrefix(guard.WindowsPath, `C:\`), `\`, "/"), []string{"Users/*"}, false},
}

// host is one verification under way.
type host struct {
	Options
	layout
	build     build
	rootOwner uint32
	diag.List
}

// Run returns how the host differs from the build. The error is for a build or a root that cannot be used.
func Run(options Options) (Result, error) {
	h := &host{Options: options}
	root, err := fs.Stat(h.Host, ".")
	if err != nil {
		return Result{}, fmt.Errorf("the root %s is not a directory that can be read: %w", h.Root, cause(err))
	}
	h.rootOwner, _ = ownerOf(root)
	if h.System == "" {
		h.System = h.guessSystem()
	}
	var known bool
	if h.layout, known = layouts[h.System]; !known {
		return Result{}, fmt.Errorf("the system %q is not linux, macos or windows", h.System)
	}
	if h.Registry != nil && h.System != platform.Windows {
		return Result{}, fmt.Errorf("a registry was given, and the system is %s", h.System)
	}
	if h.build, err = readBuild(h.Build, h.Profile, h.System); err != nil {
		return Result{}, err
	}
	result := Result{System: h.System, SHA256: h.build.sha256, Source: h.checkPolicy()}
	h.checkMCP()
	h.checkGuard()
	h.checkSandboxTools()
	result.Clients = h.checkClients()
	result.Diagnostics = h.Merged()
	return result, nil
}

func (h *host) guessSystem() string {
	switch {
	case h.has(path.Dir(layouts[platform.MacOS].policyDir)), h.has(managedPreferences):
		return platform.MacOS
	case h.has(path.Dir(layouts[platform.Windows].policyDir)):
		return platform.Windows
	}
	return platform.Linux
}
