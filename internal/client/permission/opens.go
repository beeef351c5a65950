package permission

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/parallel"
)

// shellTools take any command as their input.
var shellTools = strings.Split(guard.Matcher, "|")

// probe is the name of a program that no rule would name.
const probe = "ccfleet-probe"

// carriers are the arguments by which wrappers and shells are given a command.
var carriers = []string{
	probe, "5 " + probe, "-c " + probe, "/c " + probe, "-- " + probe, "x -c " + probe, "x --run " + probe, ". -exec " + probe + " ;",
	probe + " ::: x",
}

// usualDirectories are where the usual wrappers are tried, for a rule that has a star in its program's name.
var usualDirectories = []string{"", "/bin/", "/usr/bin/", "/usr/local/bin/", "/opt/homebrew/bin/"}

// OpensShell returns the tool in which an allow rule admits any command, however the rule spells that. Otherwise it returns "".
func (r *Rule) OpensShell() string {
	return lists.Find(shellTools, func(tool string) bool {
		return r.Kind == WholeTool && r.value.Matches(tool) || r.Kind == Command && r.Tool == tool && r.carriesAnyCommand()
	})
}

var wrapperPrograms parallel.Memo[string, bool]

func isWrapper(program string) bool {
	return wrapperPrograms.Get(program, func() bool { return guard.RunsOthers(program) })
}

// carriesAnyCommand reports whether a Command rule matches a line that runs the probe, as the guard reads wrappers.
func (r *Rule) carriesAnyCommand() bool {
	pieces := r.command.pieces
	program, _, named := strings.Cut(pieces[0], " ")
	// The client asks about find's -exec whatever the rules say, unless find has a path.
	if r.command.exact() || named && (program == "find" || !isWrapper(program)) || !named && pieces[len(pieces)-1] != "" {
		return false
	}
	starts := []string{strings.Join(pieces[:len(pieces)-1], "5")}
	if !named {
		if starts[0] != "find" {
			starts = append(starts, starts[0]+" ")
		}
		for _, directory := range usualDirectories {
			for _, wrapper := range sets.Of("usual-wrappers") {
				starts = append(starts, directory+wrapper+" ")
			}
		}
	}
	for _, start := range starts {
		for _, carrier := range carriers {
			line := start + carrier + pieces[len(pieces)-1]
			if strings.HasPrefix(line, r.command.lead) && r.command.matches(spell(line)) && runsProbe(r.Tool, line) {
				return true
			}
		}
	}
	return false
}

func runsProbe(tool, line string) bool {
	return guard.Reaches(guard.Call{Tool: tool, Command: line}, func(argv []string) bool { return argv[0] == probe })
}

// WritesOutsideProject reports whether an allow rule lets the file tools write some path that is not in the project.
func (r *Rule) WritesOutsideProject() bool {
	if r.Kind == WholeTool {
		return slices.ContainsFunc(sets.Of("edit-tools"), r.value.Matches)
	}
	return r.Kind == Path && r.Tool == "Edit" && !r.Negated &&
		(r.base(ExamplePlace) != ExamplePlace.Project || slices.Contains(strings.Split(r.Spec, "/"), ".."))
}

// AllowsExcluded reports whether an allow rule admits some command that an entry of sandbox.excludedCommands matches,
// and that none of the deny and ask rules in stops is sure to cover.
func (r *Rule) AllowsExcluded(spec string, stops []*Rule) bool {
	excluded := ParseRule("Bash("+spec+")", Allow)
	if slices.ContainsFunc(stops, func(stop *Rule) bool { return stop.Covers(excluded) || stop.Covers(r) }) {
		return false
	}
	switch {
	case r.Kind == WholeTool:
		return r.value.Matches("Bash") || r.value.Matches("Monitor")
	case r.Kind != Command || r.Tool != "Bash":
		return false
	case excluded.Kind != Command:
		return true
	}
	// The client looks past variables and some wrappers, so the rule is also read from each later word.
	first, _, _ := strings.Cut(r.Spec, " ")
	lookedPast := listed("exclusion-wrappers", first) || assignment.MatchString(first)
	for own := r.Spec; ; {
		if pattern := parseCommandPattern(own); pattern.overlaps(&excluded.command) {
			return true
		}
		_, rest, more := strings.Cut(strings.TrimSpace(own), " ")
		if own = rest; !more || rest == "*" || !lookedPast {
			return false
		}
	}
}

// HiddenPath returns the path that a managed Read deny rule keeps from sandboxed commands, as the sandbox spells it, or "".
func (r *Rule) HiddenPath() string {
	if r.Kind != Path || r.Tool != "Read" || r.Negated {
		return ""
	}
	_, below := cutAnchor(r.Spec)
	start := map[Anchor]string{AtHome: "~", AtSettings: ".", AtWorkingDirectory: "./**/"}[r.Anchor]
	return strings.TrimSuffix(start+below, "/**")
}
