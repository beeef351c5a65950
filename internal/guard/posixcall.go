package guard

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (s *scope) call(node *syntax.CallExpr, stdin string) string {
	argv := s.arguments(node.Args, stdin)
	name := first(argv)
	target := s
	if len(argv) > 0 && len(node.Assigns) > 0 && name != "read" {
		target = s.subshell()
	}
	for _, assignment := range node.Assigns {
		target.assign(assignment, stdin, len(argv) > 0)
	}
	s.builtin(argv, stdin)
	if name == unknown {
		for _, program := range s.possiblePrograms(node.Args[0]) {
			target.subshell().run(append(program, argv[1:]...), stdin)
		}
	}
	output := target.run(argv, stdin)
	// Whether the definition was reached is not known, so the program of that name is judged too.
	if f := s.script.functions[name]; f != nil {
		return target.callFunction(f, argv, stdin)
	}
	return output
}

// possiblePrograms returns what a variable in the place of a program may stand for:
// nothing at all, its default as in ${GIT:-git}, or a value from some branch.
func (s *scope) possiblePrograms(word *syntax.Word) [][]string {
	var programs [][]string
	part := word.Parts[0]
	if quoted, isQuoted := part.(*syntax.DblQuoted); isQuoted && len(quoted.Parts) > 0 {
		part = quoted.Parts[0]
	} else {
		programs = append(programs, nil)
	}
	variable, isVariable := part.(*syntax.ParamExp)
	if !isVariable || variable.Param == nil {
		return nil
	}
	if variable.Exp != nil {
		programs = append(programs, fields(s.text(variable.Exp.Word, "")))
	}
	for _, value := range s.held[variable.Param.Value] {
		if !s.spend(len(value)) {
			return nil
		}
		programs = append(programs, fields(value))
	}
	return programs
}

// builtin follows the commands that change the shell's own state.
func (s *scope) builtin(argv []string, stdin string) {
	switch operands := parseOptions(after(1, argv), []string{"-d", "-p", "-n", "-u"}, leading).operands; first(argv) {
	case "read", "mapfile", "readarray":
		for _, variable := range operands {
			s.set(variable, cmp.Or(strings.Join(items(stdin), separator), unknown))
		}
	case "printf":
		if first(argv[1:]) == "-v" {
			s.set(first(after(2, argv)), s.printf(after(3, argv)))
		}
	case "alias":
		for _, definition := range operands {
			name, text, _ := strings.Cut(definition, "=")
			s.aliases[programName(name)] = fields(text)
		}
	case "trap":
		s.script.atExit = append(s.script.atExit, func() { s.runPOSIX(first(operands), "") })
	case "unset":
		for _, variable := range argv[1:] {
			s.set(variable, unknown)
		}
	case "shift":
		s.params = slices.Delete(slices.Clone(s.params), min(1, len(s.params)), min(2, len(s.params)))
	case "set":
		if i := slices.Index(argv, "--"); i >= 0 {
			s.params = argv[i:]
		}
	}
}

func (s *scope) define(node *syntax.FuncDecl) {
	f := &function{body: node.Body}
	if node.Name != nil {
		s.script.functions[node.Name.Value] = f
		if s.forksItself(node.Name.Value, node.Body, false) {
			s.report(forkBomb)
		}
	}
	s.script.atExit = append(s.script.atExit, func() {
		if !f.called {
			s.subshell().callFunction(f, nil, "")
		}
	})
}

func (s *scope) callFunction(f *function, argv []string, stdin string) string {
	if f.running {
		return unknown
	}
	outer := s.params
	f.called, f.running, s.params = true, true, argv
	defer func() { f.running, s.params = false, outer }()
	return s.nested(0, func() string { return s.statement(f.body, stdin) })
}
