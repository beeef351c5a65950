package render

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
)

// controlNames are the columns of an audit that has no calls.
var controlNames = result.Audit{}.Columns()

// AuditMarkdown prints the audit as a page with tables.
func AuditMarkdown(w io.Writer, a result.Audit) error {
	var out strings.Builder
	out.WriteString("# Policy report")
	if a.Organization != "" {
		out.WriteString(": " + prose(a.Organization))
	}
	fmt.Fprintf(&out, "\n\n%s\n", a.Scope())
	writeErrors(&out, "The policy has %s, and does not build.", a.Diagnostics)

	for i, call := range a.Calls {
		fmt.Fprintf(&out, "\n## Who can %s\n\n", code(call))
		writeHeader(&out, "Profile", "At most", "Why", "Source")
		for _, p := range a.Profiles {
			writeRow(&out, code(p.Name), cellMarkdown(p.Can[i]), prose(p.Can[i].Detail), code(p.Can[i].Location()))
		}
	}

	if len(a.Bans) > 0 {
		out.WriteString("\n## Bans\n\n")
		writeHeader(&out, "Ban", "Stops", "Profiles", "Where it cannot hold", "Reason", "Source")
	}
	for _, b := range a.Bans {
		writeRow(&out, code(b.Name), code(text.Some(b.Entries)), prose(text.Some(b.Profiles)),
			prose(strings.Join(b.Gaps, " ")), prose(b.Reason), code(b.Location()))
	}

	if a.Assigned() {
		out.WriteString("\n## Who gets which profile\n\n")
		writeHeader(&out, "Profile", "Assigned to", "Hosts", "People")
		for _, p := range a.Profiles {
			writeRow(&out, code(p.Name), prose(cmp.Or(p.Who, "nobody")), number(p.Hosts), number(p.People))
		}
		if a.Unassigned > 0 {
			fmt.Fprintf(&out, "\n**Unassigned: %s.**\n", text.Count(a.Unassigned, "host"))
		}
	}

	out.WriteString("\n## Controls\n\nA control in bold does not restrict the agent.\n\n")
	writeCells(&out, a, controlNames, func(p result.AuditedProfile) []result.Cell { return p.Cells()[:len(controlNames)] })

	out.WriteString("\n## Services\n\n")
	writeCells(&out, a, result.Services{}.Columns(), func(p result.AuditedProfile) []result.Cell { return p.Services.Cells() })

	out.WriteString("\n## Where data goes\n\n")
	writeDestinations(&out, a.Profiles)

	if opening := lists.Filter(a.Profiles, opensSideDoors); opening != nil {
		out.WriteString("\n## Opened side doors\n\n")
		for _, p := range opening {
			fmt.Fprintf(&out, "- %s %s\n", code(p.Name), prose(p.Services.SideDoors.Detail))
		}
	}

	out.WriteString("\n## Exceptions\n\n")
	if len(a.Exceptions) == 0 {
		out.WriteString("None.\n")
	} else {
		writeHeader(&out, "Expires", "Exception", "Profiles", "Effect", "Owner", "Reason", "Source")
	}
	for _, e := range a.Exceptions {
		writeRow(&out, prose(e.Expires+", "+e.Status()), code(e.Name), prose(text.Some(e.Profiles)),
			code(e.Effect), prose(e.Owner), prose(e.Reason), code(e.Location()))
	}

	out.WriteString("\n## Inheritance\n\n")
	writeBranches(&out, "", a.Inheritance)
	_, err := io.WriteString(w, out.String())
	return err
}

// writeCells writes a table with a row for each profile, in which each cell shows its source.
func writeCells(out *strings.Builder, a result.Audit, columns []string, cells func(result.AuditedProfile) []result.Cell) {
	writeHeader(out, append([]string{"Profile"}, columns...)...)
	for _, p := range a.Profiles {
		row := lists.Map(cells(p), func(cell result.Cell) string { return cellMarkdown(cell) + "<br>" + code(cell.Location()) })
		writeRow(out, append([]string{code(p.Name)}, row...)...)
	}
}

// writeDestinations gives each destination one row, with the profiles that have it.
func writeDestinations(out *strings.Builder, profiles []result.AuditedProfile) {
	var all []result.Destination
	names := map[result.Destination][]string{}
	for _, p := range profiles {
		for _, d := range p.Destinations {
			if d.Place = (result.Place{}); names[d] == nil {
				all = append(all, d)
			}
			names[d] = append(names[d], p.Name)
		}
	}
	writeHeader(out, "Address", "By", "Profiles")
	for _, d := range all {
		writeRow(out, code(d.Address), prose(d.By), prose(strings.Join(names[d], ", ")))
	}
}

// number spells a count that may be unknown.
func number(count *int) string {
	if count == nil {
		return ""
	}
	return strconv.Itoa(*count)
}

func opensSideDoors(p result.AuditedProfile) bool { return p.Services.SideDoors.Level != result.Closed }

func cellMarkdown(c result.Cell) string {
	if c.Level == result.Open {
		return "**" + prose(c.Value) + "**"
	}
	return prose(c.Value)
}

func writeHeader(out *strings.Builder, names ...string) {
	writeRow(out, names...)
	out.WriteString(strings.Repeat("|---", len(names)) + "|\n")
}

func writeRow(out *strings.Builder, cells ...string) {
	fmt.Fprintf(out, "| %s |\n", strings.Join(cells, " | "))
}

func writeBranches(out *strings.Builder, margin string, branches []result.Branch) {
	for _, b := range branches {
		fmt.Fprintf(out, "%s- %s\n", margin, strings.TrimSpace(code(b.Name)+" "+b.Role()))
		writeBranches(out, margin+"  ", b.Children)
	}
}
