// Package text reads saved files as plain text, and finds the words for messages.
package text

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agext/levenshtein"
)

var withoutSeparators = strings.NewReplacer("_", "", "-", "")

// Nearest returns the candidate that name most likely misspells, or "" if none is close.
func Nearest(name string, candidates []string) string {
	const longest = 200 // the distance takes quadratic time
	name = withoutSeparators.Replace(strings.ToLower(name))
	best, limit := "", min(2+len(name)/8, 1+len(name)/2, 5)
	for _, candidate := range candidates {
		plain := withoutSeparators.Replace(strings.ToLower(candidate))
		if len(name) > longest || len(plain) > len(name)+limit || len(name) > len(plain)+limit {
			continue
		}
		distance := levenshtein.Distance(name, plain, nil)
		if distance < limit || distance == limit && (best == "" || candidate < best) {
			best, limit = candidate, distance
		}
	}
	return best
}

// Suggest returns a sentence that offers the nearest candidate, or else lists a few of them.
func Suggest(name string, candidates []string) string {
	const mostListed = 16
	switch nearest := Nearest(name, candidates); {
	case nearest != "":
		return fmt.Sprintf("Did you mean %q?", nearest)
	case len(candidates) == 0:
		return "None is defined."
	case len(candidates) > mostListed:
		return "Nothing with a similar name exists."
	}
	return "Write one of: " + strings.Join(candidates, ", ") + "."
}

// Series joins words as a sentence does: "a, b and c".
func Series(words []string, conjunction string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
	}
	return strings.Join(words, "")
}

// Some lists the first few words, and counts the rest.
func Some(words []string) string {
	const most = 6
	if len(words) <= most {
		return strings.Join(words, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(words[:most-1], ", "), len(words)-most+1)
}

// MostHints bounds the calls of Suggest for one list of names. Each searches them all, so thousands would take minutes.
const MostHints = 20

// Count spells a number with its noun, as in "1 file" and "2 files".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// OneSlip reports whether two names differ by no more than case, separators and one typo:
// a letter added, lost, changed, or swapped with the next. That is stronger evidence than Nearest gives.
func OneSlip(a, b string) bool {
	a, b = withoutSeparators.Replace(strings.ToLower(a)), withoutSeparators.Replace(strings.ToLower(b))
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return len(a)+len(b) <= 1
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] && a[2:] == b[2:]
	return swapped || a[1:] == b[1:] || a[1:] == b || a == b[1:]
}

// Clip returns the text, or its first characters and a note that it is cut.
func Clip(text string, most int) string {
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	return string([]rune(text)[:most]) + "… (cut short)"
}
