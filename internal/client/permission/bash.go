package permission

import (
	"path"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
)

func (s *session) bash() finding {
	l, err := s.parsed()
	if err != nil {
		return because(notModelled, err.Error())
	}
	escapes := s.escapes()
	f := s.commandLine(l, !escapes && s.sandboxApproves(l))
	// Outside the sandbox, only allow rules approve: a command that is merely read-only does not.
	if byRulesAlone := f.Rule != nil && !s.approvedWithoutRule; escapes && f.grade == approved && !byRulesAlone {
		return because(unapproved, "it asks to run outside the sandbox")
	}
	if len(l.parts) < 2 {
		f.Part = ""
	}
	return f
}

// commandLine follows the client's order: deny and ask rules first, then the line's paths, then what approves it.
func (s *session) commandLine(l *line, sandboxApproves bool) finding {
	f := s.restrictParts(l)
	if f.grade == denied {
		return f
	}
	var paths finding
	if l.opaque == "" || l.invalid {
		paths = s.checkPaths(l)
	}
	doubt := l.doubts()
	// Rules see the whole line only where the client's analysis of its parts does not settle it.
	unsettled := f.grade != askRuleMatches && (l.piped || paths.grade > approved)
	f = f.or(s.restrictLine(l, doubt != "" || sandboxApproves || unsettled)).or(s.removals(l, 0, !sandboxApproves))
	if block := s.ReadBlock(); block != nil && !sandboxApproves && s.hasHiddenReads(l) {
		f = f.or(bySetting(needsPerson, block,
			"reads outside the working directories are blocked, and the client cannot tell what this reads"))
	}
	// The sandbox's approval lifts a prompt about a path, but neither a rule nor what is not modelled.
	pathsPrevail := paths.grade > protected && (paths.grade != needsPerson || !sandboxApproves)
	switch {
	case f.grade > approved || pathsPrevail:
		return f.or(paths)
	case sandboxApproves:
		f = bySetting(approved, s.Sandbox().Approval(), "it runs in the sandbox, which approves it")
		f.bySandbox = true
		return f
	case paths.grade > approved:
		return paths
	}
	return s.approveLine(l, doubt)
}

// approveLine decides a line that no deny rule, ask rule or path holds up.
func (s *session) approveLine(l *line, doubt string) finding {
	if l.background {
		if doubt == "" && s.approveParts(l).grade == approved {
			// Oddly, this is the one such line that a rule for all of Bash does not approve.
			return because(protected, "it runs in the background")
		}
		return because(unapproved, "it runs in the background")
	}
	if r := s.find(Allow, Command, "Bash", l.isExactly); r != nil && !l.piped {
		return byRule(r)
	}
	if doubt != "" {
		return because(unapproved, "no prefix or wildcard approves a line with "+doubt)
	}
	if (l.assigns || l.loops) && s.Sandbox().On() {
		return because(unapproved, "with the sandbox on, nothing approves a line that sets a variable")
	}
	return s.approveParts(l)
}

// hasHiddenReads reports whether the client cannot tell what a line reads, and does not leave that to the sandbox.
func (s *session) hasHiddenReads(l *line) bool {
	editsWithSed := s.mode != catalog.AcceptEdits && l.has(func(p part) bool {
		return p.program() == "sed" && readSed(p.command()).substitutes && len(operands(p.command())) > 0
	})
	readsByXargs := l.has(func(p part) bool { return p.program() == "xargs" && hidesReads(p) })
	if s.routeOf(l).searched || readsByXargs || editsWithSed {
		return true
	}
	// The client leaves these to the sandbox, if the line runs there.
	return !s.confined(l) && (l.doubts() != "" || s.runsGitElsewhere(l) || l.has(hidesReads) || l.has(part.setsUnknownVariable))
}

// has reports whether some part of the line passes the test.
func (l *line) has(test func(part) bool) bool { return slices.ContainsFunc(l.parts, test) }

// isExactly reports whether a rule spells the line out. Blanks round && and ||, comments and redirections may differ.
func (l *line) isExactly(r *Rule) bool {
	if !r.command.exact() {
		return false
	}
	written := r.command.pieces[0]
	return written == l.text || len(l.parts) > 1 && l.opaque == "" && strings.HasPrefix(l.text, r.command.lead) &&
		written == l.flat && !l.has(part.hasWideGap)
}

func (p part) hasWideGap() bool {
	return len(p.words) > 0 && slices.ContainsFunc(p.words[1:], func(w word) bool { return w.gap != " " })
}

