package secret

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/lists"
)

// lookahead bounds what is read to judge a value, so that the time stays linear in the text.
const lookahead = 512

// found is a span that may be a credential.
type found struct {
	Span
	certainty
}

// scanner reads a text once, word by word.
type scanner struct {
	text  string
	found []found
	// These describe the command being read.
	previous, program string
	flags             []string // its secretFlags
	// block is the place of the names between the braces that follow "env" or "headers", and depth counts those braces.
	block  place
	depth  int
	urlEnd int
	// serviceURL is set if the text is the address of a server or a hook.
	serviceURL bool
	// printed is what the name of a helper, whose command is being read, hints about its output.
	printed hint
}

func scan(text string) []found {
	s := scanner{text: text}
	s.read(0)
	return s.found
}

func (s *scanner) read(at int) {
	for text := s.text; at < len(text); {
		if end := at + run(text[at:], isWordByte); end > at {
			s.word(at, end)
			s.previous, at = text[at:end], max(end, s.done())
			continue
		}
		switch text[at] {
		case '\\':
			if at+1 < len(text) && (text[at+1] == 'n' || text[at+1] == '\n') {
				at++
			}
		case '|', ';', '&', '\n':
			if at >= s.urlEnd {
				s.program, s.flags = "", nil
			}
			if text[at] == '\n' {
				s.printed = noHint
			}
		case '{':
			s.open()
		case '}':
			if s.depth--; s.depth <= 0 {
				s.block = inText
			}
		}
		at++
	}
}

func (s *scanner) open() {
	switch {
	case s.block != inText:
		s.depth++
	case s.previous == "env":
		s.block, s.depth = inVariable, 1
	case s.previous == "headers":
		s.block, s.depth = inHeader, 1
	}
}

// done returns the end of the last credential.
func (s *scanner) done() int { return lists.Last(s.found).End }

func (s *scanner) add(start, end int, c certainty) {
	if start = max(start, s.done()); c != no && start < end {
		s.found = append(s.found, found{Span{start, end}, c})
	}
}

// word looks for the credential that text[start:end] is or introduces.
func (s *scanner) word(start, end int) {
	word, rest := s.text[start:end], s.text[end:]
	switch {
	case tokenPrefix(word) != "":
		s.add(start, end, certain)
	case strings.HasPrefix(rest, "://"):
		s.url(end + len("://"))
	case word == "-----BEGIN" && strings.Contains(rest[:min(len(rest), 40)], "PRIVATE KEY"):
		body, _, _ := strings.Cut(rest, "-----END")
		body, _, _ = strings.Cut(body, `"`)
		s.add(end, end+len(body), certain)
	case start < s.urlEnd && !strings.HasPrefix(rest, "="):
		s.inURL(start, end)
	case word[0] == '-':
		s.flag(start, end)
	case strings.HasPrefix(rest, " ") && (strings.EqualFold(word, "bearer") || word == "Basic"):
		value := rest[1 : 1+run(rest[1:], isValueByte)]
		s.add(end+1, end+1+len(value), when(len(value) >= random || hasDigit(value), judge(telling, inText, value)))
	case word == "echo" || word == "printf":
		s.output(end)
	default:
		s.printed = max(s.printed, hintOfHelper(word))
		if flags := secretFlags[word]; flags != nil && s.flags == nil {
			s.program, s.flags = word, flags
		}
		s.assignment(start, end)
	}
}

// output reads the one word that echo or printf prints, as in apiKeyHelper = "echo KEY".
func (s *scanner) output(end int) {
	at := s.skip(end, " \t")
	if at == end {
		return
	}
	from, to := s.valueAt(at, lookahead)
	if first := s.text[from:to]; first == "-n" || strings.HasPrefix(first, "%s") {
		from, to = s.valueAt(s.skip(min(len(s.text), to+len(s.quoteAt(at))), " \t"), lookahead)
	}
	switch word := s.text[from:to]; {
	case word == "" || strings.ContainsAny(word, " {:"):
	case s.printed == telling || s.printed == password:
		s.add(from, to, judge(s.printed, inText, word))
	case !strings.ContainsAny(word, "=/$."):
		s.add(from, to, when(looksRandom(word), possible))
	}
}

// flag reads `--token v`, `--token=v`, `"--token", "v"`, `-u name:v` and `-pv`.
func (s *scanner) flag(start, end int) {
	name := s.text[start:end]
	at := s.skip(end, `\"'`)
	if at = s.skip(at, "=, \t"); at == s.skip(end, `\"'`) {
		at = end
	}
	if len(name) > 2 && name[1] != '-' && (slices.Contains(s.flags, name[:2]) || s.program == "curl" && name[1] == 'u') {
		name, at = name[:2], start+2
	} else if at == len(s.text) || s.text[at] == '-' ||
		name == "-p" && at > end && strings.HasPrefix(s.program, "m") && s.program[1] != 'o' {
		return // mysql takes a password only when it is attached
	}
	switch isUser := s.program == "curl" && (name == "-U" || name[1:] == "-proxy-user" || name[len(name)-1] == 'u' && name[1] != '-'); {
	case isUser, name == "-u", name == "--user":
		from, to := s.valueAt(at, lookahead)
		if user, value, paired := strings.Cut(s.text[from:to], ":"); paired && run(user, isWordByte) > 0 || paired && isUser {
			isSecret := s.program == "curl" || !isPlain(value) && !strings.Contains(value, "/")
			s.add(to-len(value), to, when(isSecret, judge(password, inText, value)))
			s.add(from, from+len(user), when(value == "" && s.program == "curl" && looksRandom(user), certain))
		}
	case name == "-H", name == "--header":
		from, to := s.valueAt(at, lookahead)
		if s.headers(from, to, "\n"); s.done() == to {
			_, s.found[len(s.found)-1].End = s.valueAt(at, len(s.text))
		}
	case slices.Contains(s.flags, name):
		s.value(password, inText, at)
		if s.program == "sshpass" {
			s.flags = nil // the rest is ssh's
		}
	case len(name) > 2 && !strings.HasPrefix(name, "--no-"):
		s.value(hintOf(name), inText, at)
	}
}

