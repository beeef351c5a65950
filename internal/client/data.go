// Package client says what the client makes of its settings. The facts are the tables in data/, and no other
// package interprets them: Entry describes one key, and View answers for the documents that a client reads together.
package client

import (
	"embed"
	"strings"

	"github.com/ccfleet/ccfleet/internal/tsv"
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

func readTable(name string) [][]string { return tsv.BelowHeader(readData(name)) }

func split(cell, separator string) []string {
	if cell == "" {
		return nil
	}
	return strings.Split(cell, separator)
}
