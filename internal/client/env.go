package client

import (
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Variables that change what the client does.
const (
	// EnvScrub makes it run each command in a full sandbox of its own, which cannot be nested.
	EnvScrub = "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB"
	// EnvPowerShell gives it its PowerShell tool.
	EnvPowerShell = "CLAUDE_CODE_USE_POWERSHELL_TOOL"
)

// steeringEnv holds names, and prefixes that end in "*".
var steeringEnv = sync.OnceValue(func() []string { return strings.Fields(readData("steering-env.txt")) })

// SteersClient reports whether an environment variable changes what the client or its shell runs or trusts.
// Case is ignored, as it is on Windows and for the proxy variables.
func SteersClient(name string) bool {
	name = strings.ToUpper(name)
	return slices.ContainsFunc(steeringEnv(), func(listed string) bool { return pattern.MatchStars(listed, name) })
}

// Env returns the variables that the settings set, by name, or nil.
func (v *View) Env() *tree.Node { return v.joined.Get(KeyEnv) }

// SwitchedOn returns a variable's value if the client reads it as true, or else nil.
func (v *View) SwitchedOn(variable string) *tree.Node {
	if value := v.Env().Get(variable); value != nil && spells(onWords, value.Text) {
		return value
	}
	return nil
}