// assignment reads `NAME=v`, `NAME = "v"`, `"NAME": "v"`, `NAME: v` and `set NAME v`.
func (s *scanner) assignment(start, end int) {
	name, sign := s.text[start:end], s.skip(s.skip(end, `\"'`), " \t")
	if sign == len(s.text) {
		return
	}
	if c := s.text[sign]; c != '=' && c != ':' {
		if s.previous == "set" && sign > end && c != '-' {
			s.value(hintOf(name), inText, sign)
		}
		return
	}
	at, h, where := s.skip(sign+1, " \t"), hintOf(name), inText
	if start < s.urlEnd {
		where = inQuery
	} else if s.block != inText && (at > sign+1 || sign > end) && s.quoteAt(at) != "" {
		where = s.block
	}
	switch {
	case h <= describes && where == inText, at == len(s.text), s.text[at] == '=', s.text[at] == '{', s.text[at] == '[':
	case s.quoteAt(at) != "" && at == end+1 && start > 0 && s.text[start-1] == s.text[at]: // the quote closes, as in "password="
	case s.quoteAt(at) != "":
		s.value(h, where, at)
	case s.text[sign] == '=' && sign == end:
		if at == sign+1 {
			s.value(h, where, at)
		}
	case h >= telling && start > 0 && sign == end && (s.text[start-1] == '"' || s.text[start-1] == '\'') &&
		strings.ContainsAny(name, "-CA"):
		// A header, as in 'Cookie: a=b; c=d'.
		s.named(h, inHeader, at, at+quotedLength(s.text[at:min(len(s.text), at+8*lookahead)], s.text[start-1:start]))
	default:
		// Words after a colon may be prose, as in "the token: anything", or the rest of a rule.
		if from, to := s.valueAt(at, lookahead); !isPlain(s.text[from:to]) || hasDigit(s.text[from:to]) {
			s.value(h, where, at)
		}
	}
}

// value judges the word or the quoted string that starts there.
func (s *scanner) value(h hint, where place, at int) {
	if h == describes || h == noHint && where == inText {
		return
	}
	from, to := s.valueAt(at, lookahead)
	if s.named(h, where, from, to); s.done() == to && to-at >= lookahead {
		_, s.found[len(s.found)-1].End = s.valueAt(at, len(s.text))
	}
}

// named judges text[from:to] as the whole value of a name.
func (s *scanner) named(h hint, where place, from, to int) {
	if h == headerList {
		s.headers(from, to, ",\n")
		return
	}
	value := withoutScheme(s.text[from:to])
	if len(value) < to-from && where == inHeader {
		h = max(h, telling)
	}
	s.add(to-len(value), to, judge(h, where, value))
}

// headers judges `Name: v` or `Name=v`, of which there may be several.
func (s *scanner) headers(from, to int, separators string) {
	for from < to {
		length := run(s.text[from:to], func(b byte) bool { return strings.IndexByte(separators, b) < 0 })
		header, _, _ := strings.Cut(s.text[from:from+length], `\n`)
		end := from + len(header)
		if sign := strings.IndexAny(header, ":="); sign > 0 {
			h, at := min(hintOf(header[:sign]), password), min(end, s.skip(from+sign+1, " \t"))
			s.named(h, inHeader, at, end)
		}
		if from = end + 1; len(header) < length {
			from++
		}
	}
}

// valueAt returns the bounds of the word, or of the content of the quoted string, that starts there.
func (s *scanner) valueAt(at, most int) (from, to int) {
	if quote := s.quoteAt(at); quote != "" {
		from = at + len(quote)
		return from, from + quotedLength(s.text[from:min(len(s.text), from+most)], quote)
	}
	word := s.text[at:min(len(s.text), at+most)]
	word = word[:run(word, isValueByte)]
	if strings.Count(word, ")") > strings.Count(word, "(") {
		word = word[:strings.LastIndexByte(word, ')')] // it closes a rule or a subshell
	}
	return at, at + len(strings.TrimSuffix(strings.TrimSuffix(word, ":*"), ","))
}

// quoteAt returns the quote that stands there, with the backslashes that escape it, or "".
func (s *scanner) quoteAt(at int) string {
	if end := s.skip(at, `\`); end < len(s.text) && (s.text[end] == '"' || s.text[end] == '\'') {
		return s.text[at : end+1]
	}
	return ""
}

func (s *scanner) skip(at int, set string) int {
	return at + run(s.text[at:], func(b byte) bool { return strings.IndexByte(set, b) >= 0 })
}

// quotedLength measures a string's content up to its closing quote or the line's end.
func quotedLength(text, closer string) int {
	for i := 0; i < len(text); i++ {
		if text[i] == '\n' || strings.HasPrefix(text[i:], closer) {
			return i
		}
		if text[i] == '\\' && (i+1 == len(text) || text[i+1] != '"' || closer == `"` || closer == `'`) {
			i++
		}
	}
	return len(text)
}

func isValueByte(b byte) bool { return b > ' ' && strings.IndexByte(`"'\&;|`, b) < 0 }
