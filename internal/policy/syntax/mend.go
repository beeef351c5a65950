package syntax

import (
	"math"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/text"
)

// Mended is a file that did not parse, changed so that it does. What is left of it has kept its columns.
type Mended struct {
	text.File
	// Lines has the original number of each line, or 0 for one that was added or replaced.
	Lines []int
	// Lost is the text that was taken out. Damaged says of each line whether its top-level block has lost some.
	Lost    string
	Damaged []bool
}

// line is a line of code, with the further lines that a heredoc or a comment brings.
type line struct {
	text   string
	number int
	indent int // 0 only where a top-level block starts or ends, and the greatest for a line without code
	code   []token
	block  int // the number of the line that starts its top-level block
}

// Mend closes the brackets that a file leaves open and takes out the items that do not parse, going by indentation,
// so that the rest can be checked. It returns nil if that does not help.
func Mend(file text.File) *Mended {
	const mostErrors = 20
	lines, lost, damaged := withClosers(splitLines(string(text.Decode(file.Data)))), []string{}, map[int]bool{}
	for range mostErrors {
		m, owners := &Mended{File: text.File{Path: file.Path}, Lost: strings.Join(lost, "\n")}, []int{}
		for i, l := range lines {
			m.Data = append(append(m.Data, l.text...), '\n')
			for extra := range strings.Count(l.text, "\n") + 1 {
				m.Lines, m.Damaged = append(m.Lines, l.number+min(l.number, 1)*extra), append(m.Damaged, damaged[l.block])
				owners = append(owners, i)
			}
		}
		s := newSource(m.File)
		if s.parse(); s.body != nil {
			return m
		} else if s.faults[0].Check != invalidHCL.Name {
			break
		}
		start, end := item(lines, owners[min(s.faults[0].Line, len(owners))-1])
		for _, l := range lines[start:end] {
			lost, damaged[l.block] = append(lost, l.text), true
		}
		lines = slices.Replace(lines, start, end, standIn(lines[start])...)
	}
	return nil
}

func splitLines(source string) (lines []line) {
	l, start := line{number: 1, indent: math.MaxInt}, 0
	for _, t := range append(tokenize(source), token{Word: Word{Text: "\n", Start: len(source)}}) {
		if t.Text != "\n" {
			l.code = append(l.code, t)
			continue
		}
		if l.text = source[start:t.Start]; l.code != nil && (l.code[0].startsBlock || l.text[0] == '}') {
			l.indent, l.block = 0, l.number
		} else if l.code != nil {
			l.indent = 1 + len(l.text) - len(strings.TrimLeft(l.text, " \t"))
		}
		lines = append(lines, l)
		l, start = line{number: l.number + strings.Count(l.text, "\n") + 1, indent: math.MaxInt, block: l.block}, t.Start+1
	}
	return lines
}

func (t token) opens() bool  { return !t.isWord && closers[t.Text] != "" }
func (t token) closes() bool { return !t.isWord && strings.Contains("}])", t.Text) }
func (l line) closes() bool  { return len(l.code) > 0 && l.code[0].closes() }

// withClosers adds as many closing brackets as are missing, each where the indentation of its content ends.
func withClosers(lines []line) (closed []line) {
	missing := 0
	for _, l := range lines {
		for _, t := range l.code {
			if t.opens() {
				missing++
			} else if t.closes() {
				missing--
			}
		}
	}
	var open []line // the line that would close each
	for _, l := range append(lines, line{}) {
		for last := len(open) - 1; last >= 0 && missing > 0; last, missing = last-1, missing-1 {
			if open[last].indent < l.indent || open[last].indent == l.indent && l.closes() && l.code[0].Text == open[last].text {
				break
			}
			closed, open = append(closed, open[last]), open[:last]
		}
		closed = append(closed, l)
		for _, t := range l.code {
			if t.opens() {
				open = append(open, line{text: closers[t.Text], indent: l.indent, code: tokenize(closers[t.Text])})
			} else if t.closes() && len(open) > 0 {
				open = open[:len(open)-1]
			}
		}
	}
	return closed
}

// item returns the lines of the attribute, block or entry that starts or ends at a line.
func item(lines []line, at int) (start, end int) {
	for at > 0 && lines[at].code == nil {
		at--
	}
	start, end = at, at+1
	for lines[at].closes() && start > 0 && (start == at || lines[start].indent > lines[at].indent) {
		start--
	}
	if lines[start].closes() { // it closes nothing
		return at, end
	}
	for end < len(lines) && (lines[end].indent > lines[at].indent || lines[end].indent == lines[at].indent && lines[end].closes()) {
		end++
	}
	return start, end
}

// standIn returns what replaces a removed line. An attribute that names a parent or fragments stays, with a value that cannot be read.
// Its block then counts as incomplete, and is not checked as if it inherited nothing.
func standIn(l line) []line {
	for _, term := range Language().All {
		if len(l.code) > 0 && term.Name == l.code[0].Text && (term.Refers == ToProfile || term.Refers == ToFragment) {
			return []line{{text: term.Name + " = unreadable", indent: l.indent, code: []token{{isWord: true}}}}
		}
	}
	return nil
}
