package guard

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/lists"
)

// run judges one program with its arguments and input, and returns what it would print.
func (s *scope) run(argv []string, stdin string) string {
	if len(argv) == 0 {
		return ""
	}
	work := len(stdin)
	for _, arg := range argv {
		work += stepCost + len(arg)
	}
	return s.nested(work, func() string {
		if strings.TrimSpace(argv[0]) == downloaded {
			s.report(pipeToShell)
		}
		if s.watch != nil {
			s.watch(argv)
		}
		name, _, _ := strings.Cut(programName(argv[0]), "@") // a package runner takes a version
		c := command{name, argv[1:], stdin, s.dialect}
		if alias := s.aliases[name]; alias != nil {
			delete(s.aliases, name) // an alias may name its own program
			s.subshell().run(slices.Concat(alias, c.args), stdin)
			s.aliases[name] = alias
		}
		if len(s.files) > 0 && strings.Contains(argv[0], "/") {
			s.startScript(argv, stdin)
		}
		s.matchPatterns(c)
		s.matchBans(c)
		s.judgeSQLClient(c)
		if listed("elevator", name) && !isSudoQuery(c) {
			s.report(sudo)
		}
		if w, args := findWrapper(c); w != nil && w.is("apart") {
			s.apart(func(inner *scope) string { return inner.runWrapped(w, args, stdin) })
		} else if w != nil {
			return s.runWrapped(w, args, stdin)
		}
		return s.runProgram(c)
	})
}

func isSudoQuery(c command) bool {
	args := lists.Filter(c.args, func(arg string) bool { return arg != "-n" })
	return len(args) == 1 && (c.onlyExplains() || listed("elevator-query", args[0]))
}

// runProgram handles the programs that run other commands.
func (s *scope) runProgram(c command) string {
	switch name := c.name; {
	case listed("shell", name):
		return s.startShell(c)
	case listed("powershell", name):
		return s.startPowerShell(c)
	case name == "cmd":
		return s.startCmd(c)
	case name == "forfiles":
		s.forFiles(c.args)
	case listed("interpreter", strings.TrimRight(name, "0123456789.")):
		s.startInterpreter(c)
	case name == "eval":
		return s.runPOSIX(strings.Join(parseOptions(c.args, nil, leading).operands, " "), c.stdin)
	case name == "source" || name == ".":
		return s.runPOSIX(s.contents(first(c.args), c.stdin), "")
	case name == "iex" || name == "invoke-expression":
		return s.runPowerShell(first(orElse(bindParameters(c.args, "cmdlet-parameter").operands, c.stdin)), "")
	case name == "start-process" || name == "saps" || name == "start" && c.dialect == powerShellDialect:
		s.startProcess(c)
	case listed("xargs", name):
		return s.xargs(c)
	case listed("parallel", name):
		return s.parallel(c)
	case listed("finder", name):
		return s.find(c)
	case listed("fd", name):
		return s.fd(c)
	case listed("container", name):
		return s.startContainer(c)
	case listed("mongo-client", name) || listed("redis-client", name):
		return s.queryDatabase(c)
	case name == "set-alias" || name == "new-alias" || name == "sal":
		operands := c.operands()
		s.aliases[programName(first(operands))] = after(1, operands)
	case name == "git" || name == "hub":
		return s.git(c)
	default:
		s.judgeWrites(c)
		return s.output(c)
	}
	return derived(c.stdin)
}

// judgeWrites handles the programs that delete files or could write to a disk.
func (s *scope) judgeWrites(c command) {
	switch name := c.name; {
	case listed("remover", name):
		s.remove(c)
	case listed("tree-remover", name):
		s.removeTrees(c.operands())
	case listed("dd", name):
		for _, arg := range c.args {
			if file, found := strings.CutPrefix(arg, "of="); found {
				s.write(file)
			}
		}
	case name == "tee":
		for _, file := range c.operands() {
			s.write(file)
			s.save(file, c.stdin, c.hasFlag("-a"))
		}
	case name == "pv" || name == "curl":
		s.write(parseOptions(c.args, []string{"-o", "--output"}, anywhere).values("-o", "--output")...)
	case name == "wget":
		s.write(parseOptions(c.args, []string{"-O", "--output-document"}, anywhere).values("-O", "--output-document")...)
	case name == "ddrescue":
		s.write(first(after(1, c.operands())))
	case listed("copier", name):
		operands := c.operands()
		s.write(after(max(len(operands)-1, 1), operands)...)
	}
}
