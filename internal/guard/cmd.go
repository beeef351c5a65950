package guard

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/shell/batch"
)

// runCmd judges text for cmd.exe and returns its output.
func (s *scope) runCmd(text string) string {
	return s.nested(parseCost*len(text), func() string {
		s.dialect = cmdDialect
		if strings.Contains(strings.ReplaceAll(text, " ", ""), "%0|%0") && !strings.Contains(strings.ToLower(text), "echo") {
			s.report(forkBomb)
		}
		output := ""
		for _, c := range batch.Parse(text) {
			if !c.Piped {
				output = ""
			}
			s.write(c.Redirects...)
			output = s.cmdStatement(c.Words, output)
		}
		return output
	})
}

// cmdStatement passes over the words of if, for and their like, and runs the commands between them.
func (s *scope) cmdStatement(words []string, stdin string) string {
	output := ""
	for len(words) > 0 && s.spend(0) {
		name, _, _ := strings.Cut(strings.TrimLeft(words[0], "@"), "/")
		switch name = strings.ToLower(name); {
		case name == "rem" || strings.HasPrefix(name, "::"):
			return output
		case name == "(", name == ")", name == "else", name == "do", words[0] == "@":
			words = words[1:]
		case name == "if":
			words = afterCondition(words[1:])
		case name == "for":
			words = s.cmdLoop(words[1:])
		case name == "start":
			words = afterStartOptions(words[1:])
		default:
			end := slices.Index(words, ")")
			if end < 0 || first(words[end+1:]) != "else" && first(words[end+1:]) != "ELSE" {
				end = len(words)
			}
			argv := []string{s.expandCmd(strings.TrimLeft(words[0], "@"))}
			for _, word := range words[1:end] {
				if word != "(" && word != ")" {
					argv = append(argv, strings.Split(s.expandCmd(word), separator)...)
				}
			}
			output, words = s.run(withSpaceAfterName(argv), stdin), words[end:]
		}
	}
	return output
}

// withSpaceAfterName spells out what Windows lets stand together: rd/s/q, cd.. and a bare D: for a change of drive.
func withSpaceAfterName(argv []string) []string {
	word := first(argv)
	if len(word) == len("D:") && hasDrive(word) {
		return []string{"cd", word}
	}
	name, _, _ := strings.Cut(word, "/")
	if lower := strings.ToLower(word); strings.HasPrefix(lower, "cd..") || strings.HasPrefix(lower, `cd\`) {
		name = word[:len("cd")]
	}
	if program := programName(name); name == word || program != "cd" && program != "cmd" && !listed("remover", program) {
		return argv
	}
	return slices.Concat([]string{name, word[len(name):]}, argv[1:])
}

// forFiles judges the command line after /c, which runs in each directory that forfiles visits.
func (s *scope) forFiles(words []string) {
	if i := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, "/c") }); i >= 0 {
		child := s.process()
		child.cwd = unknown
		child.runCmd(strings.Join(words[i+1:], " "))
	}
}

func afterCondition(words []string) []string {
	for strings.EqualFold(first(words), "/i") || strings.EqualFold(first(words), "not") {
		words = words[1:]
	}
	switch test := strings.ToLower(first(words)); {
	case test == "exist" || test == "defined" || test == "errorlevel":
		return after(2, words)
	case strings.Contains(test, "=="):
		return after(1, words)
	}
	return after(3, words)
}

// afterStartOptions drops the switches and the window title of start. A title is told by being no single word.
func afterStartOptions(words []string) []string {
	isTitle := func(word string) bool {
		return word == "" || strings.Contains(word, " ") && !strings.Contains(word, `\`)
	}
	for len(words) > 0 && (isTitle(words[0]) || words[0][0] == '/') {
		words = words[1:]
	}
	return words
}

// cmdLoop sets the variable of `for [switches] %v in (items)` to all its items, and returns the words that follow.
func (s *scope) cmdLoop(words []string) []string {
	open, end := slices.Index(words, "("), slices.Index(words, ")")
	if open < 2 || end < open {
		return nil
	}
	values := lists.Map(words[open+1:end], s.expandCmd)
	switch switches, root := cmdSwitches(words[:open-2]); {
	case slices.Contains(switches, "f"):
		values = []string{unknown}
	case slices.Contains(switches, "r"):
		values = s.below([]string{s.expandCmd(first(orElse(root, "."))) + "/" + walked + "."}, values)
	}
	s.set("%"+strings.TrimLeft(words[open-2], "%"), strings.Join(values, separator))
	return words[end+1:]
}

// expandCmd fills in %NAME%, and a loop's %v or %%v.
func (s *scope) expandCmd(word string) string {
	if strings.Count(word, "!") > 1 { // delayed expansion
		word = strings.ReplaceAll(word, "!", "%")
	}
	var text strings.Builder
	for s.spend(0) {
		before, rest, found := strings.Cut(word, "%")
		if text.WriteString(before); !found {
			break
		}
		rest = strings.TrimLeft(rest, "%~")
		if name, tail, closed := strings.Cut(rest, "%"); closed && len(name) > 1 {
			text.WriteString(s.get(strings.ToUpper(name)))
			word = tail
		} else {
			length := min(1, len(rest))
			text.WriteString(s.get("%" + rest[:length]))
			word = rest[length:]
		}
	}
	return text.String()
}
