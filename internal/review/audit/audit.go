// Package audit describes a resolved policy, profile by control.
package audit

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/policy/assign"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

const day = 24 * time.Hour

// Of audits those profiles, and gives their verdicts on the calls. It passes over any that is abstract or does not resolve.
// The findings are those of their build.
func Of(
	fleet *resolve.Fleet, plan *assign.Plan, profiles []*resolve.Profile, findings diag.List, calls []permission.Call, today time.Time,
) result.Audit {
	written := lists.Filter(profiles, func(p *resolve.Profile) bool {
		return !p.Abstract() && !slices.ContainsFunc(p.Forms(), func(form *resolve.Profile) bool { return !form.Resolved })
	})
	rows := foldVariants(parallel.Map(written, func(p *resolve.Profile) row { return rowOf(p, calls) }))
	audit := result.Audit{
		Organization: fleet.Config.Organization.Str(), Calls: append([]string{}, lists.Map(calls, permission.Call.String)...),
		Profiles:    lists.Map(rows, func(r row) result.AuditedProfile { return r.AuditedProfile }),
		Inheritance: inheritance(profiles), Exceptions: exceptions(rows, today), Bans: bans(rows),
		Diagnostics: slices.Clone(findings).Errors(),
	}
	if !today.IsZero() {
		audit.AsOf = today.UTC().Format(time.DateOnly)
	}
	if plan.Usable() {
		addAudiences(&audit, plan)
	}
	audit.Attention = attention(audit, rows, findings, plan)
	return audit
}

// inheritance returns the trees that hold those profiles and their ancestors.
func inheritance(profiles []*resolve.Profile) []result.Branch {
	children, seen := map[*resolve.Profile][]*resolve.Profile{}, map[*resolve.Profile]bool{}
	for _, p := range profiles {
		declared := func(form *resolve.Profile) *resolve.Profile {
			if form == nil {
				return nil
			}
			return form.Fleet.Profile(form.Source.Name)
		}
		for p := declared(p); p != nil && !seen[p]; p = declared(p.Parent) {
			seen[p], children[declared(p.Parent)] = true, append(children[declared(p.Parent)], p)
		}
	}
	var below func(parent *resolve.Profile) []result.Branch
	below = func(parent *resolve.Profile) []result.Branch {
		branches := []result.Branch{}
		for _, p := range children[parent] {
			branches = append(branches, result.Branch{
				Name: p.Name, Abstract: p.Source.Abstract.IsTrue(), Floor: p.HasFloor(), Place: p.Source.Place(), Children: below(p),
			})
		}
		slices.SortFunc(branches, func(a, b result.Branch) int { return strings.Compare(a.Name, b.Name) })
		return branches
	}
	return below(nil)
}

// exceptions returns those that reach any of the profiles, the first to expire first.
func exceptions(rows []row, today time.Time) []result.Exception {
	all, index := []result.Exception{}, map[tree.Pos]int{}
	for _, row := range rows {
		for _, e := range row.profile.Exceptions {
			i, listed := index[e.Pos]
			if !listed {
				i, index[e.Pos] = len(all), len(all)
				all = append(all, exception(e, today))
			}
			all[i].Profiles = append(all[i].Profiles, row.Name)
		}
	}
	slices.SortStableFunc(all, func(a, b result.Exception) int {
		return cmp.Or(cmp.Compare(a.Expires, b.Expires), cmp.Compare(a.Name, b.Name))
	})
	return all
}

func exception(e resolve.Exception, today time.Time) result.Exception {
	effects := slices.Concat(leaves("drops", "", e.Drop), leaves("sets", "", e.Managed), leaves("waives", "", e.Waive))
	described := result.Exception{
		Name: e.Name, Holder: e.Holder.Name, Owner: e.Responsible.Str(), Reason: e.Reason.Str(), Expires: e.Expires.Str(),
		Effect: strings.Join(effects, "; "), Place: e.Place(),
	}
	if !today.IsZero() && !e.LastDay.IsZero() {
		// A Duration ends at 292 years, and a date may not.
		described.DaysLeft = new(int((e.LastDay.Unix() - today.UTC().Truncate(day).Unix()) / int64(day/time.Second)))
	}
	return described
}

// leaves describes each value of a document under its dotted key.
func leaves(verb, key string, value *tree.Node) (lines []string) {
	if value != nil && len(value.Fields) == 0 {
		return []string{strings.TrimSpace(verb+" "+key) + " " + diag.Redact(key, value.String())}
	}
	for _, field := range value.Members() {
		lines = append(lines, leaves(verb, tree.JoinKey(key, field.Name), field.Value)...)
	}
	return lines
}

// addAudiences says who gets each profile of an audit.
func addAudiences(a *result.Audit, plan *assign.Plan) {
	rows := lists.Count(a.Profiles, func(p result.AuditedProfile) string { return p.Name })
	audiences := plan.Audiences(func(profile string) string {
		if plain, _, _ := strings.Cut(profile, "."); rows[plain] > 0 { // its variants share a row
			return plain
		}
		return profile
	})
	for i, p := range a.Profiles {
		a.Profiles[i].Audience = audiences[p.Name]
	}
	if nobody := audiences[""]; nobody != nil {
		a.Unassigned = *nobody.Hosts
	}
}
