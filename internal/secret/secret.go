// Package secret finds credentials in text, to report them and to keep them out of what is printed.
// It reads any text, parsed or not, since a file with a syntax error is quoted too.
package secret

import (
	"slices"
	"strings"
	"unicode"
)

// Span is where a credential lies in a text, in bytes.
type Span struct{ Start, End int }

const (
	shortest = 6  // of a value whose name says that it is secret
	random   = 16 // of a run of letters and digits that no one would choose as a word
)

var (
	// Nothing but a token starts with these; ordinary names may start with the vague ones.
	tokenPrefixes = strings.Fields("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- sk-ant- sk-proj- " +
		"sk-or- sk_live_ sk_test_ rk_live_ xoxb- xoxp- xoxa- xoxs- xapp- dop_v1_ lin_api_ ya29.")
	vaguePrefixes = strings.Fields("sk- AKIA ASIA AIza ABSK ATATT npm_ pypi- hf_ hvs. gsk_ ntn_ SG. eyJ")

	secretEndings = strings.Fields("token secret password passwd passphrase apikey api_key " +
		"api-key access_key accesskey secret_key private_key authorization _pat _pass _pwd")
	secretWords = strings.Fields("token secret password credential _key -key _auth")
	// A value with one of these refers to a secret, or stands in for one.
	standInStarts = strings.Fields("$ % < ~ ./ ../ @ local. your replace op:// vault: arn: http://  https:// true false")
	standInParts  = strings.Fields("${ $( {{ * ... `")
)

// Find returns the credentials in a text, in order: tokens of known forms, the passwords of
// URLs, private keys, and values that are assigned to a name such as API_KEY.
func Find(text string) []Span {
	var found []Span
	for start := 0; start < len(text); {
		end := start + run(text[start:], isWordByte)
		if end == start {
			start++
			continue
		}
		if span, ok := after(text, start, end); ok {
			found, end = append(found, span), span.End
		}
		start = end
	}
	return found
}

// after returns the credential that the word text[start:end] is or introduces.
func after(text string, start, end int) (Span, bool) {
	word, rest := text[start:end], text[end:]
	switch {
	case isToken(word):
		return Span{start, end}, true
	case strings.HasPrefix(rest, "://"):
		return urlPassword(text, end+len("://"))
	case word == "-----BEGIN" && strings.Contains(rest[:min(len(rest), 40)], "PRIVATE KEY"):
		body, _, _ := strings.Cut(rest, "-----END")
		body, _, _ = strings.Cut(body, `"`)
		return Span{end, end + len(body)}, true
	case word == "hooks.slack.com" && strings.HasPrefix(rest, "/services/"):
		value := rest[len("/services/"):run(rest, isValueByte)]
		return Span{end + len("/services/"), end + len("/services/") + len(value)}, len(value) > 2*random && isLiteral(value)
	case strings.HasPrefix(rest, " ") && (strings.EqualFold(word, "bearer") || word == "Basic"):
		value := rest[1 : 1+run(rest[1:], isValueByte)]
		return Span{end + 1, end + 1 + len(value)}, isLiteral(value) && (len(value) >= random || hasDigit(value))
	}
	return assigned(text, word, end)
}

