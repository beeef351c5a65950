// Package inventory reads lists of hosts as MDMs, spreadsheets and scripts save them.
package inventory

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
)

// Host is one machine, with all of its rows added up.
type Host struct {
	Name          string
	Users, Groups []string
	System        catalog.System // empty if no row says
	// Line is that of its first row, or of the one in doubt.
	Line int
	// Doubt says why its users, groups or system cannot be trusted, or is empty.
	Doubt string
	// Rows are the cells of each of its rows.
	Rows [][]string
}

// Inventory is a file of hosts.
type Inventory struct {
	*Table
	// Hosts are in the order of their first rows.
	Hosts []Host
	// Nameless are the rows that name no host.
	Nameless []Fault

	byKey map[string]int
}

// Key is the same for two spellings of one host's name. Case, a final dot and the encoding of an accent do not count.
func Key(name string) string { return strings.ToLower(norm.NFC.String(strings.TrimSuffix(name, "."))) }

// FirstLabel returns the Key of a name without its domain.
func FirstLabel(name string) string {
	label, _, _ := strings.Cut(name, ".")
	return Key(label)
}

// Read reads a saved file. A bad row puts its own host in doubt; the fault is for what leaves the whole file in doubt.
func Read(saved []byte, titles map[Role]string) (*Inventory, *Fault) {
	table, fault := OpenTable(saved, titles)
	if fault != nil {
		return nil, fault
	}
	rows := min(bytes.Count(table.body, []byte("\n"))+1, len(table.body)/32) // growing the list would take five times its memory
	inv := &Inventory{Table: table, Hosts: make([]Host, 0, rows), byKey: make(map[string]int, rows)}
	var encoding *Fault
	fault = table.Each(func(row Row) {
		if encoding == nil && !inv.add(row) {
			encoding = &Fault{row.Line, "this line is not UTF-8; save the table as CSV in UTF-8"}
		}
	})
	if fault = cmp.Or(encoding, fault); fault != nil {
		return nil, fault
	}
	table.body = nil
	return inv, nil
}

// Find returns the position in Hosts of the host with that name, or -1. inv may be nil.
func (inv *Inventory) Find(name string) int {
	if inv != nil {
		if i, found := inv.byKey[Key(name)]; found {
			return i
		}
	}
	return -1
}

// Has reports whether there is a column for the role. inv may be nil.
func (inv *Inventory) Has(role Role) bool { return inv != nil && inv.Columns[role] != nil }

// Gives reports whether any host has a user, or any a group. inv may be nil.
func (inv *Inventory) Gives(role Role) bool {
	return inv != nil && slices.ContainsFunc(inv.Hosts, func(h Host) bool {
		return role == User && h.Users != nil || role == Groups && h.Groups != nil
	})
}

// Cell returns a row's text in a column, which a short row lacks.
func Cell(cells []string, column int) string {
	if column < 0 || column >= len(cells) {
		return ""
	}
	return cells[column]
}

// add takes in a row, and reports whether the cells that it uses are UTF-8.
func (inv *Inventory) add(row Row) (valid bool) {
	valid = true
	cells := func(role Role) (texts []string) {
		for _, column := range inv.Columns[role] {
			if cell := Cell(row.Cells, column); cell != "" {
				texts, valid = append(texts, cell), valid && utf8.ValidString(cell)
			}
		}
		return texts
	}
	name := trim(strings.Join(cells(Name), ""))
	if name == "" || strings.ContainsFunc(name, unicode.IsControl) {
		inv.Nameless = append(inv.Nameless, Fault{row.Line, cmp.Or(row.Doubt, "its cell for the host is empty, or is not one line")})
		return valid
	}
	i := inv.Find(name)
	if i < 0 {
		i, inv.byKey[Key(name)] = len(inv.Hosts), len(inv.Hosts)
		inv.Hosts = append(inv.Hosts, Host{Name: name, Line: row.Line})
	}
	host := &inv.Hosts[i]
	host.Rows = append(host.Rows, row.Cells)
	host.Users, host.Groups = appendItems(host.Users, cells(User)), appendItems(host.Groups, cells(Groups))
	for _, cell := range cells(System) {
		system := systemNamed(cell)
		if host.System = cmp.Or(host.System, system); host.System != system {
			row.Doubt = cmp.Or(row.Doubt, fmt.Sprintf("its rows name two systems, %s and %s", host.System, system))
		}
	}
	if slices.ContainsFunc(host.Groups, typeName.MatchString) {
		row.Doubt = cmp.Or(row.Doubt, "PowerShell wrote the name of a type in place of its groups; use -join on them first")
	}
	if row.Doubt != "" && host.Doubt == "" {
		host.Doubt, host.Line = row.Doubt, row.Line
	}
	return valid
}

var typeName = regexp.MustCompile(`^(System|Microsoft)\.\S*(\]|Collection)$`)

func appendItems(items, cells []string) []string {
	for _, cell := range cells {
		for item := range strings.FieldsFuncSeq(cell, func(r rune) bool { return r == ';' || r == ',' || r == '\n' }) {
			if item = strings.TrimPrefix(trim(item), "CN="); item != "" { // a directory's name for a group starts so
				items = append(items, item)
			}
		}
	}
	return items
}
