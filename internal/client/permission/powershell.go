package permission

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/lists"
)

var (
	powerShellNames   = readTable("powershell")
	powerShellAliases = readTable("powershell-aliases")
	// powerShellToken is an operator, or a word that means only its own text.
	powerShellToken = regexp.MustCompile(`^[ \t]*(?:(\r?\n|;|&&|\|\|?)|2>&1|('[^'\n[:^ascii:]]*'|"[^"$` + "`" +
		`\n[:^ascii:]]*"|(?:[\w./\\*~+=-]|@\w+/)[\w./\\*~+=:,%@-]*))`)
	checkedOption = regexp.MustCompile(`(?i) -(outf|inf|verb\b)|pwsh|powershell`)
	commandName   = regexp.MustCompile(`^[a-z./\\][\w./\\:-]*$`)
)

// plainCommand is a PowerShell command of plain words.
type plainCommand struct {
	words []word
	after string // the operator before it
}

// readPowerShell fails for a line with anything but plain words and operators.
func readPowerShell(text string) (commands []plainCommand, plain bool) {
	var next plainCommand
	for text = strings.TrimSuffix(strings.TrimSpace(text), ";") + ";"; text != ""; {
		token := powerShellToken.FindStringSubmatch(text)
		if token == nil {
			return nil, false
		}
		text = text[len(token[0]):]
		switch operator, raw := strings.TrimSpace(token[1]), token[2]; {
		case token[1] == "" && !startsWithAny(text, " \t\r\n;|&"), raw == "--%":
			return nil, false
		case raw != "":
			w := plainWord(raw)
			if startsWithAny(raw, `'"`) {
				w.text = raw[1 : len(raw)-1]
			}
			next.words = append(next.words, w)
		case token[1] == "": // 2>&1
		case len(next.words) == 0 || !commandName.MatchString(strings.ToLower(next.words[0].raw)) || next.words[0].raw == ".":
			return nil, false
		default:
			commands, next = append(commands, next), plainCommand{after: operator}
		}
	}
	return commands, true
}

// cmdletOf returns the name that rules know a command by.
func cmdletOf(name string) string {
	name = strings.TrimSuffix(strings.ToLower(name), ".exe")
	return cmp.Or(lists.First(powerShellAliases[name]), name)
}

// foldPowerShell puts a command or a pattern in lower case, with its first word as cmdletOf gives it.
func foldPowerShell(text string) string {
	text, prefix := strings.CutSuffix(strings.ToLower(text), ":*")
	name, _, _ := strings.Cut(text, " ")
	if text = cmdletOf(name) + text[len(name):]; prefix {
		return text + ":*"
	}
	return text
}

func (s *session) powerShellRule(order []Verdict, readings ...string) *Rule {
	var all spellings
	for _, reading := range readings {
		all.add(strings.ToLower(reading))
		all.add(foldPowerShell(reading))
	}
	return s.findIn(order, Command, "PowerShell", func(r *Rule) bool { return slices.ContainsFunc(all, r.folded.matches) })
}

func (s *session) powerShell() (f finding) {
	commands, plain := readPowerShell(s.subject)
	if !plain {
		return because(notModelled, "PowerShell is modelled only for commands of plain words")
	}
	for _, c := range commands {
		found := s.plainCommand(c)
		if len(commands) > 1 {
			found.Part = asWritten(c.words)
		}
		if f = f.or(found); c.after == "&&" || c.after == "||" {
			f = f.or(because(unapproved, "no rule approves a PowerShell line with "+c.after))
		}
	}
	f = f.or(byRule(s.powerShellRule(restricting, strings.TrimSpace(s.subject))))
	if f.grade == unapproved && len(commands) > 1 && s.find(Allow, Command, "PowerShell", func(r *Rule) bool {
		return r.folded.exact() && strings.EqualFold(r.Spec, strings.TrimSpace(s.subject))
	}) != nil {
		return because(notModelled, "a rule that spells out several PowerShell commands is not modelled")
	}
	return f
}

func (s *session) plainCommand(c plainCommand) finding {
	written := asWritten(c.words)
	if r := s.powerShellRule(restricting, written, strings.Join(texts(c.words), " ")); r != nil {
		return byRule(r)
	}
	name := cmdletOf(c.words[0].text)
	verb, noun, _ := strings.Cut(name, "-")
	unsure := because(notModelled, "the client's own checks on "+c.words[0].text+" in PowerShell are not modelled")
	// These differ between systems: a program's extension, a module's name before a cmdlet, and a network path.
	if strings.HasSuffix(strings.ToLower(c.words[0].text), ".exe") || path.Ext(name) == ".cmd" || path.Ext(name) == ".bat" ||
		strings.Contains(name, `\`) && name[0] != '.' || strings.Contains(written, `\\`) || strings.Contains(written, " //") {
		return unsure
	}
	switch {
	case powerShellNames.Has("readers", name):
		return s.powerShellReads(c, unsure)
	case powerShellNames.Has("harmless", name) && len(c.words) == 1, powerShellNames.Has("filters", name) && c.after == "|":
		return because(approved, "the client knows the command to be read-only")
	case powerShellNames.Has("file-nouns", noun), powerShellNames.Has("checked", name), noun != "" && checkedOption.MatchString(written):
		return unsure
	}
	if r := s.powerShellRule([]Verdict{Allow}, written); r != nil {
		return byRule(r)
	}
	if noun != "" && powerShellNames.Has("reading-verbs", verb) || powerShellNames.Has("reading-programs", name) && !writesByGit(c) {
		return unsure
	}
	return because(unapproved, noRuleApproves)
}

// writesByGit reports whether the command is git with a subcommand that has no read-only form.
func writesByGit(c plainCommand) bool {
	return len(c.words) > 1 && c.words[0].text == "git" && powerShellNames.Has("git-writes", c.words[1].text)
}

// powerShellReads decides a cmdlet that only reads its paths, if they are plain and in the working directories.
func (s *session) powerShellReads(c plainCommand, unsure finding) finding {
	for _, w := range c.words[1:] {
		if powerShellNames.Has("reader-options", strings.ToLower(w.raw)) {
			continue
		}
		file := s.place.Resolve(strings.ReplaceAll(w.text, `\`, "/"))
		if startsWithAny(w.text, "-~") || strings.ContainsAny(w.text, "*?[:,") || s.throughLink(file) {
			return unsure
		}
		if r := s.pathRule(Deny, "Read", file); r != nil {
			return byRule(r).on(file)
		}
		if !s.inside(file) || s.pathRule(Ask, "Read", file) != nil {
			return unsure
		}
	}
	recurses := slices.ContainsFunc(c.words, func(w word) bool { return strings.EqualFold(w.raw, "-recurse") })
	if c.after == "|" || recurses && s.deniesSomeRead() {
		return unsure
	}
	return because(approved, "a read inside the working directories needs no rule")
}
