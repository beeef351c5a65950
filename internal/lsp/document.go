package lsp

import (
	"bytes"
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/settingsfile"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/source"
	"github.com/ccfleet/ccfleet/internal/text"
)

// document is the text of a buffer or of a saved file. It never changes.
type document struct {
	text.File
	uri     uri.URI
	version protocol.Optional[int32] // only a buffer has one
	isHCL   bool
	isASCII bool // columns then need no counting
	words   func() []syntax.Word
	names   func() []syntax.Word // the words that define or use the name of a block or a local
	lines   func() [][]int       // where each starts, and where its line end does
}

const untitled = "untitled:"

// pathOf returns the slash-separated path of a file, or of a buffer that has none yet. Anything else, such as an old revision, has "".
func pathOf(written string) string {
	switch parsed, err := uri.Parse(written); {
	case strings.HasPrefix(written, untitled):
		return written
	case err != nil || !parsed.IsFile():
		return ""
	default:
		return path.Clean(filepath.ToSlash(parsed.FsPath()))
	}
}

func newDocument(name, content string) *document {
	d := &document{File: text.File{Path: name, Data: []byte(content)}, isHCL: source.IsHCL(name) || strings.HasPrefix(name, untitled)}
	d.uri, d.isASCII = uri.File(filepath.FromSlash(name)), !strings.ContainsFunc(content, func(r rune) bool { return r >= utf8.RuneSelf })
	d.lines = sync.OnceValue(func() (lines [][]int) {
		start := 0
		for i, b := range d.Data {
			if b == '\r' || b == '\n' && (i == 0 || d.Data[i-1] != '\r') {
				lines = append(lines, []int{start, i})
			}
			if b == '\r' || b == '\n' {
				start = i + 1
			}
		}
		return append(lines, []int{start, len(d.Data)})
	})
	d.words = sync.OnceValue(func() []syntax.Word { return d.outline(content) })
	d.names = sync.OnceValue(func() []syntax.Word {
		return lists.Filter(d.words(), func(w syntax.Word) bool { return slices.Contains(definable, w.Names) })
	})
	return d
}

// outline reads a text as this kind of file.
func (d *document) outline(content string) []syntax.Word {
	if d.isHCL {
		return syntax.Outline(content, nil)
	} else if path.Base(d.Path) == catalog.ServersFile {
		return nil
	}
	return syntax.Outline(content, &syntax.Term{Kind: "attribute", Refers: syntax.Referent(settingsfile.ScopeOf(d.Path))})
}

// in returns the document as a version of a buffer.
func (d document) in(buffer uri.URI, version int32) *document {
	d.uri, d.version = buffer, protocol.NewOptional(version)
	return &d
}

// changed returns the document with a range replaced, or without one the whole text.
func (d *document) changed(at *protocol.Range, replacement string) *document {
	if at == nil {
		return newDocument(d.Path, replacement)
	}
	start, end := d.offset(at.Start), d.offset(at.End)
	return newDocument(d.Path, string(d.Data[:min(start, end)])+replacement+string(d.Data[max(start, end):]))
}

// offset returns the byte at a position, whose column counts UTF-16 units. One past the end of a line or of the text is that end.
func (d *document) offset(at protocol.Position) int {
	if int(at.Line) >= len(d.lines()) {
		return len(d.Data)
	}
	offset, end := d.lines()[at.Line][0], d.lines()[at.Line][1]
	for units := 0; offset < end && units < int(at.Character); {
		r, length := utf8.DecodeRune(d.Data[offset:])
		offset, units = offset+length, units+utf16.RuneLen(r)
	}
	return offset
}

func (d *document) position(offset int) protocol.Position {
	line := sort.Search(len(d.lines()), func(i int) bool { return d.lines()[i][0] > offset }) - 1
	units := offset - d.lines()[line][0]
	if !d.isASCII {
		units = len(utf16.Encode(bytes.Runes(d.Data[offset-units : offset])))
	}
	return protocol.Position{Line: uint32(line), Character: uint32(units)}
}

func (d *document) between(start, end int) protocol.Range {
	return protocol.Range{Start: d.position(start), End: d.position(end)}
}

func (d *document) location(start, end int) protocol.Location {
	return protocol.Location{URI: d.uri, Range: d.between(start, end)}
}

// marked returns the bytes at a finding's line and columns. Without an end column they reach the end of the line.
func (d *document) marked(line, column, endColumn int) (start, end int) {
	if line > len(d.lines()) {
		return len(d.Data), len(d.Data)
	}
	bounds := d.lines()[max(line, 1)-1]
	offsetOf := func(column int) int {
		rest := d.Data[bounds[0]:bounds[1]]
		if d.isASCII {
			return min(bounds[0]+max(column-1, 0), bounds[1])
		} else if line <= 1 {
			rest = bytes.TrimPrefix(rest, []byte("\ufeff"))
		}
		for ; column > 1 && len(rest) > 0; column-- {
			_, length := utf8.DecodeRune(rest)
			if d.isHCL && len(rest) > length && max(rest[0], rest[length]) >= utf8.RuneSelf {
				length = syntax.ColumnLength(rest)
			}
			rest = rest[length:]
		}
		return bounds[1] - len(rest)
	}
	return offsetOf(column), offsetOf(cmp.Or(endColumn, len(d.Data)+1))
}

// wordAt returns the innermost word that touches a position, quotes included, or the zero word.
func (d *document) wordAt(at protocol.Position) syntax.Word {
	offset := d.offset(at)
	for _, w := range slices.Backward(d.words()) {
		start := w.Start
		if w.Quoted {
			start--
		} else if w.Role == syntax.Reference {
			start -= len(w.Names) + 1
		}
		if start <= offset && offset <= w.End() {
			return w
		}
	}
	return syntax.Word{}
}

// rewrite returns the edit that gives the document that text, with its own line ends and byte-order mark.
func (d *document) rewrite(wanted []byte) []protocol.TextEdit {
	if wanted = text.Decode(wanted); bytes.Equal(wanted, text.Decode(d.Data)) {
		return []protocol.TextEdit{}
	}
	if lines := d.lines(); len(lines) > 1 {
		wanted = bytes.ReplaceAll(wanted, []byte("\n"), d.Data[lines[0][1]:lines[1][0]])
	}
	start, _ := d.marked(1, 1, 1)
	return []protocol.TextEdit{{Range: d.between(start, len(d.Data)), NewText: string(wanted)}}
}
