package catalog

import (
	"testing"

	"github.com/ccfleet/ccfleet/internal/tree"
)

func TestOnlyArgumentsAreReplacedWhole(t *testing.T) {
	parent := decode(t, `{"server": {"args": ["a"], "my.args": ["a"], "tags": ["a"]}}`)
	child := decode(t, `{"server": {"args": ["b"], "my.args": ["b"], "tags": ["b"]}}`)
	want := decode(t, `{"server": {"args": ["b"], "my.args": ["a", "b"], "tags": ["a", "b"]}}`)
	if got := Root().Merge(parent, child); !tree.Equal(got, want) {
		t.Errorf("got %s, want %s", got.JSON(), want.JSON())
	}
}
