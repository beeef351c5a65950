// Package verify compares what a host has installed with a build. It only reads.
package verify

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/text"
)

// Options say which host is held to which build. compiler.VerifyOptions describes each.
type Options struct {
	Build, Host                fs.FS
	Profile, Root, GuardSHA256 string
	System                     client.System
	Registry                   *text.File
	Clients                    []Client
}

// Result is what was found on a host.
type Result struct {
	System client.System
	// SHA256 is the build's, and Source the strongest place that holds its policy.
	SHA256, Source string
	Clients        []Client
	Diagnostics    diag.List
}

// layout is where a system keeps things, as paths in a file system.
type layout struct {
	policyDir, guard string
	homes            []string // patterns
	hasModes         bool
}

var layouts = map[client.System]layout{
	client.Linux: {client.Linux.ManagedDirectory(), guard.UnixPath[1:], []string{"home/*", "root"}, true},
	client.MacOS: {client.MacOS.ManagedDirectory(), guard.UnixPath[1:], []string{"Users/*"}, true},
	client.Windows: {
		client.Windows.ManagedDirectory(),
		strings.ReplaceAll(strings.TrimPrefix(guard.WindowsPath, `C:\`), `\`, "/"), []string{"Users/*"}, false,
	},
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
	if h.Registry != nil && h.System != client.Windows {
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

func (h *host) guessSystem() client.System {
	switch {
	case h.has(path.Dir(layouts[client.MacOS].policyDir)), h.has(managedPreferences):
		return client.MacOS
	case h.has(path.Dir(layouts[client.Windows].policyDir)):
		return client.Windows
	}
	return client.Linux
}
