package pattern

import "testing"

func TestMatchStars(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		want          bool
	}{
		{"", "", true}, {"a", "a", true}, {"a", "ab", false}, {"*", "", true}, {"a*", "a/b\nc", true}, {"*b", "ba", false},
		{"a*a", "a", false}, {"a*a", "aa", true}, {"a*b*c", "abbcbc", true}, {"a*b*c", "acb", false}, {"a**b", "ab", true},
		{"a.?[b]", "a.?[b]", true}, {"a.c", "abc", false},
	} {
		if got := MatchStars(c.pattern, c.text); got != c.want {
			t.Errorf("MatchStars(%q, %q) = %v", c.pattern, c.text, got)
		}
	}
}
