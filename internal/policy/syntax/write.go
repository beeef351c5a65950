package syntax

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Block is a block to be written. Its attributes come before its nested blocks.
type Block struct {
	Comment     string
	Type, Label string
	Attributes  []tree.Field
	Blocks      []Block
}

// shortLine is the most bytes of a list or an object that is written on one line.
const shortLine = 72

// Write returns blocks as formatted HCL that Parse reads back byte for byte. Each remark becomes
// a comment before the entry of its file that it stood beside or above, and so does each value
// that a repeated key overrode.
func Write(blocks []Block, remarks []tree.Remark) []byte {
	w := writer{remarks: map[string][]tree.Remark{}}
	for _, remark := range remarks {
		w.remarks[remark.At.File] = append(w.remarks[remark.At.File], remark)
	}
	for _, block := range blocks {
		w.block(block)
	}
	for _, remark := range remarks {
		w.remarksUpTo(remark.At)
	}
	return hclwrite.Format([]byte(strings.TrimPrefix(w.String(), "\n")))
}

type writer struct {
	strings.Builder
	remarks map[string][]tree.Remark // those not yet written, by file
}

func (w *writer) block(block Block) {
	w.WriteString("\n")
	w.comment(block.Comment)
	if w.WriteString(block.Type); block.Label != "" {
		w.WriteString(" " + quote(block.Label))
	}
	w.WriteString(" {\n")
	w.fields(block.Attributes, true)
	for _, nested := range block.Blocks {
		w.block(nested)
	}
	w.WriteString("}\n")
}

func (w *writer) comment(text string) {
	for line := range strings.Lines(text) {
		printable := strings.Map(func(r rune) rune {
			if unicode.IsPrint(r) {
				return r
			}
			return ' '
		}, line)
		w.WriteString(strings.TrimSpace("# "+strings.TrimSpace(printable)) + "\n")
	}
}

func (w *writer) hasRemarkUpTo(at tree.Pos) bool {
	return len(w.remarks[at.File]) > 0 && w.remarks[at.File][0].At.Line <= at.Line
}

func (w *writer) remarksUpTo(at tree.Pos) {
	for w.hasRemarkUpTo(at) {
		w.comment(strings.TrimSpace(strings.TrimSuffix(w.remarks[at.File][0].Text[len("//"):], "*/")))
		w.remarks[at.File] = w.remarks[at.File][1:]
	}
}

// fields writes one field a line. If spaced, a value of several lines gets an empty line on each side.
func (w *writer) fields(fields []tree.Field, spaced bool) {
	wasShort := true
	for i, field := range fields {
		line, short := w.oneLine(field.Value, true)
		if spaced && i > 0 && (!short || !wasShort) {
			w.WriteString("\n")
		}
		wasShort = short
		w.remarksUpTo(field.At)
		var lost []string
		for value := field.Value.Overrode; value != nil; value = value.Overrode {
			lost = append(lost, "Overridden in the source: "+value.String())
		}
		slices.Reverse(lost)
		w.comment(strings.Join(lost, "\n"))
		if w.WriteString(keyOf(field.Name) + " = "); short {
			w.WriteString(line)
		} else {
			w.lines(field.Value, field.At == tree.Pos{})
		}
		w.WriteString("\n")
	}
}

// lines writes a list or an object with one entry a line.
func (w *writer) lines(node *tree.Node, spaced bool) {
	if node.Kind == tree.Object {
		w.WriteString("{\n")
		w.fields(node.Fields, spaced)
		w.WriteString("}")
		return
	}
	w.WriteString("[\n")
	for _, item := range node.Items {
		w.remarksUpTo(item.Pos)
		if line, short := w.oneLine(item, false); short {
			w.WriteString(line)
		} else {
			w.lines(item, false)
		}
		w.WriteString(",\n")
	}
	w.WriteString("]")
}

// oneLine spells a scalar, a short list of scalars or a short flat object on one line, and reports whether it fits.
// An object that is a field's value fits only if it has one key.
func (w *writer) oneLine(node *tree.Node, isField bool) (string, bool) {
	switch {
	case node.Kind == tree.String:
		return quote(node.Text), true
	case node.Kind == tree.Number && len(node.Text) > tree.MaxNumberLength:
		number, _ := strconv.ParseFloat(node.Text, 64) // it was read as one
		return strconv.FormatFloat(number, 'g', -1, 64), true
	case node.Kind < tree.List:
		return node.Text, true
	case isField && len(node.Fields) > 1, len(node.Items)+len(node.Fields) > shortLine:
		return "", false
	}
	var parts []string
	for _, item := range node.Items {
		if item.Kind >= tree.List || w.hasRemarkUpTo(item.Pos) && item.Line > node.Line {
			return "", false
		}
		part, _ := w.oneLine(item, false)
		parts = append(parts, part)
	}
	for _, field := range node.Fields {
		if field.Value.Kind >= tree.List || field.Value.Overrode != nil || w.hasRemarkUpTo(field.At) {
			return "", false
		}
		part, _ := w.oneLine(field.Value, true)
		parts = append(parts, keyOf(field.Name)+" = "+part)
	}
	line := strings.Join(parts, ", ")
	if node.Kind == tree.List {
		return "[" + line + "]", len(line) <= shortLine
	}
	return "{" + line + "}", len(line) <= shortLine
}

// Spell returns scalars or flat lists as a policy writes them, with commas between.
func Spell(values ...*tree.Node) string {
	spellings := make([]string, len(values))
	for i, value := range values {
		spellings[i], _ = new(writer).oneLine(value, false)
	}
	return strings.Join(spellings, ", ")
}

var plainKey = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func keyOf(name string) string {
	if plainKey.MatchString(name) && !slices.Contains([]string{"for", "null", "true", "false"}, name) {
		return name
	}
	return quote(name)
}

var escapes = map[rune]string{'"': `\"`, '\\': `\\`, '\n': `\n`, '\r': `\r`, '\t': `\t`}

// quote does not go through cty, which would normalise the text.
func quote(text string) string {
	var out strings.Builder
	for i, r := range text {
		isMarker := r == '$' || r == '%'
		switch {
		case escapes[r] != "":
			out.WriteString(escapes[r])
		case isMarker && strings.HasPrefix(text[i+1:], "{"):
			out.WriteString(string(r) + string(r))
		case r > 0xffff && !unicode.IsPrint(r):
			fmt.Fprintf(&out, `\U%08x`, r)
		// HCL's scanner loses its place in a run of markers, and a combining mark would join the quote before it.
		case !unicode.IsPrint(r), isMarker && i+1 < len(text) && (text[i+1] == '$' || text[i+1] == '%'),
			i == 0 && r <= 0xffff && unicode.IsMark(r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return `"` + out.String() + `"`
}

// Format returns the file in canonical layout. A file that does not parse, or that differs
// only in its encoding or line ends, comes back as it is.
func Format(file text.File) ([]byte, diag.List) {
	s := newSource(file)
	if s.parse(); s.body == nil {
		return file.Data, s.faults
	}
	formatted := hclwrite.Format(s.text)
	if bytes.Equal(formatted, s.text) {
		return file.Data, nil
	}
	return formatted, nil
}
