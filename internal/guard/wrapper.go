package guard

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ccfleet/ccfleet/internal/tsv"
)

// wrapper is a row of wrappers.tsv.
type wrapper struct {
	traits, valued, script, directory, lookup []string
}

var wrappers = &table{file: "wrappers.tsv"}

// findWrapper returns the wrapper that a command is, or nil, and the arguments after its name.
func findWrapper(c command) (*wrapper, []string) {
	found, args := wrappers.find(c.name+":"+first(c.args)), after(1, c.args)
	if found == nil {
		found, args = wrappers.find(c.name), c.args
	}
	if found == nil {
		return nil, nil
	}
	row, split := tsv.Cells(found[0], 5), strings.Fields
	return &wrapper{split(row[0]), split(row[1] + " " + row[2] + " " + row[3]), split(row[2]), split(row[3]), split(row[4])}, args
}

func (w *wrapper) is(trait string) bool { return slices.Contains(w.traits, trait) }

// split returns the wrapper's own options, and as operands the command that it runs.
func (w *wrapper) split(args []string) arguments {
	if w.is("--") {
		return arguments{operands: args[slices.Index(args, "--")+1:]}
	}
	a := parseOptions(args, w.valued, leading)
	readOn := func() {
		rest := parseOptions(after(1, a.operands), w.valued, leading)
		a = arguments{append(a.options, rest.options...), rest.operands}
	}
	if first(a.operands) == "-" && w.is("python") {
		return arguments{operands: []string{"python"}}
	}
	if first(a.operands) == "-" {
		readOn()
	}
	if w.is("1") {
		readOn()
	}
	return a
}

func (s *scope) runWrapped(w *wrapper, args []string, stdin string) string {
	a := w.split(args)
	if a.has(w.lookup...) {
		return lines(a.operands)
	}
	inner := s.subshell()
	if len(w.traits)+len(w.valued) == 0 {
		inner = s // as "builtin cd" must be
	}
	if w.is("elsewhere") {
		inner.cwd = unknown
	}
	for _, directory := range a.values(w.directory...) {
		inner.cwd = inner.resolve(directory)
	}
	argv := a.operands
	for ; len(argv) > 0; argv = argv[1:] {
		name, value, assigns := strings.Cut(argv[0], "=")
		if !assigns || !syntax.ValidName(name) || w.is("line") {
			break
		}
		inner.export(name, value)
	}
	switch script := a.values(w.script...); {
	case len(script) > 0 || w.is("line") && len(argv) > 0:
		return inner.process().runPOSIX(strings.Join(append(script, argv...), " "), stdin)
	case len(argv) == 0 && w.is("shell"):
		return inner.process().runPOSIX(stdin, "")
	case len(argv) == 0:
		return unknown
	}
	return inner.run(argv, stdin)
}

func (s *scope) xargs(c command) string {
	a := parseOptions(c.args, words("xargs-value"), leading)
	argv, input := a.operands, fields(c.stdin)
	placeholder := first(orElse(slices.DeleteFunc(a.values("-I", "-J", "-i", "--replace"), func(v string) bool { return v == "" }), "{}"))
	if a.has("-0", "--null", "-d", "-I") {
		input = items(c.stdin)
	}
	if a.has("-a", "--arg-file") {
		input = nil
	}
	switch {
	case len(argv) == 0:
		return c.stdin
	case !a.has("-I", "-J", "-i", "--replace"):
		return s.subshell().run(slices.Concat(argv, orElse(input, unknown)), "")
	}
	return s.runForEach(argv, placeholder, orElse(input, unknown))
}

// runForEach runs a command once for each item, which takes the place of the placeholder.
func (s *scope) runForEach(template []string, placeholder string, items []string) string {
	var output strings.Builder
	for _, item := range items {
		argv := slices.Clone(template)
		for i, arg := range argv {
			if !s.spend(len(arg) + strings.Count(arg, placeholder)*len(item)) {
				return unknown
			}
			argv[i] = strings.ReplaceAll(arg, placeholder, item)
		}
		output.WriteString(s.withinBudget(s.subshell().run(argv, "")))
	}
	return output.String()
}

// RunsOthers reports whether a program, by any path, is one that the guard follows to a command that it is given.
func RunsOthers(program string) bool {
	name := programName(program)
	isKind := func(list string) bool { return listed(list, name) }
	return wrappers.find(name) != nil || wrappers.mentions(name+":") || name == "eval" ||
		name == "cmd" || name == "iex" || name == "invoke-expression" || name == "start-process" ||
		slices.ContainsFunc([]string{"shell", "powershell", "xargs", "parallel", "finder"}, isKind)
}
