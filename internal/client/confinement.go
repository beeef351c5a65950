package client

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/tree"
)

// SandboxPath is a path in one of the sandbox's lists. It is absolute, starts with "~", or is relative to the project.
type SandboxPath struct {
	Path string
	// Entry is where it is written. It is nil for a path of the client's own preset.
	Entry *tree.Node
}

var presetPaths = sync.OnceValue(func() []string { return strings.Fields(readData("preset.txt")) })

// HiddenPaths returns what the sandbox's own lists and its preset of credentials keep from commands. Read deny rules hide more.
func (s Sandbox) HiddenPaths() []SandboxPath {
	hidden := slices.DeleteFunc(s.paths(KeyDenyRead, KeyDenyPaths, KeyCredentialFiles), func(p SandboxPath) bool {
		return p.Entry.Get("access") != nil || MasksCredential(p.Entry)
	})
	const preset = "sandbox.credentials.preset"
	if s.view.managed.Lookup(preset).Str() == "standard" || s.view.anyScope(preset, "none") == nil {
		for _, path := range presetPaths() {
			hidden = append(hidden, SandboxPath{Path: path})
		}
	}
	return hidden
}

// ReopenedPaths returns the paths that may be readable although they lie in a hidden one.
func (s Sandbox) ReopenedPaths() []SandboxPath {
	return append(s.paths(KeyAllowRead), s.WritablePaths()...)
}

// WritablePaths returns where the sandbox's own lists may let commands write. Working directories and Edit allow rules add more.
func (s Sandbox) WritablePaths() []SandboxPath {
	return s.paths("sandbox.filesystem.allowWrite", KeyAllowPaths, "sandbox.filesystem.ask")
}

func (s Sandbox) paths(keys ...string) (paths []SandboxPath) {
	for _, key := range keys {
		for _, scope := range StrongestFirst {
			if !Lookup(key).ReadIn(scope) || scope != Managed && s.view.Discards(key) {
				continue
			}
			for _, entry := range s.view.of(scope).Lookup(key).Entries() {
				for _, written := range OpenedPaths(entry) {
					if scope == User && !path.IsAbs(written) && !strings.HasPrefix(written, "~") {
						written = "~/.claude/" + written
					}
					paths = append(paths, SandboxPath{written, entry})
				}
			}
		}
	}
	return paths
}

// BlocksSockets reports whether sandboxed commands reach no Unix socket at all.
func (s Sandbox) BlocksSockets() bool {
	return !s.view.Written("sandbox.network.allowAllUnixSockets").IsTrue() &&
		len(s.view.Written("sandbox.network.allowUnixSockets").Entries()) == 0
}

// Connection is what becomes of a sandboxed command's request to a host.
type Connection int

// The fates of a connection.
const (
	MayConnect    Connection = iota // it is admitted, or the settings do not tell
	NeedsApproval                   // the host is in no list, and the client asks about it
	Unlisted                        // the host is in no list, and nobody can approve it
	Refused                         // a deny entry names the host
)

// Connection returns the fate of a request to "HOST:PORT" in a mode.
func (s Sandbox) Connection(host string, mode Mode) Connection {
	network := s.view.Written("sandbox.network")
	switch {
	case network.Get("httpProxyPort") != nil: // that proxy decides
		return MayConnect
	case s.Refuses(host):
		return Refused
	case s.Admits(host) || len(network.Get("allow").Entries())+len(network.Get("ask").Entries()) > 0:
		return MayConnect
	case s.view.Discards(KeyAllowedDomains) || s.view.anyScope("sandbox.network.strictAllowlist", "true") != nil:
		return Unlisted
	case mode == Bypass:
		return MayConnect
	}
	return NeedsApproval
}

// ShellSetup returns the text of the hooks whose events can export variables to later commands.
func (v *View) ShellSetup() (scripts []string) {
	for _, hook := range HooksIn(v.joined) {
		if slices.Contains(envFileEvents, hook.Event) {
			scripts = append(append(scripts, hook.Get("command").Str()), hook.Get("args").Strings()...)
		}
	}
	return scripts
}
