package guard

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/lists"
)

// remove judges rm, Remove-Item, del and rd. Their names overlap between shells, so the arguments decide.
func (s *scope) remove(c command) {
	isRm := c.name == "rm" || c.name == "grm"
	var targets []string
	var recursive bool
	if c.dialect == cmdDialect && !isRm {
		c.args = withSpaceBeforeSwitches(c.args)
	}
	switch switches, operands := cmdSwitches(c.args); {
	case !isRm && c.onlyExplains(): // BSD's rm takes a late --help for a file
		return
	case c.dialect == cmdDialect && !isRm || !isRm && slices.Contains(switches, "s"):
		targets, recursive = operands, slices.Contains(switches, "s")
	case c.dialect == powerShellDialect || !isRm && c.name != "rmdir":
		targets, recursive = s.removeItemTargets(c)
	default:
		a := parseOptions(c.args, nil, anywhere)
		targets, recursive = a.operands, a.has("-r", "-R", "--recursive")
	}
	if !recursive && c.name == "rmdir" && c.dialect == posixDialect {
		return // it removes only empty directories
	}
	if !recursive {
		for _, target := range targets {
			if s.sweepsOutside(target) {
				s.report(recursiveDelete)
				s.judgeStore(s.resolve(target))
			}
		}
		// Deleting whatever a search finds at any depth comes to the same.
		targets = lists.Filter(targets, func(target string) bool { return strings.Contains(target, walked) })
	}
	s.removeTrees(targets)
}

func (s *scope) removeTrees(targets []string) {
	for _, target := range targets {
		if drive, _, found := strings.Cut(target, ":"); target == "" || found && listed("memory-drive", strings.ToLower(drive)) {
			continue
		}
		if !s.isExpendable(target) {
			s.report(recursiveDelete)
			s.judgeStore(s.resolve(target))
		}
		s.report(anyRecursiveDelete)
	}
}

// sweepsOutside reports whether a path has a wildcard that takes files outside the project.
func (s *scope) sweepsOutside(target string) bool {
	drive, _, _ := strings.Cut(target, ":")
	if !strings.ContainsAny(strings.TrimPrefix(target, `\\?\`), "*?") || listed("memory-drive", strings.ToLower(drive)) {
		return false
	}
	name := s.resolve(target)
	if name == unknown { // it may be the project, so only a sweep of everything counts
		return isEverything(target[strings.LastIndexAny(target, `/\`)+1:])
	}
	if !isEverything(s.temporaryEntry(name)) {
		return false // files of one kind in a temporary directory, or those of a folder there
	}
	return !s.isExpendable(target) && (s.project == "" || !strings.HasPrefix(name, s.project+"/"))
}

// judgeStore reports the family whose data a directory holds.
func (s *scope) judgeStore(name string) {
	for _, family := range s.families {
		if slices.ContainsFunc(family.find(storesRow), func(globs string) bool { return fitsGlobs(strings.ToLower(name)+"/", globs) }) {
			s.report(family.rule)
		}
	}
}

// withSpaceBeforeSwitches splits C:\x/s/q, since a slash starts a switch wherever it stands.
func withSpaceBeforeSwitches(args []string) []string {
	var split []string
	for _, arg := range args {
		name, rest, _ := strings.Cut(arg, "/")
		if switches, _ := cmdSwitches([]string{"/" + rest}); name != "" && slices.Contains(switches, "s") {
			split = append(split, name, "/"+rest)
		} else {
			split = append(split, arg)
		}
	}
	return split
}

// cmdSwitches separates switches such as /s and /s/q, which it returns as lower-case letters, from paths.
func cmdSwitches(args []string) (switches, operands []string) {
	for _, arg := range args {
		letters := strings.FieldsFunc(strings.ToLower(arg), func(r rune) bool { return r == '/' })
		isPath := slices.ContainsFunc(letters, func(letter string) bool { return len(letter) > 1 && !strings.HasPrefix(letter, "a:") })
		if strings.HasPrefix(arg, "/") && len(letters) > 0 && !isPath {
			switches = append(switches, letters...)
		} else {
			operands = append(operands, arg)
		}
	}
	return switches, operands
}

func (s *scope) removeItemTargets(c command) (targets []string, recursive bool) {
	c.dialect = powerShellDialect
	a := bindParameters(c.args, "cmdlet-parameter")
	if a.has("whatif", "wi") {
		return nil, false
	}
	// Outside Windows, PowerShell's rm is the system's.
	recursive = a.has("recurse", "-recursive") || slices.ContainsFunc(a.options, func(o option) bool {
		return strings.Contains(o.name, "r") && strings.Trim(o.name, "rfvdi") == ""
	})
	targets = items(lines(orElse(c.operands(), c.stdin)))
	if filters := items(lines(a.values("include", "filter"))); len(filters) > 0 {
		targets = s.below(targets, filters)
	}
	return targets, recursive
}

// below returns each name under each directory.
func (s *scope) below(directories, names []string) []string {
	var paths []string
	for _, directory := range directories {
		for _, name := range names {
			if !s.spend(len(directory) + len(name)) {
				return nil
			}
			paths = append(paths, directory+"/"+name)
		}
	}
	return paths
}
