// Package platform says what a policy needs from the machine that it is installed on.
package platform

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/tree"
)

// The systems, as sandbox.enabledPlatforms spells them.
const (
	Linux   = "linux"
	MacOS   = "macos"
	Windows = "windows"
)

// ManagedDirectory is where each system's client reads its managed files, below the root.
var ManagedDirectory = map[string]string{Linux: "etc/claude-code", MacOS: "Library/Application Support/ClaudeCode", Windows: "Program Files/ClaudeCode"}

// Where an MDM puts the policy: a macOS preference domain, and a key under HKLM.
const (
	PreferenceDomain = "com.anthropic.claudecode"
	RegistryKey      = `SOFTWARE\Policies\ClaudeCode`
)

// WantsSandbox reports whether the settings turn the client's sandbox on for that system.
func WantsSandbox(settings *tree.Node, system string) bool {
	only := settings.Lookup("sandbox.enabledPlatforms")
	return settings.Lookup("sandbox.enabled").IsTrue() && (only == nil || only.Find(system) != nil)
}

// Hooks returns the hooks of every event.
func Hooks(settings *tree.Node) []*tree.Node {
	var hooks []*tree.Node
	for _, event := range settings.Get("hooks").Members() {
		for _, group := range event.Value.Entries() {
			hooks = append(hooks, group.Get("hooks").Entries()...)
		}
	}
	return hooks
}

// Runs reports whether a hook runs the program at that path, directly or through a shell.
func Runs(settings *tree.Node, program string) bool {
	return slices.ContainsFunc(Hooks(settings), func(hook *tree.Node) bool { return strings.Contains(hook.Get("command").Str(), program) })
}
