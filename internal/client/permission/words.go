package permission

import (
	"embed"
	"slices"
	"strings"
)

//go:embed words
var wordFiles embed.FS

// table maps the first word of each line of a file in words/ to the other words.
type table map[string][]string

// readTable skips comments, and joins lines that repeat a key. In a word "+" stands for a space.
func readTable(name string) table {
	data, err := wordFiles.ReadFile("words/" + name + ".txt")
	if err != nil {
		panic(err)
	}
	rows := table{}
	for line := range strings.Lines(string(data)) {
		if fields := strings.Fields(line); len(fields) > 0 && fields[0] != "#" {
			for i, field := range fields {
				fields[i] = strings.ReplaceAll(field, "+", " ")
			}
			rows[fields[0]] = append(rows[fields[0]], fields[1:]...)
		}
	}
	return rows
}

func (t table) has(key string) bool {
	_, found := t[key]
	return found
}

var sets = readTable("sets")

// wordSet returns one of the sets in words/sets.txt.
func wordSet(name string) []string {
	set := sets[name]
	if set == nil {
		panic("no set of words " + name)
	}
	return set
}

func listed(set, word string) bool { return slices.Contains(wordSet(set), word) }
