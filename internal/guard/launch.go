package guard

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/shell/batch"
	"github.com/ccfleet/ccfleet/internal/text"
)

// startShell follows sh and its kin to the text that they run.
func (s *scope) startShell(c command) string {
	args := slices.Clone(c.args)
	for i := 0; i < len(args) && args[i] != "-c"; i++ {
		if option, turnsOff := strings.CutPrefix(args[i], "+"); turnsOff {
			args[i] = "-" + strings.ReplaceAll(option, "n", "x")
		}
	}
	a := parseOptions(args, []string{"-o", "-O", "--rcfile", "--init-file"}, leading)
	child := s.process()
	switch {
	case a.has("-n", "--version", "--help"):
		return unknown
	case a.has("-c", "--command"):
		child.params = after(1, a.operands)
		return child.runPOSIX(first(orElse(a.operands, a.values("--command")...)), c.stdin)
	case a.has("-s") || len(a.operands) == 0:
		child.params = append([]string{c.name}, a.operands...)
		return child.runPOSIX(c.stdin, "")
	}
	child.params = a.operands
	return child.runPOSIX(s.contents(a.operands[0], c.stdin), "")
}

// startPowerShell follows pwsh to the text that it runs.
func (s *scope) startPowerShell(c command) string {
	child := s.process()
	for args := c.args; len(args) > 0; args = after(1, args) {
		written := strings.TrimLeft(args[0], "-/")
		if written == args[0] || written == "" || strings.Contains(written, "/") {
			return child.runPowerShellWords(args, c.stdin)
		}
		name, valued := parameter(written, "pwsh-parameter")
		if valued {
			args = args[1:]
		}
		switch name {
		case "command", "commandwithargs", "cwa":
			return child.runPowerShellWords(args[1:], c.stdin)
		case "encodedcommand", "ec":
			return child.runPowerShell(decodeCommand(first(args)), c.stdin)
		case "file":
			return child.runPowerShell(s.contents(first(args), c.stdin), "")
		case "workingdirectory", "wd":
			child.cwd = child.resolve(first(args))
		}
	}
	return child.runPowerShell(c.stdin, "")
}

func (s *scope) runPowerShellWords(args []string, stdin string) string {
	if len(args) == 0 || args[0] == "-" || strings.HasPrefix(args[0], inlineFile) {
		return s.runPowerShell(s.contents(first(orElse(args, "-")), stdin), "")
	}
	return s.runPowerShell(strings.Join(args, " "), stdin)
}

// decodeCommand reads the value of -EncodedCommand: UTF-16 in base64.
func decodeCommand(encoded string) string {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if err != nil {
		return derived(encoded)
	}
	const littleEndianMark = "\xff\xfe"
	return withoutMarks(string(text.UTF8(append([]byte(littleEndianMark), data[:len(data)/2*2]...))))
}

// startProcess follows Start-Process, which joins its list of arguments into one command line.
func (s *scope) startProcess(c command) {
	a := bindParameters(c.args, "start-parameter")
	if strings.EqualFold(first(a.values("verb")), "runas") {
		s.report(sudo)
	}
	child := s.process()
	for _, directory := range a.values("workingdirectory") {
		child.cwd = s.resolve(directory)
	}
	all := slices.Concat(a.values("filepath"), a.operands, a.values("argumentlist", "args"))
	line := strings.ReplaceAll(strings.Join(after(1, all), " "), separator, " ")
	switch name := programName(first(all)); {
	case name == "cmd":
		child.startCmd(command{args: strings.Fields(line)})
	case listed("powershell", name):
		child.startPowerShell(command{args: strings.Fields(strings.ReplaceAll(line, `"`, ""))})
	default:
		child.run(append([]string{name}, batch.Parse("program " + line)[0].Words[1:]...), "")
	}
}

// startCmd follows cmd.exe to the text that it runs.
func (s *scope) startCmd(c command) string {
	for i, arg := range c.args {
		// Git Bash needs the slash doubled, and switches may stand together, as in /q/c.
		option := strings.TrimLeft(arg, "/")
		for len(option) > len("q/") && option[1] == '/' && option[0]|0x20 != 'c' {
			option = option[2:]
		}
		if option == arg || option == "" || !strings.Contains("cCkKrR", option[:1]) {
			continue
		}
		var line []string
		rest := c.args[i+1:]
		if len(option) > 1 {
			rest = slices.Insert(slices.Clone(rest), 0, option[1:])
		}
		for j, word := range rest {
			// The calling shell has taken the quotes off a word with a space, and Windows puts them back.
			if strings.Contains(word, " ") && !strings.Contains(word, `"`) &&
				(j > 0 || len(rest) > 1 && strings.HasSuffix(strings.ToLower(word), ".exe")) {
				word = `"` + word + `"`
			}
			line = append(line, word)
		}
		return s.process().runCmd(withoutOuterQuotes(strings.Join(line, " ")))
	}
	return s.process().runCmd(c.stdin)
}

// withoutOuterQuotes drops the quotes round a whole command line, and keeps those round a program's path.
func withoutOuterQuotes(line string) string {
	inner, quoted := strings.CutPrefix(line, `"`)
	if program, _, _ := strings.Cut(inner, `"`); !quoted || strings.HasSuffix(strings.ToLower(program), ".exe") {
		return line
	}
	return strings.TrimSuffix(inner, `"`)
}

// startScript follows a script that the same call has written.
func (s *scope) startScript(argv []string, stdin string) {
	text := s.files[s.resolve(argv[0])]
	line, _, _ := strings.Cut(text, "\n")
	isShell := func(word string) bool { return listed("shell", programName(word)) }
	if text == "" || strings.HasPrefix(line, "#!") && !slices.ContainsFunc(strings.Fields(line), isShell) {
		return
	}
	child := s.process()
	child.params = argv
	child.runPOSIX(text, stdin)
}

// runApart judges a command only by bans and by the families, the rules on what lies beyond the machine. That suits one in
// a container, whose files and users are its own, whereas the databases and accounts that it reaches are not.
func (s *scope) runApart(argv []string, stdin string) string {
	return s.apart(func(inner *scope) string { return inner.run(argv, stdin) })
}

func (s *scope) apart(run func(inner *scope) string) string {
	if len(s.families) == 0 && len(s.bans) == 0 {
		return unknown
	}
	outer := s.isApart
	s.isApart = true
	defer func() { s.isApart = outer }()
	inner := s.process()
	inner.cwd = unknown
	return run(inner)
}

// startContainer follows docker, kubectl and their like to the command that they run.
func (s *scope) startContainer(c command) string {
	start := slices.IndexFunc(c.args, func(arg string) bool { return listed("container-run", arg) })
	if start < 0 {
		return derived(c.stdin)
	}
	for i, arg := range c.args {
		if image := imageName(arg); listed("tool-image", image) && s.spend(len(c.args)) {
			s.matchPatterns(command{name: image, args: c.args[i+1:]})
		}
	}
	a := parseOptions(c.args[start+1:], words("container-value"), leading)
	argv := slices.Concat(a.values("--entrypoint"), after(1, a.operands))
	if i := slices.Index(c.args, "--"); i > start && (isOption(first(argv)) || first(argv) == "") {
		argv = c.args[i+1:]
	}
	if c.args[start] == "run" { // an image is often named for its entry point
		s.runApart(append([]string{imageName(first(a.operands))}, argv...), c.stdin)
	}
	if output := s.runApart(argv, c.stdin); output == "*\n" {
		return output // every key of a database
	}
	return derived(c.stdin)
}

func imageName(reference string) string {
	name, _, _ := strings.Cut(programName(reference), ":")
	return name
}
