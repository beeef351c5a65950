package guard

import (
	_ "embed"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/tsv"
)

var (
	//go:embed words.tsv
	wordsTable string
	//go:embed valued.tsv
	valuedTable   string
	valuedOptions = &table{text: &valuedTable}
)

// wordLists holds each list as one text, since a call looks at few of them.
var wordLists = sync.OnceValue(func() map[string]string {
	lists := make(map[string]string, strings.Count(wordsTable, "\n"))
	for _, cell := range tsv.Rows(wordsTable, 2) {
		lists[cell[0]] = strings.TrimPrefix(lists[cell[0]]+" "+cell[1], " ")
	}
	return lists
})

func wordList(list string) string {
	found := wordLists()[list]
	if found == "" {
		panic("no word list " + list)
	}
	return found
}

// words returns a list of words.tsv.
func words(list string) []string { return strings.Split(wordList(list), " ") }

func listed(list, word string) bool {
	text := wordList(list)
	if !strings.Contains(text, word) {
		return false
	}
	for known := range strings.SplitSeq(text, " ") {
		if known == word {
			return true
		}
	}
	return false
}
