package render

import (
	"encoding/csv"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/compiler"
)

// A spreadsheet that expects semicolons starts a cell after each of them, whatever the quotes say.
var formulaStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|;)([\s\pZ"]*[=+\-@＝＋－＠])`) })

// AuditCSV prints one row for each profile.
func AuditCSV(w io.Writer, a compiler.Audit) error {
	header := []string{"profile", "inherits", "description", "targets", "source"}
	for i, column := range a.Columns() {
		if i < len(controlNames) {
			column = strings.ReplaceAll(strings.ToLower(column), " ", "_")
		}
		header = append(header, column, column+"_detail", column+"_source")
	}
	rows := [][]string{append(header, "exceptions")}
	ancestors, exceptions := map[string][]string{}, map[string][]string{}
	noteAncestors(ancestors, nil, a.Inheritance)
	for _, e := range a.Exceptions {
		for _, name := range e.Profiles {
			exceptions[name] = append(exceptions[name], e.Name+" until "+e.Expires)
		}
	}
	for _, p := range a.Profiles {
		row := []string{p.Name, strings.Join(ancestors[p.Name], " > "), p.Description, strings.Join(p.Targets, " "), p.Location()}
		for _, cell := range p.Cells() {
			row = append(row, cell.Value, cell.Detail, cell.Location())
		}
		rows = append(rows, append(row, strings.Join(exceptions[p.Name], ", ")))
	}
	return writeCSV(w, rows)
}

// writeCSV keeps every cell from being taken for a formula.
func writeCSV(w io.Writer, rows [][]string) error {
	for _, row := range rows {
		for i, cell := range row {
			row[i] = formulaStart().ReplaceAllString(Printable(cell), "$1'$2")
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func noteAncestors(ancestors map[string][]string, above []string, branches []compiler.Branch) {
	for _, b := range branches {
		ancestors[b.Name] = above
		noteAncestors(ancestors, append(slices.Clip(above), b.Name), b.Children)
	}
}
