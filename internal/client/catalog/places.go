package catalog

import (
	"path"
	"strings"

	"github.com/ccfleet/ccfleet/internal/pattern"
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
		depth := strings.Count(strings.TrimPrefix(name, place.below), "/")
		if !pattern.Within(name, place.below) || depth < place.depth || place.depth == 0 && depth > 0 {
			continue
		}
		if place.Kind == SkillKind {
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
