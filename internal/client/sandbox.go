package client

import (
	"path"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Sandbox is the client's own sandbox under a View. It confines shell commands, and nothing else.
// Every method but On, Wanted and Approves answers as if it were on.
type Sandbox struct{ view *View }

// Sandbox returns the view's sandbox.
func (v *View) Sandbox() Sandbox { return Sandbox{v} }

// Switch returns the value that turns the sandbox on or off, or nil.
func (s Sandbox) Switch() *tree.Node { return s.view.Written(catalog.KeySandboxEnabled) }

// On reports whether the sandbox is in force on the view's system. Windows has none.
func (s Sandbox) On() bool { return s.view.system != catalog.Windows && s.Wanted() }

// Wanted reports whether the settings ask for the sandbox on the view's system.
func (s Sandbox) Wanted() bool {
	return s.Switch().IsTrue() &&
		(s.view.system == catalog.AnySystem || s.Platforms() == nil || s.Platforms().Find(string(s.view.system)) != nil)
}

// Platforms returns the list of the only systems on which the sandbox is wanted, or nil. Only a managed list counts.
func (s Sandbox) Platforms() *tree.Node { return s.view.managed.Lookup(catalog.KeySandboxPlatforms) }

// Required reports whether the client refuses to start where the sandbox cannot. Otherwise commands run without it.
func (s Sandbox) Required() bool { return s.view.Written(catalog.KeySandboxRequired).IsTrue() }

// MayLeave reports whether the client honours a call's dangerouslyDisableSandbox.
func (s Sandbox) MayLeave() bool { return !s.view.Written(catalog.KeySandboxEscape).IsFalse() }

// Approval returns the value that lets commands run without a prompt for being sandboxed, or nil.
func (s Sandbox) Approval() *tree.Node { return ifTrue(s.view.Written(catalog.KeySandboxApproves)) }

// Approves reports whether the sandbox is on and has that approval.
func (s Sandbox) Approves() bool { return s.On() && s.Approval() != nil }

// Nesting returns the value that lets the sandbox start inside an unprivileged container, or nil.
func (s Sandbox) Nesting() *tree.Node { return ifTrue(s.view.Written(catalog.KeySandboxNests)) }

// Excluded returns the list of the commands that run outside, or nil.
func (s Sandbox) Excluded() *tree.Node { return s.view.Written(catalog.KeyExcludedCommands) }

// FilesystemDisabled reports whether the sandbox's file rules are switched off.
func (s Sandbox) FilesystemDisabled() bool {
	return s.view.Written("sandbox.filesystem.disabled").IsTrue()
}

// ConfinesFiles reports whether neither that switch nor sandbox.limits leaves only the network confined.
func (s Sandbox) ConfinesFiles() bool {
	return !s.FilesystemDisabled() && s.view.Written("sandbox.limits").Str() != "network"
}

// ReopensPaths reports whether some list can open a path inside a denied one.
func (s Sandbox) ReopensPaths() bool {
	return s.view.Written(catalog.KeyAllowRead) != nil || s.view.Written(catalog.KeyAllowPaths) != nil
}

// HiddenVariables returns the entries that keep a variable from commands. CredentialVariable names each.
func (s Sandbox) HiddenVariables() []*tree.Node {
	return s.view.Written(catalog.KeyCredentialEnv).Entries()
}

// ToolPath returns where the settings say that one of SandboxTools is, or "".
func (s Sandbox) ToolPath(tool string) string {
	return s.view.Written("sandbox." + tool + "Path").Str()
}

// PersonCanApproveAll reports whether a person's own file can have the sandbox approve every command.
func (s Sandbox) PersonCanApproveAll() bool {
	return !s.view.managed.Lookup(catalog.KeySandboxEnabled).IsFalse() && !s.view.managed.Lookup(catalog.KeySandboxApproves).IsFalse()
}

// SandboxPath is a path in one of the sandbox's lists. It is absolute, starts with "~", or is relative to the project.
type SandboxPath struct {
	Path string
	// Entry is where it is written. It is nil for a path of the client's own preset.
	Entry *tree.Node
}

// HiddenPaths returns what the sandbox's own lists and its preset of credentials keep from commands. Read deny rules hide more.
func (s Sandbox) HiddenPaths() []SandboxPath {
	hidden := slices.DeleteFunc(s.paths(catalog.KeyDenyRead, catalog.KeyDenyPaths, catalog.KeyCredentialFiles), func(p SandboxPath) bool {
		return p.Entry.Get("access") != nil || catalog.MasksCredential(p.Entry)
	})
	const preset = "sandbox.credentials.preset"
	if s.view.managed.Lookup(preset).Str() == "standard" || s.view.anyScope(preset, "none") == nil {
		for _, path := range catalog.PresetPaths() {
			hidden = append(hidden, SandboxPath{Path: path})
		}
	}
	return hidden
}

// UnwritablePaths returns what the sandbox's own list keeps commands from writing.
func (s Sandbox) UnwritablePaths() []SandboxPath { return s.paths(catalog.KeyDenyWrite) }

// ReopenedPaths returns the paths that may be readable although they lie in a hidden one.
func (s Sandbox) ReopenedPaths() []SandboxPath {
	return append(s.paths(catalog.KeyAllowRead), s.WritablePaths()...)
}

// WritablePaths returns where the sandbox's own lists may let commands write. Working directories and Edit allow rules add more.
func (s Sandbox) WritablePaths() []SandboxPath {
	return s.paths(catalog.KeyAllowWrite, catalog.KeyAllowPaths, "sandbox.filesystem.ask")
}

func (s Sandbox) paths(keys ...string) (paths []SandboxPath) {
	for _, key := range keys {
		for _, scope := range catalog.StrongestFirst {
			if !catalog.Lookup(key).ReadIn(scope) || scope != catalog.Managed && s.view.Discards(key) {
				continue
			}
			for _, entry := range s.view.of(scope).Lookup(key).Entries() {
				for _, written := range catalog.OpenedPaths(entry) {
					if scope == catalog.User && !path.IsAbs(written) && !strings.HasPrefix(written, "~") {
						written = "~/.claude/" + written
					}
					paths = append(paths, SandboxPath{written, entry})
				}
			}
		}
	}
	return paths
}

// Gap is a way round the sandbox that the settings leave open.
type Gap struct {
	catalog.GapKind
	// Setting is what opens it: a value, an entry of a list, or the lack of a value.
	Setting
	// Entries are those of a list that is a gap as a whole.
	Entries []string
}

// Gaps returns what escapes the sandbox, in the table's order.
func (s Sandbox) Gaps() (gaps []Gap) {
	for _, kind := range catalog.GapKinds() {
		key, byEntry := strings.CutSuffix(kind.Path, "[]")
		values := []*tree.Node{s.view.Written(key)}
		if byEntry {
			values = values[0].Entries()
		}
		for _, value := range values {
			if !kind.Opens(value) {
				continue
			}
			gap := Gap{GapKind: kind, Setting: Setting{key, value}}
			if kind.WholeList {
				gap.Entries = append([]string{}, value.Strings()...)
			}
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

// Exits returns the values by which a command can leave the sandbox, a list's entries one by one.
func (s Sandbox) Exits() (exits []Setting) {
	for _, gap := range s.Gaps() {
		switch {
		case !gap.Exit:
		case gap.Entries == nil:
			exits = append(exits, gap.Setting)
		default:
			for _, entry := range gap.Value.Items {
				exits = append(exits, Setting{gap.Key, entry})
			}
		}
	}
	return exits
}
