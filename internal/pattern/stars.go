package pattern

import "strings"

// Stars is a pattern whose only wildcard is a star, which matches any text. It holds the literal pieces between the stars.
type Stars []string

// SplitStars parses a pattern, which has no escapes.
func SplitStars(pattern string) Stars { return strings.Split(pattern, "*") }

// MatchStars parses a pattern and matches it once.
func MatchStars(pattern, text string) bool { return SplitStars(pattern).Matches(text) }

// Matches reports whether the pattern matches the whole text. Taking each piece at its first occurrence needs no backtracking.
func (s Stars) Matches(text string) bool {
	last := len(s) - 1
	if last == 0 {
		return text == s[0]
	}
	text, found := strings.CutPrefix(text, s[0])
	for i := 1; found && i < last; i++ {
		_, text, found = strings.Cut(text, s[i])
	}
	return found && strings.HasSuffix(text, s[last])
}

// Fill returns the pattern with a text in the place of each star.
func (s Stars) Fill(filler string) string { return strings.Join(s, filler) }
