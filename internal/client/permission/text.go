package permission

import (
	"regexp"
	"strings"
	"unicode"
)

// The client searches a line's text before it parses it, and so finds these in quotes and here-documents too.

// longestAnalysed is the length in bytes beyond which the client takes a line for opaque.
const longestAnalysed = 10_000

var numberRange = regexp.MustCompile(`^<\d*-\d*>`)

// opaqueText names what makes the client give up on a line at sight, or is empty.
func opaqueText(text string) string {
	if len(text) > longestAnalysed {
		return "more than 10,000 characters"
	}
	before := ' '
	for i, c := range text {
		switch rest := text[i+1:]; {
		case c == '\\' && (startsWithAny(rest, " \t") || startsWithAny(rest, "\n") && !strings.ContainsRune(" \t\n\\", before)):
			return "a backslash before a space or line break"
		case c == '=' && strings.ContainsRune(" \t\n;&|", before) && startsWithAny(rest, nameStarts):
			return "a word that starts with ="
		case c == '~' && startsWithAny(rest, "["), c == '<' && numberRange.MatchString(text[i:]):
			return "a pattern of zsh's"
		case c >= '\u00a0' && (c >= '\u2000' && c <= '\u200b' || strings.ContainsRune(unusualSpaces, c)):
			return "an unusual space"
		}
		before = c
	}
	if strings.Contains(text, "{") && quotesAfterBrace(text) {
		return "a quote after an opening brace"
	}
	return ""
}

const (
	nameStarts    = "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	unusualSpaces = "\u00a0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff"
)

func startsWithAny(text, bytes string) bool {
	return text != "" && strings.IndexByte(bytes, text[0]) >= 0
}

// quotesAfterBrace reports whether a quote comes between an unquoted "{" and the next "}".
// Like the client it only pairs quotes up, and knows nothing of here-documents or substitutions.
func quotesAfterBrace(text string) bool {
	var within byte // the quote or # that is open
	braced := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case braced && (c == '"' || c == '\''):
			return true
		case c == '}':
			braced = false
		case c == '{' && (within == 0 || within == '#'):
			braced = true
		case within == '#':
			if c == '\n' {
				within = 0
			}
		case c == '\\' && within != '\'' && startsWithAny(text[i+1:], `"'\`):
			i++
		case c == within:
			within = 0
		case within == 0 && (c == '"' || c == '\'' || c == '#' && (i == 0 || startsWithAny(text[i-1:], " \t\n;|&()<>"))):
			within = c
		}
	}
	return false
}

var quotedText = regexp.MustCompile(`'[^']*'|"(?:[^"\\$` + "`" + `]|\\.)*"|\\[^\n]`)

func isNotPlain(text string) bool {
	if strings.ContainsAny(text, `'"\`) {
		text = quotedText.ReplaceAllLiteralString(text, "x")
	}
	before := ' '
	for _, c := range text {
		switch {
		case c > unicode.MaxASCII, strings.ContainsRune("\n!${}[]`", c), (c == '#' || c == '~') && strings.ContainsRune(" \t\f\r", before):
			return true
		case before == '|' && c == '&', before == '&' && c == '>', before == c && (c == '<' || c == '='):
			return true
		}
		before = c
	}
	return before == ';'
}

// isOneChain reports whether nothing in the text could be an operator other than &&.
func isOneChain(text string) bool {
	return !strings.ContainsAny(text, ";|\n") && strings.Count(text, "&") == 2*strings.Count(text, "&&")
}
