package guard

import (
	"slices"
	"strings"
)

// The programs here print paths. Each result is a directory with a pattern for the names in it.

// someFile stands for the names that a test other than a pattern lets through.
const someFile = "some-file"

func (s *scope) find(c command) string {
	args := c.args
	for len(args) > 0 && len(args[0]) == 2 && args[0][0] == '-' {
		args = args[1:]
	}
	var roots []string
	for ; len(args) > 0 && !isOption(args[0]) && args[0] != "(" && args[0] != "!"; args = args[1:] {
		roots = append(roots, args[0])
	}
	var names []string
	var output strings.Builder
	depth, narrowed, negated := walked, false, false
	found := func() []string {
		all := "*"
		if narrowed {
			all = someFile
		}
		return s.below(s.below(orElse(roots, "."), []string{depth + "."}), orElse(names, all))
	}
	for ; len(args) > 0 && s.spend(0); args = after(1, args) {
		switch arg := args[0]; {
		case listed("find-name", arg) && !negated:
			args = args[1:]
			names = append(names, first(args))
		case (listed("find-test", arg) || arg == "-type" && first(args[1:]) == "l") && !negated:
			narrowed = true
		case arg == "-prune" && first(args[1:]) == "-o":
			names, narrowed = nil, false
		case arg == "-maxdepth" && (first(args[1:]) == "0" || first(args[1:]) == "1"):
			depth = ""
		case arg == "-delete" && depth == walked:
			s.removeTrees(found())
		case listed("find-exec", arg):
			end := slices.IndexFunc(args, func(word string) bool { return word == ";" || word == "+" })
			if end < 0 {
				end = len(args)
			}
			output.WriteString(s.runForEach(args[1:end], "{}", found()))
			args = args[end:]
		}
		negated = first(args) == "!" || first(args) == "-not"
	}
	if output.Len() > 0 {
		return output.String()
	}
	return lines(found())
}

func (s *scope) fd(c command) string {
	args, template := c.args, []string(nil)
	executes := func(arg string) bool { return arg == "-x" || arg == "-X" || strings.HasPrefix(arg, "--exec") }
	if i := slices.IndexFunc(args, executes); i >= 0 {
		args, template = args[:i], args[i+1:]
	}
	a := parseOptions(args, words("fd-value"), anywhere)
	name := someFile
	if isEverything(first(a.operands)) && !a.has("-e", "--extension") {
		name = "*"
	}
	found := s.below(orElse(after(1, a.operands), "."), []string{walked + name})
	if len(template) == 0 {
		return lines(found)
	}
	if !strings.Contains(strings.Join(template, " "), "{}") {
		template = append(slices.Clip(template), "{}")
	}
	return s.runForEach(template, "{}", found)
}

// list returns the output of ls, dir or Get-ChildItem.
func (s *scope) list(c command) string {
	if c.dialect != powerShellDialect {
		return lines(orElse(c.operands(), "*"))
	}
	a := bindParameters(c.args, "cmdlet-parameter")
	roots, names := c.operands(), a.values("filter", "include")
	if len(roots) > 1 {
		roots, names = roots[:1], append(names, roots[1:]...)
	}
	roots = orElse(items(lines(orElse(roots, c.stdin))), ".")
	if a.has("recurse", "depth") {
		roots = s.below(roots, []string{walked + "."})
	}
	return lines(s.below(roots, orElse(items(lines(names)), "*")))
}
