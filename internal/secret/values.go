package secret

import (
	"slices"
	"strings"
)

// place is where a named value sits.
type place uint8

const (
	inText     place = iota // a command, or prose
	inQuery                 // of a URL
	inVariable              // of env
	inHeader
)

const (
	shortestPassword = 3
	shortest         = 6  // of another value whose name says that it is secret
	random           = 16 // of a run of letters and digits that no one would choose as a word
)

var tokenPrefixes, vaguePrefixes = vocabulary.Of("token-prefix"), vocabulary.Of("vague-prefix")

// judge says whether a value is a credential, given what its name hints and where it sits.
func judge(h hint, at place, value string) certainty {
	if h == describes && at != inHeader || len(value) < shortestPassword || h == noHint && at == inText || isStandIn(value, at) {
		return no
	}
	switch {
	case h == describes:
		return when(looksRandom(value), possible)
	case h == noHint && at == inHeader && looksRandom(value), h == password:
		return certain
	case h == telling:
		isCount := run(value, isDigit) == len(value) && len(value) < 8
		return when(len(value) >= shortest && !isCount, certain)
	case h == vague && len(value) >= random && !strings.Contains(value, " ") && (looksRandom(value) || hasDigit(value) && at != inText):
		return when(!isPlain(value), certain)
	case at == inText:
		return no
	case h == vague && at == inQuery:
		return when(len(value) >= shortest, possible)
	case h == vague || at == inHeader:
		return when(!isPlain(value), possible)
	}
	return when(looksRandom(value) && !strings.ContainsAny(value, " :\\") && value[0] != '/', possible)
}

// isStandIn reports whether a value refers to a credential, or holds the place of one.
func isStandIn(value string, at place) bool {
	encloses := func(opener, closer string) bool {
		_, rest, opened := strings.Cut(value, opener)
		return opened && strings.Contains(rest, closer)
	}
	switch first, last := value[0], value[len(value)-1]; {
	case first == '$' && isVariable(value[1:], at), strings.HasPrefix(value, "$("), strings.HasPrefix(value, "${"),
		first == '<' && last == '>', first == '%' && last == '%', first == '`' && (last == '`' || at == inText):
		return true
	case first == '/':
		return strings.Count(value, "/") > 1 && !looksRandom(value)
	case encloses("${", "}"), encloses("{{", "}}"), value[1:3] == `:\`, strings.HasSuffix(value, "..."), strings.Trim(value, "*xX :") == "":
		return true
	}
	startsWith := func(start string) bool {
		return len(value) >= len(start) && strings.EqualFold(value[:len(start)], start)
	}
	return slices.ContainsFunc(vocabulary.Of("stand-in-start"), startsWith) || isAnyCaseOf("stand-in", value)
}

// isVariable reports whether a text starts with the name of a variable, as people write those, and has no odd end.
func isVariable(text string, at place) bool {
	name := text[:run(text, func(b byte) bool { return isLetter(b) || isDigit(b) || b == '_' })]
	if name == "" || isDigit(name[0]) || len(name) < len(text) && !strings.Contains("/:$ ", text[len(name):len(name)+1]) {
		return false
	}
	return name == strings.ToUpper(name) || at != inVariable && !hasDigit(name)
}

// withoutScheme returns what follows "Bearer " or the like.
func withoutScheme(value string) string {
	n := run(value, func(b byte) bool { return isLetter(b) || b == '-' })
	for _, space := range []string{" ", "%20"} {
		if rest, spaced := strings.CutPrefix(value[n:], space); spaced && isAnyCaseOf("scheme", value[:n]) {
			return rest
		}
	}
	return value
}

// isAnyCaseOf reports whether a word, in any case, is in a list of words.txt.
func isAnyCaseOf(list, word string) bool {
	return slices.ContainsFunc(vocabulary.Of(list), func(listed string) bool { return strings.EqualFold(listed, word) })
}

// tokenPrefix returns the prefix by which a word is a token of a known form, or "".
func tokenPrefix(word string) string {
	if len(word) < random {
		return ""
	}
	starts := func(prefix string) bool { return word[0] == prefix[0] && strings.HasPrefix(word, prefix) }
	if i := slices.IndexFunc(tokenPrefixes, starts); i >= 0 {
		return tokenPrefixes[i]
	}
	isLong := func(r string) bool { return len(r) >= random }
	if i := slices.IndexFunc(vaguePrefixes, starts); i >= 0 && len(word) >= 20 && someRun(word, isLong) {
		return vaguePrefixes[i]
	}
	return ""
}

// looksRandom reports whether a value has a long run that is no word, or the form of a UUID.
func looksRandom(value string) bool {
	isUUID := len(value) == 36 && strings.Count(value, "-") == 4 && value[8] == '-' && value[23] == '-'
	return isUUID || someRun(value, func(r string) bool { return len(r) >= random && (hasDigit(r) || 3*humps(r) > len(r)) })
}

// isPlain reports whether a value is made of words, small numbers and everyday punctuation.
func isPlain(value string) bool {
	return !strings.ContainsAny(value, "!#$%^&?~|") && !someRun(value, func(r string) bool {
		isWord := !hasDigit(r) && len(r) < random && 4*humps(r) <= len(r)
		return len(r) > 4 && !isWord && (run(r, isDigit) < len(r) || len(r) > 8)
	})
}

// humps counts the changes of case, a leading capital aside.
func humps(word string) (n int) {
	for i := 2; i < len(word); i++ {
		if isUpper(word[i]) != isUpper(word[i-1]) {
			n++
		}
	}
	return n
}

// someRun reports whether some run of letters and digits passes a test.
func someRun(text string, passes func(string) bool) bool {
	for text != "" {
		n := run(text, func(b byte) bool { return isLetter(b) || isDigit(b) })
		if n > 0 && passes(text[:n]) {
			return true
		}
		text = text[max(n, 1):]
	}
	return false
}

// run counts the leading bytes that pass a test.
func run(text string, passes func(byte) bool) int {
	n := 0
	for n < len(text) && passes(text[n]) {
		n++
	}
	return n
}

func hasDigit(text string) bool {
	return run(text, func(b byte) bool { return !isDigit(b) }) < len(text)
}
func isDigit(b byte) bool    { return '0' <= b && b <= '9' }
func isUpper(b byte) bool    { return 'A' <= b && b <= 'Z' }
func isLetter(b byte) bool   { return isUpper(b &^ 0x20) }
func isWordByte(b byte) bool { return isLetter(b) || isDigit(b) || b == '_' || b == '-' || b == '.' }
