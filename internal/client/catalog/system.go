package catalog

import (
	"path"
	"strings"

	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/pattern"
)

// Scope is a source of settings.
type Scope string

// The scopes that a file can have.
const (
	Managed Scope = "managed"
	Local   Scope = "local"
	Project Scope = "project"
	User    Scope = "user"
)

// StrongestFirst lists the scopes that a file can have.
var StrongestFirst = []Scope{Managed, Local, Project, User}

// System is an operating system, as sandbox.enabledPlatforms spells it.
type System string

// The systems.
const (
	Linux   System = "linux"
	MacOS   System = "macos"
	Windows System = "windows"
	// WSL is Linux under Windows. It appears only in sandbox.enabledPlatforms, and not in Systems.
	WSL System = "wsl"
	// AnySystem is for a question that names none. Settings that choose between systems then do not count.
	AnySystem System = ""
)

// Systems lists the systems. The caller must not change it.
var Systems = []System{Linux, MacOS, Windows}

// Where an MDM puts the policy: a macOS preference domain, and a key under HKLM.
const (
	PreferenceDomain = "com.anthropic.claudecode"
	RegistryKey      = `SOFTWARE\Policies\ClaudeCode`
)

// The names in a system's ManagedDirectory.
const (
	ManagedFile = "managed-settings.json"
	ServersFile = "managed-mcp.json"
	DropInDir   = "managed-settings.d"
)

// The settings files of a project, below its directory.
const (
	ProjectFile = ".claude/settings.json"
	LocalFile   = ".claude/settings.local.json"
)

var managedDirectories = map[System]string{
	Linux: "etc/claude-code", MacOS: "Library/Application Support/ClaudeCode", Windows: "Program Files/ClaudeCode",
}

// ManagedDirectory returns where the client reads its managed files, below the root.
func (s System) ManagedDirectory() string { return managedDirectories[s] }

// GuardPath returns where the guard is installed.
func (s System) GuardPath() string {
	if s == Windows {
		return guard.WindowsPath
	}
	return guard.UnixPath
}

// Name returns the system's name as people write it.
func (s System) Name() string {
	return map[System]string{Linux: "Linux", MacOS: "macOS", Windows: "Windows"}[s]
}

// FilesDirectory returns where a profile's other files are installed, below the root.
func (s System) FilesDirectory() string {
	if s == Windows {
		return "Program Files/ccfleet/files"
	}
	return "opt/ccfleet/files"
}

// Absolute spells a slash-separated path below the root as the system does.
func (s System) Absolute(belowRoot string) string {
	if s == Windows {
		return `C:\` + strings.ReplaceAll(belowRoot, "/", `\`)
	}
	return "/" + belowRoot
}

// Place is a kind of file that the client reads from its managed directory, beside the settings.
type Place struct {
	Kind string
	// Shape is how people write its path.
	Shape string
	// RunsPrograms is set if such a file can hold hooks or inline shell.
	RunsPrograms bool
	// Below is the file itself, or the directory of the files. A file is at least depth levels into that.
	Below string
	depth int
}

// The kinds of place that code has to name.
const (
	SkillKind   = "skill"
	CommandKind = "command"
)

// Places lists them all. The client passes over any other file there without a word.
var Places = []Place{
	{"instructions", "CLAUDE.md", false, "CLAUDE.md", 0},
	{"rule", ".claude/rules/NAME.md", false, ".claude/rules", 1},
	{SkillKind, ".claude/skills/NAME/SKILL.md", true, ".claude/skills", 2},
	{"agent", ".claude/agents/NAME.md", true, ".claude/agents", 1},
	{CommandKind, ".claude/commands/NAME.md", true, ".claude/commands", 1},
	{"output style", ".claude/output-styles/NAME.md", false, ".claude/output-styles", 1},
}

// PlaceOf returns the place of a clean path in the managed directory, or nil if the client would not read it.
// A skill may bring any other files, so exists says which paths are there too.
func PlaceOf(name string, exists func(string) bool) *Place {
	for i, place := range Places {
		depth := strings.Count(strings.TrimPrefix(name, place.Below), "/")
		if !pattern.Within(name, place.Below) || depth < place.depth || place.depth == 0 && depth > 0 {
			continue
		}
		isSkill := place.Kind == SkillKind
		if isSkill && exists(path.Join(place.Below, strings.Split(name, "/")[2], "SKILL.md")) || !isSkill && path.Ext(name) == ".md" {
			return &Places[i]
		}
	}
	return nil
}
