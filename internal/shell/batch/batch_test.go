package batch

import (
	"reflect"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	words := strings.Fields
	for text, want := range map[string][]Command{
		`r^d /s "a & b",c`:       {{Words: []string{"rd", "/s", "a & b", "c"}}},
		"a && b || c | d":        {{Words: words("a")}, {Words: words("b")}, {Words: words("c")}, {Piped: true, Words: words("d")}},
		"a <in >>out 2>&1 & (b)": {{Words: words("a"), Redirects: words("out &1")}, {Words: words("( b )")}},
		"a ^\r\n b \"open\r\nc":  {{Words: words("a b open")}, {Words: words("c")}},
		" & ":                    nil,
	} {
		if got := Parse(text); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("if exist \"a b\" (r^d /s a) else echo x 2>&1 | more ^\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, c := range Parse(text) {
			if len(c.Words)+len(c.Redirects) == 0 {
				t.Error("an empty command")
			}
		}
	})
}
