package pattern

import (
	"strings"
	"testing"
)

func TestOverlap(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{"**/*.pem", "certs/A.PEM", true},
		{"**/*.pem", "**/*.md", false},
		{"a*", "*b", true},
		{"a/*", "a/b/c", false},
		{"a/**/z", "**/m/*", true},
		{"a?c", "ac", false},
		{"[ab]x", "bx", true},
		{"[ab]x", "by", false},
		{`a\*`, "ab", false},
		{strings.Repeat("*a", 100) + "b", strings.Repeat("a", 200), false},
	} {
		if Overlap(c.a, c.b) != c.want || Overlap(c.b, c.a) != c.want {
			t.Errorf("Overlap(%.20q, %.20q) is not %v", c.a, c.b, c.want)
		}
	}
}
