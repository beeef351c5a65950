package text

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/ccfleet/ccfleet/internal/lists"
)

// LookAlikes describes the characters of a text that cannot be seen, or that pass for ASCII ones.
type LookAlikes struct {
	Names []string // each character once, such as "an invisible U+200B"
	// Plain is the text without them. A dash before a long option gives two: with "-", and with "--".
	Plain []string
	// Sure is unset if one of them may be meant, as a dash in the name of a folder may.
	Sure bool
}

const (
	hyphens = "\u2010\u2011\u2212"
	dashes  = "\u2012\u2013\u2014\u2015"
	// joiners are part of the spelling in some scripts, and of emoji.
	joiners = "\u200c\u200d\ufe0e\ufe0f"

	blankBraille = '\u2800'
)

// twins are the letters and signs that look like an ASCII one, and are not its full-width form.
var twins = pairs("аa еe оo рp сc уy хx іi јj ѕs АA ВB ЕE КK МM НH ОO РP СC ТT ХX οo ΑA ΒB ΕE ΟO " +
	"‘' ’' “\" ”\" „\" ∗* ⁎* ˜~ ∼~ ∕/ ⁄/ ∶: ․.")

func pairs(list string) map[rune]rune {
	table := map[rune]rune{}
	for pair := range strings.FieldsSeq(list) {
		table[[]rune(pair)[0]] = []rune(pair)[1]
	}
	return table
}

// FindLookAlikes examines a path or a host, or else a shell command, whose quoted parts are prose.
// It returns nil if there are none: text in another script, with its own punctuation, has none.
func FindLookAlikes(s string, command bool) *LookAlikes {
	const longest = 10_000 // the work can be quadratic
	if len(s) > longest || !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return nil
	}
	found, runes := &LookAlikes{Sure: true}, []rune(s)
	var short, long strings.Builder
	var quote rune
	options := 0
	for i, r := range runes {
		switch {
		case r == quote:
			quote = 0
		case command && quote == 0 && (r == '"' || r == '\''):
			quote = r
		}
		plain, sure := passesFor(runes[:i], r, runes[i+1:], command)
		if plain == string(r) || quote != 0 && plain != "" {
			short.WriteRune(r)
			long.WriteRune(r)
			continue
		}
		name := fmt.Sprintf("%U in place of %q", r, plain)
		if plain == "" {
			name = fmt.Sprintf("an invisible %U", r)
		}
		if !slices.Contains(found.Names, name) {
			found.Names = append(found.Names, name)
		}
		short.WriteString(plain)
		long.WriteString(plain)
		// A word processor makes a dash of one hyphen, and of two.
		if sure && strings.ContainsRune(dashes, r) && lists.Last(runes[:i]) == ' ' && len(word(runes[i+1:])) > 1 {
			long.WriteString("-")
			options++
		}
		found.Sure = found.Sure && sure && options < 2
	}
	if found.Names == nil {
		return nil
	}
	found.Plain = slices.Compact([]string{short.String(), long.String()})
	return found
}

// passesFor returns the plain text that a character looks like, or the character itself if it seems intended.
// sure is set if that is certain.
func passesFor(before []rune, r rune, after []rune, command bool) (plain string, sure bool) {
	previous, next := lists.Last(before), lists.First(after)
	twin, hasTwin := twins[r]
	switch {
	case r < utf8.RuneSelf, strings.ContainsRune(joiners, r) && previous >= utf8.RuneSelf:
	case unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
		return "", true
	case 'ﬀ' <= r && r <= 'ﬄ', '𝐀' <= r && r <= '𝚣': // the ligatures of text from a PDF, and the alphabet in bold and other styles
		return norm.NFKC.String(string(r)), true
	case unicode.IsLetter(r) && hasTwin:
		if inLatinWord(before, after) {
			return string(twin), true
		}
	case foreign(previous) || foreign(next):
	case unicode.IsSpace(r), r == blankBraille:
		return " ", true
	case r == '…':
		return "...", command && previous == '/'
	case strings.ContainsRune(hyphens, r):
		return "-", true
	case strings.ContainsRune(dashes, r):
		if previous != ' ' || next != ' ' {
			return "-", command && next != ' ' && (previous == ' ' || previous == '-' || strings.ContainsRune(dashes, previous))
		}
	case twin == '\'' || twin == '"':
		if !unicode.IsLetter(previous) || !unicode.IsLetter(next) {
			return string(twin), command
		}
	case hasTwin:
		return string(twin), true
	case '！' <= r && r <= '～': // the full-width forms
		return norm.NFKC.String(string(r)), !slices.ContainsFunc(before, foreign) && !slices.ContainsFunc(after, foreign)
	}
	return string(r), false
}

// foreign reports whether a letter is of a script that has its own punctuation.
func foreign(r rune) bool { return unicode.IsLetter(r) && !unicode.Is(unicode.Latin, r) }

// inLatinWord reports whether the letters round a character are ASCII, but for twins.
func inLatinWord(before, after []rune) bool {
	start := len(before)
	for start > 0 && unicode.IsLetter(before[start-1]) {
		start--
	}
	letters := slices.Concat(before[start:], word(after))
	return slices.ContainsFunc(letters, func(r rune) bool { return r < utf8.RuneSelf }) &&
		!slices.ContainsFunc(letters, func(r rune) bool { return foreign(r) && twins[r] == 0 })
}

// word returns the letters that a text starts with.
func word(runes []rune) []rune {
	if end := slices.IndexFunc(runes, func(r rune) bool { return !unicode.IsLetter(r) }); end >= 0 {
		return runes[:end]
	}
	return runes
}
