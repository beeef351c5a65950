package permission

import (
	"embed"

	"github.com/ccfleet/ccfleet/internal/tsv"
)

//go:embed words
var wordFiles embed.FS

func readTable(name string) tsv.Words {
	return tsv.ReadWords(tsv.Text(wordFiles, "words/"+name+".txt"))
}

var sets = readTable("sets")

// listed reports whether a word is in a set of words/sets.txt.
func listed(set, word string) bool { return sets.Has(set, word) }
