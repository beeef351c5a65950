package guard

import (
	"strings"
	"unicode/utf8"

	"github.com/ccfleet/ccfleet/internal/lists"
)

// token is a piece of a script or a query: a name, the text of a string, or any other character.
type token struct {
	text  string
	quote byte // the one that a string was written with; otherwise 0
}

func (t token) is(text string) bool { return t.quote == 0 && t.text == text }

func (t token) isName() bool { return t.quote == 0 && t.text != "" && isNameByte(t.text[0]) }

func isNameByte(b byte) bool {
	return b == '_' || b == '$' || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z' || b >= utf8.RuneSelf
}

// tokens is text as a list of them.
type tokens []token

// at returns a token, or an empty one beyond the ends.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

// lexicon is as much of a language as tells its code from its strings and comments.
type lexicon struct {
	lineComment   string
	blockComments bool // as in C
	escapes       bool // a backslash keeps a quote from ending its string
	tripleQuotes  bool
	shortStrings  bool // one in ' or " ends with its line, so a stray quote hides no more than that
	regexps       bool // between slashes; with quoteWords, also m/.../ and s/.../.../
	quoteWords    bool // q(...), qq(...), qw(...), qx(...) and %x(...)
}

// split returns the tokens of text. A line's end is one, and a string keeps its escapes.
func (l lexicon) split(text string) tokens {
	var all tokens
	for text != "" {
		length := 1
		switch b := text[0]; {
		case b == ' ' || b == '\t' || b == '\r':
		case strings.HasPrefix(text, l.lineComment):
			if length = strings.IndexByte(text, '\n'); length < 0 {
				return all
			}
		case l.blockComments && strings.HasPrefix(text, "/*"):
			_, rest, _ := strings.Cut(text[2:], "*/")
			length = len(text) - len(rest)
		case b == '/' && l.regexps && startsRegexp(lists.Last(all)):
			line, _, _ := strings.Cut(text[1:min(len(text), longestRegexp)], "\n")
			all, length = append(all, token{text: "?"}), len(l.stringBody(line, "/"))+2
		case b == '\'' || b == '"' || b == '`':
			closer := text[:1]
			if l.tripleQuotes && len(text) > 2 && text[1] == b && text[2] == b {
				closer = text[:3]
			}
			body := l.stringBody(text[len(closer):], closer)
			all, length = append(all, token{body, b}), len(body)+2*len(closer)
		default:
			for isNameByte(b) && length < len(text) && isNameByte(text[length]) {
				length++
			}
			next := token{text: text[:length]}
			if quote, closer := l.quoteWord(lists.Last(all), next.text, text[length:]); quote != 0 {
				next = token{l.stringBody(text[length+1:], closer), quote}
				length += len(next.text) + 2
			}
			if next.isName() && l.quoteWords && !lists.Last(all).is(".") {
				length += l.matchLength(next.text, text[min(length, len(text)):])
			}
			all = append(all, next)
		}
		text = text[min(length, len(text)):]
	}
	return all
}

const longestRegexp = 1024

func startsRegexp(before token) bool {
	if before.isName() {
		return listed("before-regexp", before.text)
	}
	return before.quote == 0 && !before.is(")") && !before.is("]") && !before.is("<")
}

// matchLength measures what follows Perl's m, qr, s or tr.
func (l lexicon) matchLength(word, rest string) (length int) {
	parts := 1
	switch {
	case rest == "" || !strings.Contains("/|#!{", rest[:1]):
		return 0
	case word == "s" || word == "tr":
		parts = 2
	case word != "m" && word != "qr":
		return 0
	}
	closer := strings.Replace(rest[:1], "{", "}", 1)
	for length = 1; parts > 0 && length < len(rest); parts-- {
		length += len(l.stringBody(rest[length:], closer)) + 1
	}
	return length
}

func (l lexicon) stringBody(text, closer string) string {
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\' && l.escapes:
			i++
		case strings.HasPrefix(text[i:], closer), text[i] == '\n' && l.shortStrings && len(closer) == 1 && closer != "`":
			return text[:i]
		}
	}
	return text
}

// quoteWord returns the quote that a word of Perl or Ruby stands for, and the character that ends its string.
func (l lexicon) quoteWord(before token, word, rest string) (quote byte, closer string) {
	const openers, closers = "({[/!|", ")}]/!|"
	if !l.quoteWords || rest == "" || !strings.Contains(openers, rest[:1]) {
		return 0, ""
	}
	switch i := strings.IndexByte(openers, rest[0]); {
	case word == "qx" || word == "x" && before.is("%"):
		return '`', closers[i : i+1]
	case word == "q" || word == "qq" || word == "qw":
		return '"', closers[i : i+1]
	}
	return 0, ""
}
