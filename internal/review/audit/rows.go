package audit

import (
	"reflect"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/text"
)

// row is one line of an audit, with the profile that it is about.
type row struct {
	result.AuditedProfile
	profile *resolve.Profile
	bans    []result.Ban
}

// rowOf audits a profile on each of its systems. Where they differ, a cell has the weakest, and its detail names the others.
func rowOf(p *resolve.Profile, calls []permission.Call) row {
	forms := lists.Map(p.Forms(), subjectOf)
	systems := lists.Map(p.TargetSystems(), func(system catalog.System) subject { return subjectOn(p.On(system), system) })
	cell := func(control func(subject) result.Cell) result.Cell { return weakest(systems, control) }
	audited := result.AuditedProfile{
		Name: p.Name, Description: p.Source.Description.Str(), Extends: p.Source.Extends.Str(), Place: p.Source.Place(),
		Targets: append([]string{}, p.Source.Targets.Strings()...), Summary: summary(systems),
		Controls: result.Controls{
			Bypass: cell(subject.bypass), AutoMode: cell(subject.autoMode), Sandbox: cell(subject.sandbox), Egress: cell(subject.egress),
			Secrets: cell(subject.secrets), Guard: cell(subject.guard), Locks: cell(subject.locks), Seal: cell(subject.seal),
		},
		Services: result.Services{
			Servers: cell(subject.servers), Plugins: cell(subject.plugins), Provider: cell(subject.provider),
			Telemetry: cell(subject.telemetry), SideDoors: cell(subject.sideDoors),
		},
	}
	audited.Destinations = destinations(forms)
	audited.Services.SendsTo = sendsTo(p, audited.Destinations)
	for _, call := range calls {
		audited.Can = append(audited.Can, weakest(systems, func(s subject) result.Cell { return s.can(call) }))
	}
	audited.Exceptions = append([]string{}, lists.Map(p.Exceptions, func(e resolve.Exception) string { return e.Name })...)
	return row{audited, p, bansOf(forms)}
}

// weakest returns a control's cell on the system where it holds least.
func weakest(systems []subject, control func(subject) result.Cell) result.Cell {
	cells := lists.Map(systems, control)
	rank := func(c result.Cell) int {
		return 100*slices.Index([]result.Level{result.Closed, result.Partial, result.Open}, c.Level) + risk(permission.Verdict(c.Value))
	}
	worst := slices.MaxFunc(cells, func(a, b result.Cell) int { return rank(a) - rank(b) })
	var alike, others, details []string
	for i, cell := range cells {
		name := systems[i].view.System().Name()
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
func foldVariants(rows []row) (folded []row) {
	byProfile := map[string][]row{}
	for _, r := range rows {
		byProfile[r.profile.Source.Name] = append(byProfile[r.profile.Source.Name], r)
	}
	for _, r := range rows {
		plain := r.profile.Source.Name
		variants := byProfile[plain]
		if len(variants) == 1 || len(variants) != len(r.profile.Fleet.Profile(plain).Variants()) ||
			slices.ContainsFunc(variants, r.differs) {
			folded = append(folded, r)
		} else if r.Name == variants[0].Name {
			r.Name = plain
			folded = append(folded, r)
		}
	}
	return folded
}

func (r row) differs(other row) bool {
	return r.Controls != other.Controls || r.Services != other.Services || !slices.Equal(r.Can, other.Can) ||
		!slices.Equal(r.Summary, other.Summary) || !reflect.DeepEqual(r.bans, other.bans) ||
		!slices.EqualFunc(r.profile.Exceptions, other.profile.Exceptions, func(a, b resolve.Exception) bool { return a.Pos == b.Pos })
}
