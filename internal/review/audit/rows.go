package audit

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/text"
)

func (r *Row) cells() []*Cell {
	cells := []*Cell{
		&r.Bypass, &r.AutoMode, &r.Sandbox, &r.Egress, &r.Secrets, &r.Guard, &r.Locks, &r.Seal,
		&r.Servers, &r.Plugins, &r.Provider, &r.Telemetry, &r.SideDoors,
	}
	for i := range r.Can {
		cells = append(cells, &r.Can[i])
	}
	return cells
}

// rowOf audits a profile on each of its systems. Where they differ, a cell has the weakest, and its detail names the others.
func rowOf(p *resolve.Profile, calls []permission.Call) Row {
	forms := p.Forms()
	rows, cells := make([]Row, len(forms)), make([][]*Cell, len(forms))
	for i, form := range forms {
		s := subjectOf(form)
		rows[i] = Row{
			p.Name, p, s.bypass(), s.autoMode(), s.sandbox(), s.egress(), s.secrets(), s.guard(), s.locks(), s.seal(),
			s.servers(), s.plugins(), s.provider(), s.telemetry(), s.sideDoors(), s.can(calls),
		}
		cells[i] = rows[i].cells()
	}
	for column, cell := range cells[0] {
		var bySystem []Cell
		for i := range forms {
			bySystem = append(bySystem, *cells[i][column])
		}
		*cell = weakest(forms, bySystem)
	}
	return rows[0]
}

func weakest(forms []*resolve.Profile, cells []Cell) Cell {
	rank := func(c Cell) int {
		return 100*slices.Index([]Level{Closed, Partial, Open}, c.Level) + worry(permission.Verdict(c.Value))
	}
	worst := slices.MaxFunc(cells, func(a, b Cell) int { return rank(a) - rank(b) })
	var alike, others, details []string
	for i, cell := range cells {
		name := forms[i].System.Name()
		switch {
		case cell.Value != worst.Value || cell.Level != worst.Level:
			others = append(others, "On "+name+": "+cell.Value+".")
			continue
		case cell.Detail != worst.Detail:
			details = append(details, "On "+name+": "+cell.Detail)
		}
		alike = append(alike, name)
	}
	if len(others) > 0 && !strings.HasSuffix(worst.Value, " on "+alike[0]) {
		worst.Value += " on " + text.Series(alike, "and")
	}
	worst.Detail = strings.Join(slices.Concat([]string{worst.Detail}, others, details), " ")
	return worst
}

// foldVariants gives one row, under the plain name, to a profile whose variants all agree.
func foldVariants(rows []Row) (folded []Row) {
	byProfile := map[string][]Row{}
	for _, row := range rows {
		byProfile[row.Profile.Source.Name] = append(byProfile[row.Profile.Source.Name], row)
	}
	for _, row := range rows {
		plain := row.Profile.Source.Name
		variants := byProfile[plain]
		agree := len(variants) > 1 && len(variants) == len(row.Profile.Fleet.Profile(plain).Variants()) &&
			!slices.ContainsFunc(variants, func(other Row) bool {
				return !slices.EqualFunc(row.cells(), other.cells(), func(a, b *Cell) bool { return *a == *b }) ||
					!slices.EqualFunc(row.Profile.Exceptions, other.Profile.Exceptions,
						func(a, b resolve.Exception) bool { return a.Pos == b.Pos })
			})
		if !agree {
			folded = append(folded, row)
		} else if row.Name == variants[0].Name {
			row.Name = plain
			folded = append(folded, row)
		}
	}
	return folded
}
