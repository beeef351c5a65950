// Package client says what the client makes of its settings. The facts are the tables in data/, and no other
// package interprets them: Entry describes one key, and View answers for the documents that a client reads together.
package client

import (
	"embed"
	"strings"
)

//go:embed data
var dataFiles embed.FS

func readData(name string) string {
	data, err := dataFiles.ReadFile("data/" + name)
	if err != nil {
		panic(err) // the file is embedded
	}
	return string(data)
}

// readTable returns the rows below a table's header. A row may leave out its last cells, which are then empty.
func readTable(name string) (rows [][]string) {
	header, body, _ := strings.Cut(readData(name), "\n")
	for line := range strings.Lines(body) {
		row := make([]string, strings.Count(header, "\t")+1)
		copy(row, strings.Split(strings.TrimRight(line, "\r\n"), "\t"))
		rows = append(rows, row)
	}
	return rows
}

func split(cell, separator string) []string {
	if cell == "" {
		return nil
	}
	return strings.Split(cell, separator)
}
