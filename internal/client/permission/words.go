package permission

import (
	"embed"
	"strings"
)

//go:embed words
var wordFiles embed.FS

// table maps the first word of each line of a file in words/ to the other words.
type table map[string][]string

// readTable skips comments, and joins lines that repeat a key. In a key "+" stands for a space.
func readTable(name string) table {
	data, err := wordFiles.ReadFile("words/" + name + ".txt")
	if err != nil {
		panic(err)
	}
	rows := table{}
	for line := range strings.Lines(string(data)) {
		if fields := strings.Fields(line); len(fields) > 0 && fields[0] != "#" {
			key := spaced(fields[0])
			rows[key] = append(rows[key], fields[1:]...)
		}
	}
	return rows
}

func spaced(word string) string { return strings.ReplaceAll(word, "+", " ") }

func (t table) has(key string) bool {
	_, found := t[key]
	return found
}

var sets = readTable("sets")

// wordSet returns one of the sets in words/sets.txt.
func wordSet(name string) map[string]bool {
	set := map[string]bool{}
	for _, word := range sets[name] {
		set[spaced(word)] = true
	}
	return set
}
