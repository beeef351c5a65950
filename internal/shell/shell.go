// Package shell parses POSIX shell text within fixed bounds and reads its words.
// It runs nothing and looks at no file or variable.
package shell

import (
	"errors"
	"io"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The limits of Parse. Any recursive walk of a tree within them is safe.
const (
	MaxBytes = 512 << 10
	MaxDepth = 2000 // nodes from the root; each link of a chain such as a && b && c costs two
)

// ErrTooLarge is the error for text beyond MaxBytes or MaxDepth.
var ErrTooLarge = errors.New("the command is too long or too deeply nested to analyse")

// Parse reads text as Bash does. Comments are kept in the tree.
func Parse(text string) (*syntax.File, error) { return parse(text, syntax.LangBash) }

// ParseZsh reads text as Zsh does.
func ParseZsh(text string) (*syntax.File, error) { return parse(text, syntax.LangZsh) }

func parse(text string, language syntax.LangVariant) (*syntax.File, error) {
	if len(text) > MaxBytes {
		return nil, ErrTooLarge
	}
	input := &shallowReader{text: strings.NewReader(text)}
	file, err := syntax.NewParser(syntax.Variant(language), syntax.KeepComments(true)).Parse(input, "")
	switch {
	case input.tooDeep || err == nil && tooDeep(file):
		return nil, ErrTooLarge
	case err != nil:
		return nil, err
	}
	return file, nil
}

// shallowReader ends the input once the parser's stack is deep. The parser has no limit of its own,
// Go cannot recover from an overflow, and counting brackets would mistake quoted data for nesting.
type shallowReader struct {
	text    *strings.Reader
	tooDeep bool
}

func (r *shallowReader) Read(buffer []byte) (int, error) {
	const maxFrames, chunk = 4 * MaxDepth, 1024
	if r.text.Len() == 0 { // the parser can go no deeper, and the look at its stack is slow
		return 0, io.EOF
	}
	if r.tooDeep = r.tooDeep || runtime.Callers(maxFrames, make([]uintptr, 1)) > 0; r.tooDeep {
		return 0, ErrTooLarge
	}
	return r.text.Read(buffer[:min(len(buffer), chunk)])
}

// tooDeep catches the chains that the parser builds in a loop.
func tooDeep(file *syntax.File) bool {
	depth, exceeded := 0, false
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil {
			depth--
			return true
		}
		if exceeded = exceeded || depth >= MaxDepth; !exceeded {
			depth++
		}
		return !exceeded
	})
	return exceeded
}

// Source returns the part of text that a node of its tree was read from.
func Source(text string, node syntax.Node) string {
	end := min(int(node.End().Offset()), len(text))
	return text[min(int(node.Pos().Offset()), end):end]
}