// assigned reads the value in `"NAME": "v"`, `NAME = "v"`, `NAME=v`, `--name v` and `"--name", "v"`.
func assigned(text, name string, at int) (Span, bool) {
	skip := func(set string) bool {
		n := run(text[at:], func(b byte) bool { return strings.IndexByte(set, b) >= 0 })
		at += n
		return n > 0
	}
	isFlag := strings.HasPrefix(name, "--")
	if len(name) < len("token") || at == len(text) || strings.IndexByte("\\\"' \t:=", text[at]) < 0 {
		return Span{}, false
	}
	skip(`\"'`)
	spaced := skip(" \t")
	if !skip(":=") && (!isFlag || !spaced && !skip(",")) {
		return Span{}, false
	}
	spaced = skip(" \t\r\n") || spaced
	end := at
	if skip(`\`); at < len(text) && (text[at] == '"' || text[at] == '\'') {
		closer := text[end : at+1]
		at++
		end = at + quotedLength(text[at:], closer)
	} else if end = at + run(text[at:], isValueByte); spaced && !hasDigit(text[at:end]) {
		return Span{}, false // prose, as in "the token: anything"
	}
	return Span{at, end}, IsValueOf(name, text[at:end])
}

// quotedLength measures a string's content up to its closing quote or the line's end.
func quotedLength(text, closer string) int {
	for i := 0; i < len(text); i++ {
		if text[i] == '\n' || strings.HasPrefix(text[i:], closer) {
			return i
		}
		if text[i] == '\\' {
			i++
		}
	}
	return len(text)
}

func urlPassword(text string, start int) (Span, bool) {
	authority := text[start : start+run(text[start:], func(b byte) bool { return b > ' ' && b != '/' && b != '"' })]
	colon, at := strings.IndexByte(authority, ':'), strings.LastIndexByte(authority, '@')
	if colon < 0 || at <= colon+1 {
		return Span{}, false
	}
	password := authority[colon+1 : at]
	return Span{start + colon + 1, start + at}, !strings.ContainsAny(password[:1], "$<{*")
}

// IsValueOf reports whether a variable, header or option of that name holds a credential in that value.
func IsValueOf(name, value string) bool {
	if len(value) < shortest {
		return false
	}
	name = strings.ToLower(name)
	if slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(name, ending) }) {
		scheme, credential, found := strings.Cut(value, " ")
		if found && strings.HasSuffix(name, "authorization") && len(scheme) <= len("bearer") {
			value = credential
		}
		return isLiteral(value)
	}
	soundsSecret := slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(name, word) }) &&
		!strings.HasSuffix(name, "_id") && !strings.Contains(name, "public")
	return soundsSecret && isLiteral(value) && hasDigit(value) && hasRandomRun(value)
}

func isLiteral(value string) bool {
	lower := strings.ToLower(value)
	isPath := strings.HasPrefix(value, "/") && !hasRandomRun(value) || len(value) > 2 && value[1:3] == `:\`
	return len(value) >= shortest && !isPath && !hasPrefix(lower, standInStarts) &&
		!slices.ContainsFunc(standInParts, func(part string) bool { return strings.Contains(value, part) })
}

func isToken(word string) bool {
	// A vague prefix needs a longer word, and one that looks random.
	return len(word) >= random &&
		(hasPrefix(word, tokenPrefixes) || len(word) >= 20 && hasPrefix(word, vaguePrefixes) && hasRandomRun(word))
}

func hasPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

func hasRandomRun(text string) bool {
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if len(part) >= random {
			return true
		}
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

func isWordByte(b byte) bool {
	return 'a' <= b|0x20 && b|0x20 <= 'z' || '0' <= b && b <= '9' || b == '_' || b == '-' || b == '.'
}

func isValueByte(b byte) bool { return b > ' ' && strings.IndexByte(`"'\&;,)`, b) < 0 }

// Mask hides every credential in a text. Lines and columns stay where they are.
func Mask(text string) string {
	var masked strings.Builder
	done := 0
	for _, span := range Find(text) {
		masked.WriteString(text[done:span.Start])
		masked.WriteString(Hide(text[span.Start:span.End]))
		done = span.End
	}
	if done == 0 {
		return text
	}
	return masked.String() + text[done:]
}

// Hide replaces a credential's characters by stars. A long one keeps its first four, to tell its kind.
func Hide(credential string) string {
	shown := 0
	if len(credential) >= 20 {
		shown = 4
	}
	return strings.Map(func(r rune) rune {
		if shown--; shown >= 0 || r == '\n' {
			return r
		}
		return '*'
	}, credential)
}
