// Package tsv reads the tab-separated tables that are embedded in the program. Cells are never quoted.
package tsv

import "strings"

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
