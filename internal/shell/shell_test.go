package shell

import (
	"errors"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

func TestParseRefusesWhatWouldOverflow(t *testing.T) {
	for _, unit := range []string{"(", "$(", "{ ", `"$(`, "${a:-", "$((", "if ", "a|", "a&&", "f() ", "<(", "time "} {
		if _, err := Parse(strings.Repeat(unit, (MaxBytes-1)/len(unit)) + "a"); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%q repeated: %v", unit, err)
		}
	}
	for _, text := range []string{
		"((" + strings.Repeat("1+", 100_000) + "1))", "[[ " + strings.Repeat("! ", 100_000) + "a ]]", strings.Repeat("a", MaxBytes+1),
	} {
		if _, err := Parse(text); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%.20q: %v", text, err)
		}
	}
}

func TestShortTextCannotNestTooDeeply(t *testing.T) {
	for open, end := range map[string]string{"( ": ")", "$(": ")", `"$(`: `)"`, "a|": "", "${a-": "}", "<(": ")"} {
		n := shortText / len(open+end)
		if file, err := Parse(strings.Repeat(open, n) + "a" + strings.Repeat(end, n)); err != nil || tooDeep(file) {
			t.Errorf("%q, %d deep: %v", open, n, err)
		}
	}
}

func TestParseTakesBracketsInData(t *testing.T) {
	brackets := strings.Repeat("({", 50_000)
	for _, text := range []string{"echo '" + brackets + "'", "cat <<EOF\n" + brackets + "\nEOF", strings.Repeat("a && ", 500) + "b"} {
		if _, err := Parse(text); err != nil {
			t.Errorf("%.20q: %v", text, err)
		}
	}
}

func firstStatement(t *testing.T, text string) *syntax.Stmt {
	t.Helper()
	file, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return file.Stmts[0]
}

func TestWords(t *testing.T) {
	for written, want := range map[string]string{
		`\rm`: "rm", `"a b"'c'\ d`: "a bc d", `"\a\$\""`: `\a$"`, `'\n'`: `\n`, `~/*.{a,b}`: "~/*.{a,b}",
		`a$X"$(b)"`: "a<$X><$(b)>", `$'a'`: "<$'a'>",
	} {
		word := firstStatement(t, written).Cmd.(*syntax.CallExpr).Args[0]
		got := Unquote(word, func(part syntax.WordPart, _ bool) string { return "<" + Source(written, part) + ">" })
		if got != want {
			t.Errorf("%s: %q, want %q", written, got, want)
		}
	}
}

func TestDocument(t *testing.T) {
	for delimiter, want := range map[string]string{"E": `x $b \"`, "'E'": `$a \$b \"`, `\E`: `$a \$b \"`} {
		redirect := firstStatement(t, "cat <<"+delimiter+"\n"+`$a \$b \"`+"\nE").Redirs[0]
		if got := Document(redirect, func(syntax.WordPart, bool) string { return "x" }); got != want+"\n" {
			t.Errorf("<<%s: %q, want %q", delimiter, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`a "b $c" | d <(e) && f`, "cat <<E\n$(a)\nE", "f() { ((1+2)); }", "`a \\`b\\``"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Parse(text)
		if err != nil {
			return
		}
		for node := range syntax.Preorder(file) {
			if word, ok := node.(*syntax.Word); ok && len(word.Parts) > 0 {
				if plain := Unquote(word, func(syntax.WordPart, bool) string { return "" }); len(plain) > len(text) ||
					len(Source(text, word)) > len(text) {
					t.Errorf("a word of %q grew to %q", text, plain)
				}
			}
		}
	})
}
