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
