package client

import (
	"path"
	"strings"

	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Place is a kind of file that the client reads from its managed directory, beside the settings.
type Place struct {
	Kind string
	// Shape is how people write its path.
	Shape string
	// RunsPrograms is set if such a file can hold hooks or inline shell.
	RunsPrograms bool
	// below is the file itself, or the directory of the files. A file is at least depth levels into that.
	below string
	depth int
}

const (
	skillKind   = "skill"
	commandKind = "command"
)

// Places lists them all. The client passes over any other file there without a word.
var Places = []Place{
	{"instructions", "CLAUDE.md", false, "CLAUDE.md", 0},
	{"rule", ".claude/rules/NAME.md", false, ".claude/rules", 1},
	{skillKind, ".claude/skills/NAME/SKILL.md", true, ".claude/skills", 2},
	{"agent", ".claude/agents/NAME.md", true, ".claude/agents", 1},
	{commandKind, ".claude/commands/NAME.md", true, ".claude/commands", 1},
	{"output style", ".claude/output-styles/NAME.md", false, ".claude/output-styles", 1},
}

// PlaceOf returns the place of a clean path in the managed directory, or nil if the client would not read it.
// A skill may bring any other files, so exists says which paths are there too.
func PlaceOf(name string, exists func(string) bool) *Place {
	for i, place := range Places {
		depth := strings.Count(strings.TrimPrefix(name, place.below), "/")
		if !pattern.Within(name, place.below) || depth < place.depth || place.depth == 0 && depth > 0 {
			continue
		}
		if place.Kind == skillKind {
			skill := strings.Split(name, "/")[2]
			if exists(path.Join(place.below, skill, "SKILL.md")) {
				return &Places[i]
			}
		} else if path.Ext(name) == ".md" {
			return &Places[i]
		}
	}
	return nil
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

// Ignores returns the value for which the client passes over the managed files of a place, or nil. The place may be nil.
func (v *View) Ignores(place *Place) *tree.Node {
	if place == nil || place.Kind != commandKind {
		return nil
	}
	return ifTrue(v.managed.Get(KeyPluginsOnly))
}
