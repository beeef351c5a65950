// Package shell parses POSIX shell text within fixed bounds and reads its words.
// It runs nothing and looks at no file or variable.
package shell

import (
	"errors"
	"io"
	"runtime"
	"sync"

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

// parsers are reused, since one is larger than most trees.
var parsers = sync.Pool{New: func() any { return syntax.NewParser(syntax.KeepComments(true)) }}

func parse(text string, language syntax.LangVariant) (*syntax.File, error) {
	if len(text) > MaxBytes {
		return nil, ErrTooLarge
	}
	parser, input := parsers.Get().(*syntax.Parser), &shallowReader{text: text}
	syntax.Variant(language)(parser)
	file, err := parser.Parse(input, "")
	switch {
	case input.tooDeep || err == nil && len(text) > shortText && tooDeep(file):
		return nil, ErrTooLarge
	case err != nil:
		return nil, err // the parser may have stopped in any state, and so is not reused
	}
	parsers.Put(parser)
	return file, nil
}

// shortText is too few bytes to nest beyond the limits. Most commands are shorter, and the checks of depth are slow.
const shortText = MaxDepth / 8

// shallowReader ends the input once the parser's stack is deep. The parser has no limit of its own,
// Go cannot recover from an overflow, and counting brackets would mistake quoted data for nesting.
type shallowReader struct {
	text    string
	read    int
	tooDeep bool
}

func (r *shallowReader) Read(buffer []byte) (int, error) {
	const maxFrames, chunk = 4 * MaxDepth, 1024
	if r.read == len(r.text) {
		return 0, io.EOF
	}
	if r.tooDeep = r.tooDeep || len(r.text) > shortText && runtime.Callers(maxFrames, make([]uintptr, 1)) > 0; r.tooDeep {
		return 0, ErrTooLarge
	}
	n := copy(buffer[:min(len(buffer), chunk)], r.text[r.read:])
	r.read += n
	return n, nil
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
