package guard

import (
	"embed"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/tsv"
)

//go:embed *.tsv families
var tableFiles embed.FS

func tableText(file string) string { return tsv.Text(tableFiles, file) }

// table is an embedded table whose first column lists names. The hook starts afresh for every call,
// so a row is taken apart only when one of its names is asked for.
type table struct {
	file string
	text string // of the file, once it is read
	once sync.Once
	// byInitial has an entry for each name, under its first letter.
	byInitial [32][]tableEntry
}

type tableEntry struct {
	name string
	row  *string // less its first column
}

func (t *table) read() {
	t.text = tableText(t.file)
	for _, cell := range tsv.Rows(t.text, 2) {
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

// mentions reports whether the text stands anywhere in the table.
func (t *table) mentions(text string) bool {
	t.once.Do(t.read)
	return strings.Contains(t.text, text)
}

var wordLists = sync.OnceValue(func() tsv.Words { return tsv.ReadWords(tableText("words.tsv")) })

// words returns a list of words.tsv. The slice is shared.
func words(list string) []string { return wordLists().Of(list) }

// listed reports whether a word is in a list of words.tsv.
func listed(list, word string) bool { return wordLists().Has(list, word) }
