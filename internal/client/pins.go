package client

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/tree"
)

// WSL is how that list spells Linux under Windows.
const WSL System = "wsl"

// PersonCanApproveAll reports whether a person's own file can have the sandbox approve every command.
func (s Sandbox) PersonCanApproveAll() bool {
	return !s.view.managed.Lookup(KeySandboxEnabled).IsFalse() && !s.view.managed.Lookup(KeySandboxApproves).IsFalse()
}

// IsBlank reports whether a value is the empty string, by which managed settings keep other files from naming a program.
func IsBlank(value *tree.Node) bool { return value.Is(tree.String) && value.Text == "" }

// startupVariables are like the variables among the Doors, for other programs than the client and its shell.
var startupVariables = strings.Fields("ENV PROMPT_COMMAND NODE_OPTIONS DYLD_INSERT_LIBRARIES GIT_EXTERNAL_DIFF RIPGREP_CONFIG_PATH")

// NamesStartupCode reports whether a key names code for some program to load, and does nothing while blank.
func NamesStartupCode(key string) bool {
	name, isVariable := strings.CutPrefix(key, EnvKey(""))
	return isVariable && slices.Contains(startupVariables, name) ||
		slices.ContainsFunc(Doors(), func(door *Door) bool { return door.Key == key && IsBlank(door.Value) })
}