func (s *session) restrictParts(l *line) (f finding) {
	for _, p := range l.parts {
		if s.staysPut(l, p) {
			continue
		}
		found := s.denyOrAsk(p.restrictable.match)
		if found.grade == denied {
			found = s.softened(l, p.restrictable, found)
		}
		if found.grade > f.grade {
			f, f.Part = found, asWritten(p.words)
		}
	}
	return f
}

func (s *session) restrictLine(l *line, byPatterns bool) finding {
	if !byPatterns {
		// An ask rule that spells out a line of several commands never fires.
		return s.denyOrAsk(func(r *Rule) bool { return (r.List == Deny || len(l.parts) < 2) && l.isExactly(r) })
	}
	all := l.wholeSpellings()
	return s.denyOrAsk(func(r *Rule) bool { return all.match(r) || l.isExactly(r) })
}

func (s *session) denyOrAsk(matches func(*Rule) bool) finding {
	return byRule(s.findIn(restricting, Command, "Bash", matches))
}

func (s *session) approveParts(l *line) (f finding) {
	for _, p := range l.parts {
		found := s.approvePart(l, p)
		found.Part = asWritten(p.words)
		f = f.or(found)
	}
	if s.runsGitElsewhere(l) {
		return because(unapproved, "it changes directory and runs git, which can run that repository's hooks")
	}
	return f.or(because(approved, "it runs no command"))
}

var commandOptions = readTable("commands")

// quotedCommand returns the command that a wrapper takes as one argument, as in script -c "make all". It may be empty.
func (p part) quotedCommand() (inner part) {
	if !slices.ContainsFunc(p.words, func(w word) bool { return commandOptions.Defines(path.Base(w.text)) }) {
		return inner
	}
	for _, words := range p.layers() {
		for _, option := range commandOptions[path.Base(words[0].text)] {
			for i, w := range words {
				command, found := strings.CutPrefix(w.text, option)
				if found && command == "" && i+1 < len(words) {
					command = words[i+1].text
				}
				if found {
					return part{words: splitFields(strings.TrimPrefix(command, "="))}
				}
			}
		}
	}
	return inner
}

func (s *session) approvePart(l *line, p part) finding {
	if len(p.words) == 0 {
		return because(unapproved, noRuleApproves)
	}
	if p.program() == "xargs" && hidesReads(p) && (s.deniesSomeRead() || s.hasReadPath(Ask) || feedsWriter(p)) {
		// Only a rule for xargs itself will do.
		written := spellings{spell(asWritten(p.seenByAllowRules()))}
		if r := s.find(Allow, Command, "Bash", written.match); r != nil {
			return byRule(r)
		}
		return because(unapproved, "it takes paths from its input, where the client cannot check them")
	}
	if r := s.find(Allow, Command, "Bash", approves(p)); r != nil {
		return byRule(r)
	}
	s.approvedWithoutRule = true
	// The sandbox makes up for what the client cannot tell from a line that is not plain.
	confined := s.confined(l)
	tests := confined && (p.words[0].raw == "[" || p.words[0].raw == "[[")
	readOnly, edits := tests || isReadOnly(p) && (p.assigned == 0 || confined), s.acceptsEdits() && isEdit(p)
	switch {
	case !readOnly && !edits:
		return because(unapproved, noRuleApproves)
	case l.notPlain && !confined:
		return because(unapproved, "the client approves such a command by itself only in a line of plain words")
	case readOnly:
		return because(approved, "the client knows the command to be read-only")
	}
	return because(approved, editsApproved)
}

func isEdit(p part) bool {
	words := p.seenByAllowRules()
	switch program := lists.First(words).raw; program {
	case "touch":
		return len(words) == len(p.words) // the client does not see it through a wrapper or a variable
	case "sed":
		return readSed(words) != sedUse{}
	default:
		return listed("edits", program)
	}
}

func (p part) program() string { return lists.First(p.command()).text }

// hidesReads reports whether the part takes its paths from its input, or runs code from an argument.
func hidesReads(p part) bool {
	words := p.command()
	if p.program() == "xargs" {
		return operandKinds.Defines(lists.First(unwrap("xargs", words)).text)
	}
	return len(words) > 1 && runsCode(path.Base(words[0].text)) && (words[1].text == "-c" || words[1].text == "-e")
}

// feedsWriter reports whether an xargs that hides reads runs a command that changes its operands.
func feedsWriter(p part) bool {
	inner := append(slices.Clone(unwrap("xargs", p.command())), word{raw: "x", text: "x"})
	return slices.ContainsFunc(operands(inner), func(o operand) bool { return o.changes })
}

func (s *session) runsGitElsewhere(l *line) bool {
	return l.has(s.leavesProject) && l.has(func(p part) bool { return p.program() == "git" })
}
