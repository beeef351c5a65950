package powershell

import (
	"errors"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/shell"
)

// invoked returns the names of the commands in a script, outermost first.
func invoked(script Script) (names []string) {
	for _, pipeline := range script {
		for _, c := range pipeline.Commands {
			for i, word := range c.Words {
				if i == 0 && c.Invokes {
					names = append(names, word[0].Text)
				}
				for _, part := range word {
					names = append(names, invoked(part.Body)...)
				}
			}
		}
	}
	return names
}

var scripts = map[string]string{
	"a x; b | c && d\ne":                   "a b c d e",
	"a `\r\n x |\r\n b":                    "a b",
	"a 'b; c' \"d; $(e) `$(f)\" # g":       "a e",
	"a ‘b; c’ <# d #>":                     "a",
	"$x = a; [int]$y += b; $p, $q = c":     "a b c",
	"'a'; $b; & 'c'; . d":                  "c d",
	"a @'\n$(b) '\n'@ @\"\n$(c) \"\n\"@":   "a c",
	"if (a) { b } else { c } d":            "if a b else c d",
	"foreach ($x in a) { b }":              "foreach a b",
	"switch (a) { label { b } 'x' { c } }": "switch a b c",
	"@{ key = a; other = 'b' }":            "a",
	"a 2>&1 >out; b(c)":                    "a b c",
}

func TestParseTellsCommandsFromData(t *testing.T) {
	for text, want := range scripts {
		script, err := Parse(text)
		if got := strings.Join(invoked(script), " "); err != nil || got != want {
			t.Errorf("%q: got %q (%v), want %q", text, got, err, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]error{
		"a 'b": errUnbalanced, `a "b`: errUnbalanced, "a (b": errUnbalanced,
		"a }": errUnbalanced, "<# a": errUnbalanced, "@'\na": errUnbalanced,
		strings.Repeat("{", maxDepth): shell.ErrTooLarge, strings.Repeat("a", shell.MaxBytes+1): shell.ErrTooLarge,
	} {
		if _, err := Parse(text); !errors.Is(err, want) {
			t.Errorf("%.20q: got %v, want %v", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range scripts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// invoked panics on a word with no part.
		if script, err := Parse(text); err != nil && len(invoked(script)) > 0 || len(invoked(script)) > len(text) {
			t.Errorf("got %+v and %v", script, err)
		}
	})
}
