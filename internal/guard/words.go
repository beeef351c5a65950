package guard

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

//go:embed words.tsv
var wordsTable string

var wordLists = sync.OnceValue(func() map[string][]string {
	lists := map[string][]string{}
	for _, row := range rows(wordsTable, 2) {
		lists[row[0]] = append(lists[row[0]], strings.Fields(row[1])...)
	}
	return lists
})

// words returns a list of words.tsv.
func words(list string) []string {
	found := wordLists()[list]
	if found == nil {
		panic("no word list " + list)
	}
	return found
}

func listed(list, word string) bool { return slices.Contains(words(list), word) }
