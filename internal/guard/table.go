package guard

import (
	"embed"
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/tsv"
)

//go:embed *.tsv families
var tableFiles embed.FS

// tableTexts keeps each file's text, since reading one copies it.
var tableTexts parallel.Memo[string, string]

func tableText(file string) string {
	return tableTexts.Get(file, func() string {
		data, err := tableFiles.ReadFile(file)
		if err != nil {
			panic(err)
		}
		return string(data)
	})
}

// table is an embedded table whose first column lists names. The hook starts afresh for every call,
// so a row is taken apart only when one of its names is asked for.
type table struct {
	file string
	once sync.Once
	// byInitial has an entry for each name, under its first letter.
	byInitial [32][]tableEntry
}

type tableEntry struct {
	name string
	row  *string // less its first column
}

func (t *table) read() {
	for _, cell := range tsv.Rows(tableText(t.file), 2) {
		for name := range strings.SplitSeq(cell[0], " ") {
			t.byInitial[name[0]%32] = append(t.byInitial[name[0]%32], tableEntry{name, &cell[1]})
		}
	}
}

// find returns the rows that list a name, less their first column. A listed name that ends in * stands for any ending.
func (t *table) find(name string) (rows []string) {
	if name == "" {
		return nil
	}
	t.once.Do(t.read)
	var last *string
	for _, entry := range t.byInitial[name[0]%32] {
		start, anyEnding := strings.CutSuffix(entry.name, "*")
		if entry.row != last && (entry.name == name || anyEnding && strings.HasPrefix(name, start)) {
			rows, last = append(rows, *entry.row), entry.row
		}
	}
	return rows
}

var wordLists = sync.OnceValue(func() map[string][]string {
	rows := tsv.Rows(tableText("words.tsv"), 2)
	lists := make(map[string][]string, len(rows))
	for _, cell := range rows {
		lists[cell[0]] = append(lists[cell[0]], strings.Split(cell[1], " ")...)
	}
	return lists
})

// words returns a list of words.tsv. The slice is shared.
func words(list string) []string {
	found := wordLists()[list]
	if found == nil {
		panic("no word list " + list)
	}
	return found
}

func listed(list, word string) bool { return slices.Contains(words(list), word) }
