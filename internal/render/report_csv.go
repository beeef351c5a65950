package render

import (
	"encoding/csv"
	"io"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
)

// AuditCSV prints one row for each profile.
func AuditCSV(w io.Writer, a result.Audit) error {
	header := slices.Concat([]string{"profile", "inherits", "description", "targets", "source"},
		cellHeadings(lists.Map(controlNames, snakeCase)), cellHeadings(a.Calls), []string{"exceptions"},
		cellHeadings(lists.Map(result.Services{}.Columns(), snakeCase)))
	if a.Assigned() {
		header = append(header, "groups", "assigned_to", "hosts", "people")
	}
	ancestors, exceptions, bans := map[string][]string{}, map[string][]string{}, map[string][]string{}
	if len(a.Bans) > 0 {
		header = append(header, "bans")
	}
	for _, b := range a.Bans {
		for _, name := range b.Profiles {
			bans[name] = append(bans[name], strings.TrimSpace(b.Name+". "+strings.Join(b.Gaps, " ")))
		}
	}
	noteAncestors(ancestors, nil, a.Inheritance)
	for _, e := range a.Exceptions {
		for _, name := range e.Profiles {
			exceptions[name] = append(exceptions[name], e.Name+" until "+e.Expires)
		}
	}
	return writeCSV(w, header, lists.Map(a.Profiles, func(p result.AuditedProfile) []string {
		plain, _, _ := strings.Cut(p.Name, ".")
		row := slices.Concat(
			[]string{p.Name, strings.Join(ancestors[plain], " > "), p.Description, strings.Join(p.Targets, " "), p.Location()},
			cellFields(p.Cells()), []string{strings.Join(exceptions[p.Name], ", ")}, cellFields(p.Services.Cells()))
		if a.Assigned() {
			row = append(row, strings.Join(p.Groups, ", "), p.Who, number(p.Hosts), number(p.People))
		}
		if len(a.Bans) > 0 {
			row = append(row, strings.Join(bans[p.Name], " "))
		}
		return row
	}))
}

func snakeCase(name string) string { return strings.ReplaceAll(strings.ToLower(name), " ", "_") }

func cellHeadings(columns []string) []string {
	return lists.FlatMap(columns, func(column string) []string { return []string{column, column + "_detail", column + "_source"} })
}

func cellFields(cells []result.Cell) []string {
	return lists.FlatMap(cells, func(cell result.Cell) []string { return []string{cell.Value, cell.Detail, cell.Location()} })
}

// writeCSV keeps every cell from being taken for a formula.
func writeCSV(w io.Writer, header []string, rows [][]string) error {
	rows = slices.Insert(rows, 0, header)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = text.Escaped(Printable(cell))
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func noteAncestors(ancestors map[string][]string, above []string, branches []result.Branch) {
	for _, b := range branches {
		ancestors[b.Name] = above
		noteAncestors(ancestors, append(slices.Clip(above), b.Name), b.Children)
	}
}
