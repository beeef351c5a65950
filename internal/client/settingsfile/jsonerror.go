package settingsfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ccfleet/ccfleet/internal/tree"
)

// stringPrefix matches a string as far as it is valid.
var stringPrefix = regexp.MustCompile(`^"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*`)

// syntaxError reports why the parser stopped. Its own message would quote the text, which may be a secret.
func (r *jsonReader) syntaxError(err error) {
	var line, column, offset int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column) // every error starts so
	for range line - 1 {
		offset += bytes.IndexByte(r.text[offset:], '\n') + 1
	}
	offset += max(column-1, 0)
	rest := r.text[offset:]
	found, size := utf8.DecodeRune(rest)
	cause := errors.Unwrap(err).Error()

	summary, remedy := fmt.Sprintf("JSON cannot have %q here", found), "Check the brackets, quotes and commas before it."
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		offset, size = len(bytes.TrimRight(r.text, " \t\r\n")), 0
		summary, remedy = "the file ends too early", "Look for a missing closing bracket or quote, or a copy that was cut short."
	case bytes.IndexByte(r.text, 0) >= 0:
		summary, remedy = "the file is binary, or UTF-16 without a byte-order mark", "Save it as JSON in UTF-8."
	case found == '"' && strings.HasPrefix(cause, "invalid literal"):
		offset, size = offset+len(stringPrefix.Find(rest)), 1
		summary, remedy = "the string holds a raw line end or tab", `Close the string, or write \n or \t.`
		if r.text[offset] == '\\' {
			summary, remedy = "the string holds a backslash that starts no escape", `Write each backslash as \\, or use forward slashes.`
		}
	case strings.ContainsRune("'‘’“”", found):
		summary, remedy = fmt.Sprintf("%c is not a JSON quote", found), `Write plain double quotes, ".`
	case found == '#':
		summary, remedy = "JSON has no comments", `Remove the comment, or put its text in a key named "//".`
	case strings.HasPrefix(cause, "invalid literal"):
		summary = "this word is not a JSON value"
		remedy = "Put keys and strings in double quotes, and write true, false and null in lower case."
	case strings.Contains(cause, "expecting ','") && strings.ContainsRune(`"{[`, found):
		summary, remedy = "a comma is missing before this", "Add the comma after the previous value."
	case strings.Contains(cause, "after object name"):
		summary, remedy = "a colon is missing after the key", `Write "key": value.`
	case strings.Contains(cause, "after top-level value"):
		summary = "text follows the end of the settings"
		remedy = "A file holds one object. Look for a closing brace too many, or join the two objects."
	case found >= utf8.RuneSelf:
		summary = fmt.Sprintf("JSON cannot have the character %U here", found)
		remedy = "It may be invisible, as a no-break space is. Remove it."
	}
	r.faults.Add(InvalidJSON, r.span(offset, offset+size), "%s", summary).Detail("%s %s", r.consequence(), remedy)
}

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
