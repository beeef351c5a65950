package guard

import (
	"encoding/base64"
	"path"
	"slices"
	"strings"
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
		name, _, _ := strings.Cut(programName(argv[0]), "@") // a package runner takes a version
		c := command{name, argv[1:], stdin, s.dialect}
		s.matchPatterns(c)
		if listed("elevator", name) && !isElevatorQuery(c) {
			s.report(sudo)
		}
		if w, args := findWrapper(c); w != nil {
			return s.runWrapped(w, args, stdin)
		}
		return s.runProgram(c)
	})
}

func isElevatorQuery(c command) bool {
	return len(c.args) == 1 && (c.onlyExplains() || listed("elevator-query", c.args[0]))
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
	case listed("interpreter", strings.TrimRight(name, "0123456789.")):
		s.startInterpreter(c)
	case name == "eval":
		return s.runPOSIX(strings.Join(parseOptions(c.args, nil, leading).operands, " "), c.stdin)
	case name == "source" || name == ".":
		return s.runPOSIX(contents(first(c.args), c.stdin), "")
	case name == "iex" || name == "invoke-expression":
		return s.runPowerShell(first(orElse(bindParameters(c.args, "cmdlet-parameter").operands, c.stdin)), "")
	case name == "start-process" || name == "saps" || name == "start" && c.dialect == powerShellDialect:
		s.startProcess(c)
	case listed("xargs", name):
		return s.xargs(c)
	case listed("finder", name):
		return s.find(c)
	case listed("fd", name):
		return s.fd(c)
	case name == "git":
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
		s.write(c.operands()...)
	case name == "pv":
		s.write(parseOptions(c.args, []string{"-o", "--output"}, anywhere).values("-o", "--output")...)
	case name == "ddrescue":
		s.write(first(after(1, c.operands())))
	case listed("copier", name):
		operands := c.operands()
		s.write(after(max(len(operands)-1, 1), operands)...)
	}
}

// output returns what a program prints, as far as that can be told, and follows changes of directory.
func (s *scope) output(c command) string {
	switch name := c.name; {
	case listed("cd", name):
		s.changeDirectory(c)
		return ""
	case listed("popd", name):
		s.popDirectory()
		return ""
	case listed("downloader", name):
		return downloaded + "\n"
	case listed("pwd", name):
		return s.cwd + "\n"
	case name == "mktemp":
		return "/" + scratch + "/tmp\n"
	case listed("echo", name):
		return echo(c)
	case name == "printf":
		return s.printf(c.args)
	case listed("lister", name):
		return s.list(c)
	case listed("locator", name):
		return lines(orElse(c.operands(), c.stdin))
	case name == "dirname" && !isUnknown(first(c.args)):
		return path.Dir(first(c.args)) + "\n"
	case name == "join-path":
		return strings.Join(append(c.operands(), bindParameters(c.args, "cmdlet-parameter").values("childpath")...), "/")
	case name == "base64" && parseOptions(c.args, nil, anywhere).has("-d", "-D", "--decode"):
		if plain, err := base64.StdEncoding.DecodeString(c.stdin); err == nil && c.stdin != "" {
			return withoutMarks(string(plain))
		}
	case name == "tee" || name == "tee-object":
		return c.stdin
	case listed("relay", name):
		return relay(c)
	case listed("filter", name) && c.stdin != "":
		return someOf(c.stdin)
	}
	return derived(c.stdin) + "\n"
}

// contents returns what reading a file gives.
func contents(file, stdin string) string {
	if text, found := strings.CutPrefix(file, inlineFile); found {
		return text
	}
	if listed("standard-input", file) {
		return stdin
	}
	return unknown + "\n"
}

func relay(c command) string {
	if c.dialect == powerShellDialect && c.stdin != "" {
		return c.stdin
	}
	var text strings.Builder
	for _, file := range orElse(c.operands(), "-") {
		text.WriteString(contents(file, c.stdin))
		if listed("standard-input", file) {
			c.stdin = "" // it is read only once
		}
	}
	return text.String()
}

func echo(c command) string {
	args, escapes := c.args, false
	for len(args) > 0 && isOption(args[0]) && strings.Trim(args[0], "-neE") == "" {
		args, escapes = args[1:], escapes || strings.Contains(args[0], "e")
	}
	text := strings.Join(args, " ")
	if escapes {
		text = unescape(text)
	}
	return text + "\n"
}

// printf fills the format with the arguments, again and again while any are left.
func (s *scope) printf(args []string) string {
	if first(args) == "--" {
		args = args[1:]
	}
	pieces := strings.Split(unescape(first(args)), "%")
	var text strings.Builder
	for args = after(1, args); s.spend(len(pieces[0])); {
		text.WriteString(pieces[0])
		for _, piece := range pieces[1:] {
			verb := strings.TrimLeft(piece, "-.0123456789")
			text.WriteString(s.paid(first(args) + verb[min(1, len(verb)):]))
			args = after(1, args)
		}
		if len(args) == 0 || len(pieces) == 1 {
			break
		}
	}
	return text.String()
}

// someOf returns a stream in which each "all files of a directory" has become some of them.
func someOf(stream string) string {
	kept := slices.Clone(items(stream))
	for i, item := range kept {
		if start, all := strings.CutSuffix(item, "*"); all {
			kept[i] = start + someFile
		}
	}
	return lines(kept)
}
