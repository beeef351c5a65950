// Package tsv reads the tab-separated tables and the lists of words that are embedded in the program. Cells are never quoted.
package tsv

import (
	"embed"
	"slices"
	"strings"
)

// Text returns an embedded file. It panics if there is none of that name.
func Text(files embed.FS, name string) string {
	data, err := files.ReadFile(name)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// Rows returns a table's rows, each split by Cells. Blank lines and lines that start with "#" are skipped.
func Rows(table string, columns int) [][]string {
	rows := make([][]string, 0, strings.Count(table, "\n"))
	for line := range strings.Lines(table) {
		if line = strings.TrimRight(line, "\r\n"); line != "" && line[0] != '#' {
			rows = append(rows, Cells(line, columns))
		}
	}
	return rows
}

// BelowHeader is Rows for a table whose first line names its columns.
func BelowHeader(table string) [][]string {
	header, body, _ := strings.Cut(table, "\n")
	return Rows(body, strings.Count(header, "\t")+1)
}

// Cells splits a row into exactly that many cells. Missing ones are empty, and the last holds whatever is left.
func Cells(row string, columns int) []string {
	cells := make([]string, columns)
	for i := range columns - 1 {
		cells[i], row, _ = strings.Cut(row, "\t")
	}
	cells[columns-1] = row
	return cells
}

// Words holds lists of words by name. Callers share the lists, and must not change them.
type Words map[string][]string

// ReadWords reads rows that each have a list's name and then some of its words, with blanks between. In both, "+" stands for a space.
func ReadWords(table string) Words {
	rows := Rows(table, 1)
	all := make(Words, len(rows))
	for _, row := range rows {
		fields := strings.Fields(row[0])
		for i, field := range fields {
			fields[i] = strings.ReplaceAll(field, "+", " ")
		}
		all[fields[0]] = append(all[fields[0]], fields[1:]...)
	}
	return all
}

// Defines reports whether some row has that name, even with no words after it.
func (w Words) Defines(name string) bool {
	_, found := w[name]
	return found
}

// Of returns a list that the code relies on. It panics if there is none, so that a misspelt name cannot go unnoticed.
func (w Words) Of(name string) []string {
	list := w[name]
	if list == nil {
		panic("no list of words " + name)
	}
	return list
}

// Has reports whether a word is in such a list.
func (w Words) Has(name, word string) bool { return slices.Contains(w.Of(name), word) }
