package permission

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/shell"
)

// line is a shell command as the client reads it.
type line struct {
	text  string
	parts []part // every simple command, at any depth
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
	loops, piped, background, invalid bool
	cuts                              []cut
	flat                              string      // what flattened returns, once it has
	all                               string      // the same for allText
	restrictable                      []spellings // and for restricted
}

// cut replaces a span of a line's text, to give the form in which rules see the whole of it.
type cut struct {
	from, to int
	with     string
}

// part is a simple command.
type part struct {
	words     []word
	assigned  int // the number of leading words that are assignments
	stage     int // the number of pipes before it
	redirects []redirect
}

type redirect struct {
	writes bool
	target word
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
		return unparsed(text), nil //nolint:nilerr // the client decides such a line too
	}
	r := &reader{line: line{text: text}, place: place, variables: map[string]*string{}}
	if r.file(file); r.opaque != "" && len(r.variables) > 0 {
		// In an opaque line the client fills in no variable.
		r = &reader{line: line{text: text, opaque: r.opaque}, place: place, variables: map[string]*string{}, unfilled: true}
		r.file(file)
	}
	return &r.line, nil
}

var separators = regexp.MustCompile(`(?:[^;&|\n"']|"[^"]*"?|'[^']*'?)+`)

func unparsed(text string) *line {
	l := &line{text: text, opaque: "a syntax error", invalid: true}
	for _, command := range separators.FindAllString(text, -1) {
		l.parts = append(l.parts, part{words: splitFields(command)})
	}
	return l
}

func splitFields(command string) (words []word) {
	for field := range strings.FieldsSeq(command) {
		words = append(words, word{gap: " ", raw: field, text: field})
	}
	return words
}

func (l *line) markOpaque(construct string) {
	if l.opaque == "" {
		l.opaque = construct
	}
}

func (l *line) distrust(construct string) {
	l.markOpaque(construct)
	l.distrusted = true
}

// flattened returns the line without comments and redirections, and with one space round each pipe, && and ||.
func (l *line) flattened() string {
	if l.flat == "" {
		l.flat = l.flatten()
	}
	return l.flat
}

func (l *line) flatten() string {
	slices.SortFunc(l.cuts, func(a, b cut) int { return a.from - b.from })
	var flat strings.Builder
	next := 0
	for _, c := range l.cuts {
		if c.from >= next && c.to <= len(l.text) {
			flat.WriteString(l.text[next:c.from] + c.with)
			next = c.to
		}
	}
	return collapseBlanks(strings.TrimSpace(flat.String() + l.text[next:]))
}
