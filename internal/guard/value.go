package guard

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/lists"
)

// Words, variables and the contents of pipes are all strings. These marks stand in them for
// what is not plain text. They are Unicode noncharacters, which every parser takes for letters,
// so they survive when one shell hands text to another.
const (
	unknown    = "\ufdd0" // any text
	downloaded = "\ufdd1" // any text that came from the network
	inlineFile = "\ufdd2" // starts the name of a file whose contents follow, as <(...) makes
	walked     = "\ufdd3" // in a path: found by a search through every directory level
	scratch    = "\ufdd4" // the parent of a directory that mktemp has just made
	separator  = "\ufdd5" // between the items of a list
)

// withoutMarks keeps a command from forging a mark.
func withoutMarks(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= '\ufdd0' && r <= '\ufdd5' {
			return '\ufdd0'
		}
		return r
	}, text)
}

// derived stands for text that is computed from other text.
func derived(from ...string) string {
	if slices.ContainsFunc(from, func(text string) bool { return strings.Contains(text, downloaded) }) {
		return downloaded
	}
	return unknown
}

func isUnknown(text string) bool {
	return strings.Contains(text, unknown) || strings.Contains(text, downloaded)
}

// items splits a list, or a stream into its lines, leaving out empty ones.
func items(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\ufdd5' })
}

// fields splits text as a shell splits an unquoted variable.
func fields(text string) []string { return strings.Fields(strings.ReplaceAll(text, separator, " ")) }

func lines(items []string) string { return strings.Join(items, "\n") + "\n" }

// first returns the first word, or "".
func first(words []string) string { return lists.First(words) }

// after returns the words past the first n.
func after(n int, words []string) []string { return words[min(n, len(words)):] }

// orElse returns the words, or if there are none, the fallback.
func orElse(words []string, fallback ...string) []string {
	if len(words) == 0 {
		return fallback
	}
	return words
}
