// Package audit describes a resolved policy, profile by control.
package audit

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ccfleet/ccfleet/compiler/internal/resolve"
	"github.com/ccfleet/ccfleet/compiler/internal/syntax"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/review"
	"github.com/ccfleet/ccfleet/internal/tree"
)

const day = 24 * time.Hour

// Of returns the audit of those profiles, with their verdicts on the calls. One that is not resolved has no row.
func Of(fleet *resolve.Fleet, profiles []*resolve.Profile, calls []permission.Call, today time.Time) review.Audit {
	written := slices.DeleteFunc(slices.Clone(profiles), func(p *resolve.Profile) bool { return p.Abstract() || !p.Resolved })
	a := review.Audit{
		Organization: fleet.Config.Organization.Str(), Calls: []string{},
		Profiles:    parallel.Map(written, func(p *resolve.Profile) review.AuditedProfile { return row(p, calls) }),
		Inheritance: inheritance(profiles), Exceptions: exceptions(written, today),
	}
	if !today.IsZero() {
		a.AsOf = today.UTC().Format(time.DateOnly)
	}
	for _, call := range calls {
		a.Calls = append(a.Calls, call.String())
	}
	return a
}

func row(p *resolve.Profile, calls []permission.Call) review.AuditedProfile {
	s := subject{p}
	row := review.AuditedProfile{
		Name: p.Name, Description: p.Source.Description.Str(), Extends: p.Source.Extends.Str(), Place: review.PlaceOf(p.Source.Pos),
		Targets: append([]string{}, p.Source.Targets.Strings()...), Exceptions: []string{}, Can: s.can(calls),
		Controls: review.Controls{
			Bypass: s.bypass(), AutoMode: s.autoMode(), Sandbox: s.sandbox(), Egress: s.egress(), Secrets: s.secrets(), Guard: s.guard(), Locks: s.locks(),
		},
	}
	for _, e := range p.Exceptions {
		row.Exceptions = append(row.Exceptions, e.Name)
	}
	return row
}

// inheritance returns the trees that hold those profiles and their ancestors.
func inheritance(profiles []*resolve.Profile) []review.Branch {
	children, seen := map[*resolve.Profile][]*resolve.Profile{}, map[*resolve.Profile]bool{}
	for _, p := range profiles {
		for ; p != nil && !seen[p]; p = p.Parent {
			seen[p], children[p.Parent] = true, append(children[p.Parent], p)
		}
	}
	var below func(parent *resolve.Profile) []review.Branch
	below = func(parent *resolve.Profile) []review.Branch {
		branches := []review.Branch{}
		for _, p := range children[parent] {
			branches = append(branches, review.Branch{Name: p.Name, Abstract: p.Abstract(), Floor: p.HasFloor(), Place: review.PlaceOf(p.Source.Pos), Children: below(p)})
		}
		slices.SortFunc(branches, func(a, b review.Branch) int { return strings.Compare(a.Name, b.Name) })
		return branches
	}
	return below(nil)
}

// exceptions returns those that reach any of the profiles, the first to expire first.
func exceptions(profiles []*resolve.Profile, today time.Time) []review.Exception {
	all, index := []review.Exception{}, map[*syntax.Exception]int{}
	for _, p := range profiles {
		for _, e := range p.Exceptions {
			i, listed := index[e.Exception]
			if !listed {
				i, index[e.Exception] = len(all), len(all)
				all = append(all, exception(e, today))
			}
			all[i].Profiles = append(all[i].Profiles, p.Name)
		}
	}
	slices.SortStableFunc(all, func(a, b review.Exception) int {
		return cmp.Or(cmp.Compare(a.Expires, b.Expires), cmp.Compare(a.Name, b.Name))
	})
	return all
}

func exception(e resolve.Exception, today time.Time) review.Exception {
	effects := slices.Concat(leaves("drops", "", e.Drop), leaves("sets", "", e.Managed), leaves("waives", "", e.Waive))
	described := review.Exception{
		Name: e.Name, Holder: e.Holder.Name, Owner: e.Responsible.Str(), Reason: e.Reason.Str(), Expires: e.Expires.Str(),
		Effect: strings.Join(effects, "; "), Place: review.PlaceOf(e.Pos),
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
		lines = append(lines, leaves(verb, strings.TrimPrefix(key+"."+field.Name, "."), field.Value)...)
	}
	return lines
}
