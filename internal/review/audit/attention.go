package audit

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/assign"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tsv"
)

//go:embed concerns.tsv
var concernsTable string

// cause is one place that gives rise to a concern.
type cause struct {
	name  string // of the exception, the ban or the check
	says  string // for the advice: a finding's summary, or a silenced check
	place result.Place
	rows  []string
	// For a control's state, systems are those that it holds on, or empty if it holds on allSystems, which are the profile's.
	systems, allSystems string
}

// causes returns all that needs attention, under the names of concerns.tsv.
func causes(a result.Audit, rows []row, findings diag.List, plan *assign.Plan) map[string][]cause {
	all := map[string][]cause{}
	add := func(kind string, c cause) { all[kind] = append(all[kind], c) }
	for _, r := range rows {
		for _, s := range r.Summary {
			if s.Concern != "" {
				add(s.Concern, cause{place: s.Place, rows: []string{r.Name}, systems: s.Systems, allSystems: systemsOf(r.profile)})
			}
		}
		for _, ignore := range r.profile.Ignores() {
			add("ignored", cause{says: ignore.Check, place: ignore.Place(), rows: []string{r.Name}})
		}
	}
	for _, e := range a.Exceptions {
		if e.Expired() {
			add("expired", cause{name: e.Name, place: e.Place, rows: e.Profiles})
		} else if e.DaysLeft != nil && *e.DaysLeft <= resolve.ExpiryNoticeDays {
			add("expiring", cause{name: e.Name, place: e.Place, rows: e.Profiles})
		}
	}
	for _, b := range lists.Filter(a.Bans, func(b result.Ban) bool { return b.Gaps != nil }) {
		add("ban", cause{name: b.Name, place: b.Place, rows: b.Profiles})
	}
	for i := 0; a.Unassigned > 0 && i < len(plan.Placed); i++ {
		if plan.Placed[i].Profile == "" {
			add("unassigned", cause{place: plan.Row(plan.Inventory.Hosts[i].Line).Place()})
		}
	}
	rowsOf := rowsByProfile(rows)
	for _, d := range findings {
		listedAbove := d.Check == "exception-expiring" || d.Check == "host-unassigned" && a.Unassigned > 0
		if d.Severity == diag.Warning && !listedAbove {
			reached := lists.FlatMap(d.Profiles, func(name string) []string { return rowsOf[name] })
			add("warning", cause{name: d.Check, says: d.Summary, place: result.Place{File: d.File, Line: d.Line}, rows: reached})
		}
	}
	return all
}

// rowsByProfile returns the rows that stand for each profile and each variant.
func rowsByProfile(rows []row) map[string][]string {
	found := map[string][]string{}
	for _, r := range rows {
		found[r.profile.Source.Name] = append(found[r.profile.Source.Name], r.Name)
		for _, variant := range r.profile.Fleet.Profile(r.Name).Variants() {
			found[variant.Name] = []string{r.Name}
		}
	}
	return found
}

// attention gives each concern once, worst first, with all that it applies to. One that holds only on some systems names them.
func attention(a result.Audit, rows []row, findings diag.List, plan *assign.Plan) []result.Concern {
	all, found, rowsOf := []result.Concern{}, causes(a, rows, findings, plan), rowsByProfile(rows)
	for _, words := range tsv.BelowHeader(concernsTable) {
		// A profile that is for Windows alone joins those that have the concern only there.
		ofKind := found[words[0]]
		named := lists.Count(ofKind, func(c cause) string { return c.systems })
		for i, c := range ofKind {
			if c.systems == "" && named[c.allSystems] > 0 {
				ofKind[i].systems = c.allSystems
			}
		}
		for _, alike := range lists.Group(ofKind, func(c cause) [2]string { return [2]string{c.name, c.systems} }) {
			says := lists.Unique(lists.Map(alike, func(c cause) string { return c.says }))
			concern := result.Concern{
				Kind: words[0], Priority: words[1], Title: strings.Replace(words[2], "{}", alike[0].name, 1),
				Advice:   strings.Replace(words[3], "{}", text.Some(says), 1),
				Profiles: append([]string{}, lists.Unique(lists.FlatMap(alike, func(c cause) []string { return c.rows }))...),
				Sources:  lists.UniqueBy(lists.Map(alike, func(c cause) result.Place { return c.place }), result.Place.Location),
			}
			if alike[0].systems != "" {
				concern.Title += " on " + alike[0].systems
			}
			if concern.Kind == "unassigned" {
				concern.Hosts = &a.Unassigned
			} else if plan.Usable() && plan.Inventory != nil && len(concern.Profiles) > 0 {
				concern.Hosts = new(hostsOn(concern.Profiles, alike[0].systems, plan, rowsOf))
			}
			all = append(all, concern)
		}
	}
	return all
}

// hostsOn counts the hosts that have one of those rows, on one of those systems if any is named. An unknown system may be any.
func hostsOn(rows []string, systems string, plan *assign.Plan, rowsOf map[string][]string) (count int) {
	wanted := lists.Count(rows, func(row string) string { return row })
	for i, placed := range plan.Placed {
		if slices.ContainsFunc(rowsOf[placed.Profile], func(row string) bool { return wanted[row] > 0 }) &&
			(systems == "" || strings.Contains(systems, plan.Inventory.Hosts[i].System.Name())) {
			count++
		}
	}
	return count
}
