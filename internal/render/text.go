// Package render prints findings for people and for programs.
package render

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mitchellh/go-wordwrap"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/secret"
	"github.com/ccfleet/ccfleet/internal/text"
)

const (
	textWidth    = 96
	excerptWidth = 140
	mostRelated  = 4
)

// Terminal prints findings with their source lines.
type Terminal struct {
	// Sources are the files' contents as saved, by path.
	Sources map[string][]byte
	Colour  bool

	lines   map[string][]string
	shown   map[place][]rune
	secrets map[place][]result.Diagnostic
}

type place struct {
	file string
	line int
}

var colours = map[result.Severity]string{diag.Error: "1;31", diag.Warning: "1;33", diag.Note: "1;36"}

// Paint wraps text in an ANSI style if colour is on.
func (t *Terminal) Paint(style, text string) string {
	if !t.Colour {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

// Write prints the findings, the most severe last.
func (t *Terminal) Write(w io.Writer, findings diag.List) error {
	t.secrets = map[place][]result.Diagnostic{}
	for _, d := range findings {
		if d.Check == diag.LiteralSecret.Name {
			t.secrets[place{d.File, d.Line}] = append(t.secrets[place{d.File, d.Line}], d)
		}
	}
	var out strings.Builder
	for _, d := range ForReading(findings) {
		style := colours[d.Severity]
		fmt.Fprintf(&out, "%s %s [%s]\n", t.Paint(style, string(d.Severity)+":"), t.Paint("1", Printable(d.Summary)), d.Check)
		t.excerpt(&out, result.Related{File: d.File, Line: d.Line, Column: d.Column, EndColumn: d.EndColumn}, style, "^")
		t.related(&out, d.Related)
		for line := range strings.Lines(wordwrap.WrapString(d.Detail, textWidth)) {
			fmt.Fprintf(&out, "  %s\n", Printable(strings.TrimSuffix(line, "\n")))
		}
		if len(d.Profiles) > 0 {
			fmt.Fprintf(&out, "  Profiles: %s\n", Printable(text.Some(d.Profiles)))
		}
		out.WriteString("\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// related shows the first few of a finding's other places, and gives the lines of the rest.
func (t *Terminal) related(out *strings.Builder, places []result.Related) {
	var lines []string
	for i, at := range places {
		if i < mostRelated || at.File != places[i-1].File {
			t.excerpt(out, at, "34", "-")
		} else {
			lines = append(lines, strconv.Itoa(at.Line))
		}
	}
	if len(lines) > 0 {
		rest := fmt.Sprintf("... and %d more, by line: %s", len(lines), strings.Join(slices.Compact(lines), ", "))
		fmt.Fprintf(out, "  %s\n", strings.ReplaceAll(wordwrap.WrapString(rest, textWidth), "\n", "\n  "))
	}
}

func (t *Terminal) excerpt(out *strings.Builder, at result.Related, style, marker string) {
	if at.Line == 0 {
		if at.File != "" {
			fmt.Fprintf(out, "  --> %s\n", Printable(at.File))
		}
		return
	}
	fmt.Fprintf(out, "  --> %s:%d:%d\n", Printable(at.File), at.Line, at.Column)
	line, found := t.line(at.File, at.Line)
	if !found {
		return
	}
	start, end := min(max(at.Column-1, 0), len(line)), len(line)
	if at.EndColumn > 0 {
		end = min(at.EndColumn-1, end)
	}
	// A long line, as in minified JSON, is shown around the finding.
	from := 0
	if len(line) > excerptWidth {
		from = max(0, start-excerptWidth/3)
	}
	to := min(len(line), from+excerptWidth)
	shown := Printable(strings.ReplaceAll(string(line[from:to]), "\t", " "))
	carets := strings.Repeat(marker, max(1, min(end, to)-start))
	fmt.Fprintf(out, "%6d | %s\n       | %s%s\n",
		at.Line, shown, strings.Repeat(" ", start-from), t.Paint(style, strings.TrimSpace(carets+" "+Printable(at.Label))))
}

// line returns a source line with its credentials hidden.
func (t *Terminal) line(file string, number int) ([]rune, bool) {
	at := place{file, number}
	if line, seen := t.shown[at]; seen {
		return line, true
	}
	data, known := t.Sources[file]
	if t.lines == nil {
		t.lines, t.shown = map[string][]string{}, map[place][]rune{}
	}
	if known && t.lines[file] == nil {
		t.lines[file] = strings.Split(secret.Mask(string(text.Decode(data))), "\n")
	}
	if number > len(t.lines[file]) {
		return nil, false
	}
	line := []rune(t.lines[file][number-1])
	for _, d := range t.secrets[at] {
		// A secret that reached its key through a local does not look like one where it is written.
		if d.Column < d.EndColumn-2 && d.EndColumn <= len(line)+1 {
			if value := line[d.Column : d.EndColumn-2]; !strings.Contains(string(value), "***") {
				copy(value, []rune(secret.Hide(string(value))))
			}
		}
	}
	t.shown[at] = line
	return line, true
}

// Printable replaces the characters that could steer a terminal or reorder the text.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// Tally is the line that closes findings. It counts them as Write prints them.
func Tally(findings diag.List, offerFix bool) string {
	counts := lists.Count(ForReading(findings), func(d result.Diagnostic) result.Severity { return d.Severity })
	line := listCounts([]result.Severity{diag.Error, diag.Warning, diag.Note}, counts, text.Count) + "."
	if offerFix && slices.ContainsFunc(findings, func(d result.Diagnostic) bool { return d.Fixable }) {
		line += " Some can be mended with lint --fix."
	}
	return line + " For more on a check: ccfleet docs CHECK"
}

// JSON prints a value as one indented JSON document.
func JSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// PrintableLines is Printable for text that may have several lines.
func PrintableLines(s string) string {
	lines := strings.Split(strings.ReplaceAll(s, "\t", "  "), "\n")
	return strings.Join(lists.Map(lines, Printable), "\n")
}

// listCounts spells each count that is not zero, in the order of the kinds, and joins them with commas.
func listCounts[Kind ~string](kinds []Kind, counts map[Kind]int, spell func(count int, kind string) string) string {
	present := lists.Filter(kinds, func(kind Kind) bool { return counts[kind] > 0 })
	return strings.Join(lists.Map(present, func(kind Kind) string { return spell(counts[kind], string(kind)) }), ", ")
}

func countAndKind(count int, kind string) string { return strconv.Itoa(count) + " " + kind }
