package syntax

import (
	"bytes"
	"regexp"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// hcl's parser takes quadratic time over the lines of a heredoc, so a long one that is plain text is filled in as lists are.
const longHeredoc = 16

var heredocHeader = regexp.MustCompile(`^<<(-?)([A-Za-z_]\w*)\n`)

// heredoc is a long one of plain text. Its marker is at body.end, on a line that ends at end.
type heredoc struct {
	body   span
	end    int
	marker []byte
	flush  bool
}

// plainHeredoc returns the heredoc whose header starts at open, or nil.
func plainHeredoc(text []byte, open int) *heredoc {
	header := heredocHeader.FindSubmatch(text[open:min(len(text), open+100)])
	if header == nil {
		return nil
	}
	h := &heredoc{marker: header[2], flush: len(header[1]) > 0}
	h.body = span{open + len(header[0]), open + len(header[0])}
	lines := 0
	for line := range bytes.Lines(text[h.body.start:]) {
		if bytes.Equal(bytes.TrimSpace(line), h.marker) && line[len(line)-1] == '\n' && lines >= longHeredoc {
			h.end = h.body.end + len(line)
			return h
		}
		indented := bytes.TrimLeft(line, " \t")
		if first, _ := utf8.DecodeRune(indented); bytes.Equal(bytes.TrimSpace(line), h.marker) || !utf8.Valid(line) ||
			bytes.Contains(line, []byte("${")) || bytes.Contains(line, []byte("%{")) || bytes.ContainsAny(line, "\r\v\f") ||
			h.flush && first >= utf8.RuneSelf && !unicode.In(first, unicode.L, unicode.N, unicode.P, unicode.So) {
			return nil
		}
		h.body.end, lines = h.body.end+len(line), lines+1
	}
	return nil
}

// blank closes the heredoc at once, and leaves the rest of its bytes as blanks with the same number of lines.
func (h *heredoc) blank(text []byte) {
	region := text[h.body.start:h.end]
	lines := bytes.Count(region, []byte("\n"))
	written := copy(region, append(bytes.Clone(h.marker), '\n'))
	copy(region[written:], bytes.Repeat([]byte(" "), len(region)-written-lines+1))
	copy(region[len(region)-lines+1:], bytes.Repeat([]byte("\n"), lines-1))
}

// fill gives the empty template its text.
func (h *heredoc) fill(template *hclsyntax.TemplateExpr, text []byte) {
	body, indent := text[h.body.start:h.body.end], 0
	value := body
	if h.flush {
		indent, value = len(body), nil
		for line := range bytes.Lines(body) {
			if len(bytes.TrimSpace(line)) > 0 {
				indent = min(indent, len(line)-len(bytes.TrimLeft(line, " \t")))
			}
		}
		for line := range bytes.Lines(body) {
			if len(bytes.TrimSpace(line)) > 0 {
				line = line[indent:]
			}
			value = append(value, line...)
		}
	}
	start := hcl.Pos{Line: template.SrcRange.Start.Line + 1, Column: 1, Byte: h.body.start}
	if first, _, _ := bytes.Cut(body, []byte("\n")); len(bytes.TrimSpace(first)) > 0 {
		start.Column, start.Byte = start.Column+indent, start.Byte+indent
	}
	end := hcl.Pos{Line: start.Line + bytes.Count(body, []byte("\n")), Column: 1, Byte: h.body.end}
	template.Parts = []hclsyntax.Expression{&hclsyntax.LiteralValueExpr{
		Val: cty.StringVal(string(value)), SrcRange: hcl.Range{Filename: template.SrcRange.Filename, Start: start, End: end},
	}}
	template.SrcRange.End = hcl.Pos{Line: end.Line, Column: h.end - h.body.end, Byte: h.end - 1}
}
