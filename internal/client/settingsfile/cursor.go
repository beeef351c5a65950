package settingsfile

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/ccfleet/ccfleet/internal/tree"
)

// cursor turns byte offsets into positions. It is quick while offsets rise.
type cursor struct {
	path                 string
	text                 []byte
	offset, line, column int // line and column count from 0
}

func (c *cursor) span(start, end int) tree.Pos {
	if start < c.offset {
		c.offset, c.line, c.column = 0, 0, 0
	}
	passed := c.text[c.offset:start]
	if last := bytes.LastIndexByte(passed, '\n'); last >= 0 {
		c.line, c.column, passed = c.line+bytes.Count(passed, []byte("\n")), 0, passed[last+1:]
	}
	c.offset, c.column = start, c.column+utf8.RuneCount(passed)
	at := tree.Pos{File: c.path, Line: int32(c.line + 1), Column: int32(c.column + 1)}
	if spanned := c.text[start:end]; !slices.Contains(spanned, '\n') {
		at.EndColumn = at.Column + int32(utf8.RuneCount(spanned))
	}
	return at
}
