package lists_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ccfleet/ccfleet/internal/lists"
)

func TestOrderIsKeptAndTheInputIsNotChanged(t *testing.T) {
	words := []string{"b", "A", "B", "a", "b"}
	isLower := func(word string) bool { return word == strings.ToLower(word) }
	withoutB := func(word string) string { return strings.Trim(word, "b") }
	for name, c := range map[string]struct{ got, want any }{
		"Map":               {lists.Map(words, strings.ToLower), []string{"b", "a", "b", "a", "b"}},
		"Map of nothing":    {lists.Map([]string{}, strings.ToLower), []string(nil)},
		"FlatMap":           {lists.FlatMap([]string{"a b", "", "c"}, strings.Fields), []string{"a", "b", "c"}},
		"Find":              {lists.Find(words[1:], isLower), "a"},
		"Find nothing":      {lists.Find(words[1:3], isLower), ""},
		"First":             {lists.First(words[1:]), "A"},
		"Last":              {lists.Last(words[:4]), "a"},
		"Last of nothing":   {lists.Last(words[:0]), ""},
		"SortedSet":         {lists.SortedSet(words), []string{"A", "B", "a", "b"}},
		"Filter":            {lists.Filter(words, isLower), []string{"b", "a", "b"}},
		"Filter to nothing": {lists.Filter(words[1:3], isLower), []string(nil)},
		"Collect":           {lists.Collect(words, withoutB), []string{"A", "B", "a"}},
		"FirstResult":       {lists.FirstResult(words, withoutB), "A"},
		"Group":             {lists.Group(words, strings.ToLower), [][]string{{"b", "B", "b"}, {"A", "a"}}},
		"UniqueBy":          {lists.UniqueBy(words, strings.ToLower), []string{"b", "A"}},
		"Unique":            {lists.Unique(words), []string{"b", "A", "B", "a"}},
		"Count":             {lists.Count(words, strings.ToLower), map[string]int{"a": 2, "b": 3}},
		"the input":         {words, []string{"b", "A", "B", "a", "b"}},
	} {
		if diff := cmp.Diff(c.want, c.got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
