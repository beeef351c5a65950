package permission

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/shell"
	"github.com/ccfleet/ccfleet/internal/text"
)

// line is a shell command as the client reads it. It never changes once read, so goroutines may share it.
type line struct {
	text  string
	tree  *syntax.File // nil if the text does not parse
	parts []part       // every simple command, at any depth
	// opaque names a construct that the client does not analyse, so that it checks no path. It is empty if there is none.
	opaque string
	// doubt names a construct that the client analyses and still will not approve by a prefix or wildcard.
	doubt string
	// distrusted is set for the constructs that also keep the sandbox from approving the line.
	distrusted bool
	// notPlain is set if the line is more than plain words and operators. The client then approves no command in it as read-only.
	notPlain                          bool
	assigns                           bool // it has an assignment with no command
	captures                          bool // it sets a variable to the output of a command
	staysConfined                     bool // it has a subshell, or redirects to or from a file or a here-document
	loops, piped, background, invalid bool
	// flat is the line without comments and redirections, and with one space round each pipe, && and ||.
	flat string
	// leads is a text that holds the first word of each of the line's spellings.
	leads string
}

// part is a simple command.
type part struct {
	words     []word
	assigned  int // the number of leading words that are assignments
	stage     int // the number of pipes before it
	branches  int // the subshells, conditions and pipes round it
	redirects []operand
	// restrictable are the spellings that deny and ask rules see of it, and of any command that it quotes.
	restrictable spellings
}

// readLine fails only for a line too large to analyse.
func readLine(text string, place Place) (*line, error) {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "cd ") { // the client drops a change to where it already is
		text = strings.TrimPrefix(text, "cd "+place.cwd()+" && ")
	}
	file, err := shell.Parse(text)
	if errors.Is(err, shell.ErrTooLarge) {
		return nil, err
	} else if err != nil {
		return unparsed(text).withSpellings(nil), nil //nolint:nilerr // the client decides such a line too
	}
	r := &reader{line: line{text: text, tree: file}, place: place, variables: map[string]*string{}}
	if r.file(file); r.opaque != "" && len(r.variables) > 0 {
		// In an opaque line the client fills in no variable.
		r = &reader{line: line{text: text, tree: file, opaque: r.opaque}, place: place, variables: map[string]*string{}, unfilled: true}
		r.file(file)
	}
	return r.withSpellings(r.cuts), nil
}

// withSpellings fills in the forms in which rules see the line and its parts. The cuts make the line flat.
func (l *line) withSpellings(cuts []text.Edit) *line {
	l.flat = collapseBlanks(strings.TrimSpace(text.Edited(l.text, cuts)))
	leads := []string{l.text, l.flat}
	for i, p := range l.parts {
		l.parts[i].restrictable = append(p.spellingsToRestrict(), p.quotedCommand().spellingsToRestrict()...)
		for _, w := range p.words {
			if w.text != w.raw {
				leads = append(leads, w.text)
			}
		}
	}
	l.leads = strings.Join(slices.Compact(leads), " ")
	return l
}

var separators = regexp.MustCompile(`(?:[^;&|\n"']|"[^"]*"?|'[^']*'?)+`)

// unparsed splits a line that does not parse at whatever looks like an operator.
func unparsed(source string) *line {
	parts := lists.Map(separators.FindAllString(source, -1), func(command string) part { return part{words: splitFields(command)} })
	return &line{text: source, parts: parts, opaque: "a syntax error", invalid: true}
}

func splitFields(command string) []word { return lists.Map(strings.Fields(command), plainWord) }

func (l *line) markOpaque(construct string) { l.opaque = cmp.Or(l.opaque, construct) }

func (l *line) distrust(construct string) {
	l.markOpaque(construct)
	l.distrusted = true
}

var (
	jqRisks  = regexp.MustCompile(`\b(include|import)\b|system\(`)
	awkRisks = regexp.MustCompile(`system ?\(|\| *getline|"\w* *\|[^|]|[^|]\| *\w*"`)
)

// doubts names the construct that keeps prefix and wildcard rules from approving the line, or returns "".
func (l *line) doubts() string {
	if l.opaque != "" {
		return l.opaque
	}
	return cmp.Or(lists.FirstResult(l.parts, part.doubt), l.doubt)
}

func (p part) doubt() string {
	words, program := p.command(), p.program()
	has := func(test func(word) bool) bool { return slices.ContainsFunc(words, test) }
	switch {
	case listed("runs-others", program):
		return program
	case program == "find" && has(func(w word) bool { return listed("find-actions", w.text) || w.glob || w.dynamic }):
		return "a find that acts, or has an unquoted glob or a variable"
	case program == "jq" && has(func(w word) bool { return listed("jq-files", w.text) || jqRisks.MatchString(w.text) }):
		return "a jq that may load a file or run a command"
	case program == "awk" && has(func(w word) bool { return w.text == "-f" || w.glob || awkRisks.MatchString(w.text) }):
		return "an awk that may load a file or run a command"
	case program == "sed" && has(func(w word) bool { return w.glob || w.dynamic }):
		return "a sed whose files are known only when it runs"
	case (program == "export" || program == "declare") && has(func(w word) bool { return w.dynamic }):
		return "a declaration whose value is known only when it runs"
	case program == "xargs" && appendsToProgram(words):
		return "an xargs whose input could change what its command does"
	}
	return ""
}

func appendsToProgram(xargs []word) bool {
	inner := unwrap("xargs", xargs)
	replaces := slices.ContainsFunc(xargs[:len(xargs)-len(inner)], func(w word) bool { return strings.HasPrefix(w.text, "-I") })
	return len(inner) > 0 && !replaces && (inner[0].text == "find" || inner[0].text == "jq" || inner[0].text == "awk" && len(inner) == 1)
}
