package tsv

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestRowsHaveExactlyTheirColumns(t *testing.T) {
	const table = "# a remark\na\tb\tc\r\n\nshort\n\tno first\nw\tx\ty\tz"
	want := [][]string{{"a", "b", "c"}, {"short", "", ""}, {"", "no first", ""}, {"w", "x", "y\tz"}}
	if diff := cmp.Diff(want, Rows(table, 3)); diff != "" {
		t.Errorf("Rows (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(want, BelowHeader("one\ttwo\tthree\n"+table)); diff != "" {
		t.Errorf("BelowHeader (-want +got):\n%s", diff)
	}
}

func TestWordsJoinTheRowsOfOneName(t *testing.T) {
	words := ReadWords("# a remark\nrun\ta  b\r\n\nbare\nrun npm+run\ngit+log -n\n")
	if diff := cmp.Diff(Words{"run": {"a", "b", "npm run"}, "bare": nil, "git log": {"-n"}}, words); diff != "" {
		t.Errorf("ReadWords (-want +got):\n%s", diff)
	}
	if !words.Defines("bare") || words.Defines("a") || !words.Has("run", "b") || words.Has("run", "npm") {
		t.Error("a name or a word is found where it is not, or missed where it is")
	}
	defer func() {
		if recover() == nil {
			t.Error("a misspelt name went unnoticed")
		}
	}()
	words.Of("rnu")
}
