// Package secret finds credentials, to report them and to keep them out of what is printed. It goes by how a value
// looks and by where it sits: under which name, after which flag, in which part of a URL.
// It reads any text, parsed or not, since a file with a syntax error is quoted too.
package secret

import (
	"strings"
	"unicode/utf8"
)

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

func hide(text string, all []found) string {
	if len(all) == 0 {
		return text
	}
	var masked strings.Builder
	masked.Grow(len(text))
	done := 0
	for _, f := range all {
		masked.WriteString(text[done:f.Start])
		masked.WriteString(Hide(text[f.Start:f.End]))
		done = f.End
	}
	masked.WriteString(text[done:])
	return masked.String()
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
