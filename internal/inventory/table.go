package inventory

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/ccfleet/ccfleet/internal/text"
)

// Fault is a line that cannot be read, and why.
type Fault struct {
	Line  int
	Cause string
}

func (f *Fault) Error() string { return fmt.Sprintf("line %d: %s", f.Line, f.Cause) }

// Row is one line of a table, or one name of a list.
type Row struct {
	Line  int
	Cells []string
	// Doubt says why the cells may not be in their columns, or is empty.
	Doubt string
}

// Table is a file with a header, or a list of names, which reads as one column of hosts.
type Table struct {
	Header []string
	// Columns has the positions of the columns for each role. There is always one for Name.
	Columns map[Role][]int

	body      []byte
	skipped   int  // the lines before body
	separator rune // 0 for a list
}

// OpenTable finds the header. titles names the columns of some roles; one that the table lacks is looked for under its usual titles.
func OpenTable(saved []byte, titles map[Role]string) (*Table, *Fault) {
	data := text.Decode(saved)
	if i := bytes.IndexByte(data, 0); i >= 0 {
		return nil, &Fault{1 + bytes.Count(data[:i], []byte("\n")), "this is not text; save the table as CSV in UTF-8"}
	}
	list := &Table{Header: []string{string(Name)}, Columns: map[Role][]int{Name: {0}}, body: data}
	number, rest := 0, data
	for line := range bytes.Lines(data) {
		number, rest = number+1, rest[len(line):]
		var best *Table
		for _, separator := range ",;\t" {
			header, _ := newReader(line, separator).Read()
			if columns := findColumns(header, titles); columns[Name] != nil && (best == nil || len(header) > len(best.Header)) {
				best = &Table{header, columns, rest, number, separator}
			}
		}
		if best != nil {
			return best, best.repeatedTitle()
		}
		if bytes.HasPrefix(line, []byte("sep=")) { // a hint for Excel
			list.body, list.skipped = rest, number
		} else if first := trim(string(line)); first != "" && first[0] != '#' {
			break
		}
	}
	return list, nil
}

func newReader(data []byte, separator rune) *csv.Reader {
	r := csv.NewReader(bytes.NewReader(data))
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = separator, -1, separator != '\t'
	return r
}

// trim removes the spaces, and the invisible characters, that come with pasted or joined text.
func trim(cell string) string {
	return strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) })
}

func (t *Table) repeatedTitle() *Fault {
	for _, role := range []Role{Name, System} {
		for _, i := range t.Columns[role] {
			if slices.ContainsFunc(t.Header[i+1:], func(other string) bool { return plain(other) == plain(t.Header[i]) }) {
				return &Fault{t.skipped, fmt.Sprintf("two columns are titled %q; remove one", t.Header[i])}
			}
		}
	}
	return nil
}

// Each passes on the rows, with their cells trimmed. It stops at a fault that leaves the rest of the file in doubt.
func (t *Table) Each(use func(Row)) *Fault {
	if t.separator == 0 {
		return t.eachName(use)
	}
	// Files that were joined keep their byte-order marks, which would stand before a quote.
	r := newReader(bytes.ReplaceAll(t.body, []byte("\ufeff"), nil), t.separator)
	for {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			if bad.Line > bad.StartLine || errors.Is(err, csv.ErrQuote) && r.InputOffset() >= int64(len(t.body)) {
				return &Fault{t.skipped + bad.StartLine, "a quote opens here and is not closed where its cell ends"}
			}
			use(Row{t.skipped + bad.Line, cells, `a cell has a stray quote; put the cell in quotes, and write its own as ""`})
			continue
		}
		line, _ := r.FieldPos(0)
		row := Row{Line: t.skipped + line, Cells: cells}
		for i := range cells {
			cells[i] = text.Unescaped(trim(cells[i]))
		}
		switch {
		case !slices.ContainsFunc(cells, func(cell string) bool { return strings.Trim(cell, "-") != "" }): // blank, or a rule of dashes
			continue
		case strings.HasPrefix(cells[0], "# ") || len(cells) == 1 && cells[0][0] == '#':
			continue
		case slices.EqualFunc(cells, t.Header, func(cell, title string) bool { return cell == trim(title) }):
			continue
		case isHeader(cells):
			return &Fault{row.Line, "a second table starts here, with other columns; give both the same ones"}
		case len(cells) > len(t.Header) && strings.Join(cells[len(t.Header):], "") != "":
			row.Doubt = fmt.Sprintf("it has %d cells under %d titles; put a cell that holds %q in quotes", len(cells), len(t.Header),
				t.separator)
		case len(cells) < len(t.Header) && len(cells) <= t.lastUsed():
			row.Doubt = fmt.Sprintf("it has %d cells under %d titles, so it may be cut short", len(cells), len(t.Header))
		}
		use(row)
	}
}

func (t *Table) lastUsed() (last int) {
	for _, columns := range t.Columns {
		last = max(last, slices.Max(columns))
	}
	return last
}

// notNames are the lines that show a file to be something other than a list of names.
var notNames = []struct {
	line  *regexp.Regexp
	cause string
}{
	{regexp.MustCompile(`^[\[{]\s*($|["{\]])|^"[^"]*"\s*:`), "this is JSON"},
	{regexp.MustCompile(`^<[?!A-Za-z]`), "this is XML or HTML"},
	{regexp.MustCompile(`^\[[^\]]*\]$|\s\w+=\S`), "this is an INI file, such as Ansible's inventory"},
	{regexp.MustCompile(`^-+( +-+)+$|^\|`), "this is a table drawn for a screen, as by PowerShell's Format-Table"},
	{regexp.MustCompile(`:($| )|^[-*] |^---$`), "this is YAML or a program's message"},
	{regexp.MustCompile(`^\S*[\d.]\S* +\S*([a-z][.-]|[a-z]\d)\S*($| )|\S {2,}\S|(?i)^(host|hostname|name) `),
		"this line has columns or names separated by spaces"},
}

func (t *Table) eachName(use func(Row)) *Fault {
	number := t.skipped
	for line := range strings.Lines(string(t.body)) {
		number++
		if line = trim(line); !strings.HasPrefix(line, `"`) || !strings.HasSuffix(line, `"`) {
			line, _, _ = strings.Cut(line, "#")
		}
		name := trim(strings.TrimRight(trim(line), ",;"))
		if strings.ContainsAny(name, " \t\"[{<|:") || name == "---" {
			for _, kind := range notNames {
				if kind.line.MatchString(name) {
					return &Fault{number, kind.cause + "; save it as CSV with a header, or as a name on each line"}
				}
			}
		}
		if inner, quoted := strings.CutPrefix(name, `"`); quoted && strings.Count(strings.ReplaceAll(inner, `""`, ""), `"`) == 1 &&
			strings.HasSuffix(inner, `"`) {
			name = trim(strings.ReplaceAll(inner[:len(inner)-1], `""`, `"`))
		} else if strings.ContainsAny(name, ",;\t") {
			return &Fault{number, `this line has several cells, and no header above it has a column such as "host" or "Device name"`}
		}
		if name != "" {
			use(Row{Line: number, Cells: []string{name}})
		}
	}
	return nil
}
