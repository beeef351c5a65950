package guard

import (
	_ "embed"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/tsv"
)

// table is an embedded table whose first column lists names. The hook starts afresh for every call,
// so a row is taken apart only when one of its names is asked for.
type table struct {
	text *string
	once sync.Once
	rows []tableRow
}

type tableRow struct {
	initials uint32 // a bit for the first letter of each name
	names    string
	rest     string
}

func initial(name string) uint32 { return 1 << (name[0] % 32) }

func (t *table) read() {
	for _, cell := range tsv.Rows(*t.text, 2) {
		row := tableRow{names: cell[0], rest: cell[1]}
		for name := range strings.SplitSeq(row.names, " ") {
			row.initials |= initial(name)
		}
		t.rows = append(t.rows, row)
	}
}

// find returns the rows that list a name, less their first column. A listed name that ends in * stands for any ending.
func (t *table) find(name string) (rows []string) {
	if name == "" {
		return nil
	}
	t.once.Do(t.read)
	for _, row := range t.rows {
		if row.initials&initial(name) == 0 {
			continue
		}
		for known := range strings.SplitSeq(row.names, " ") {
			if start, anyEnding := strings.CutSuffix(known, "*"); known == name || anyEnding && strings.HasPrefix(name, start) {
				rows = append(rows, row.rest)
				break
			}
		}
	}
	return rows
}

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
