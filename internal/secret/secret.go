// Package secret finds credentials, to report them and to keep them out of what is printed. It goes by how a value
// looks and by where it sits: under which name, after which flag, in which part of a URL.
// It reads any text, parsed or not, since a file with a syntax error is quoted too.
package secret

import (
	"embed"
	"strings"
	"unicode/utf8"

	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tsv"
)

//go:embed *.txt
var files embed.FS

var vocabulary, secretFlags = tsv.ReadWords(tsv.Text(files, "words.txt")), tsv.ReadWords(tsv.Text(files, "flags.txt"))

// wordTable maps each word in some lists of words.txt to the value that its list stands for.
func wordTable[Value comparable](listOf map[Value]string) map[string]Value {
	table := map[string]Value{}
	for value, list := range listOf {
		for _, word := range vocabulary.Of(list) {
			table[word] = value
		}
	}
	return table
}

// Span is where a credential lies in a text, in bytes.
type Span struct{ Start, End int }

// certainty says how sure it is that a value is a credential. A possible one is hidden, and not reported.
type certainty uint8

const (
	no certainty = iota
	possible
	certain
)

func when(condition bool, c certainty) certainty {
	if condition {
		return c
	}
	return no
}

// Mask hides all that may be a credential in a text. Lines and columns stay where they are.
func Mask(text string) string { return hide(text, scan(text)) }

func hide(source string, all []found) string {
	hidden := func(f found) text.Edit {
		return text.Edit{Start: f.Start, End: f.End, With: Hide(source[f.Start:f.End])}
	}
	return text.Edited(source, lists.Map(all, hidden))
}

// Hide replaces a credential's characters by stars. A token of a known form keeps the prefix that tells its kind.
func Hide(credential string) string {
	prefix := tokenPrefix(credential)
	if !strings.Contains(credential, "\n") {
		return prefix + strings.Repeat("*", utf8.RuneCountInString(credential[len(prefix):]))
	}
	return strings.Map(func(r rune) rune {
		if r == '\n' {
			return r
		}
		return '*'
	}, credential)
}
