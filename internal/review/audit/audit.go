// Package audit describes a resolved policy, profile by control.
package audit

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

const day = 24 * time.Hour

// Of returns the audit of those profiles, with their verdicts on the calls.
func Of(profiles []*resolve.Profile, calls []permission.Call, today time.Time) Audit {
	written := slices.DeleteFunc(slices.Clone(profiles), func(p *resolve.Profile) bool {
		return p.Abstract() || slices.ContainsFunc(p.Forms(), func(form *resolve.Profile) bool { return !form.Resolved })
	})
	rows := foldVariants(parallel.Map(written, func(p *resolve.Profile) Row { return rowOf(p, calls) }))
	return Audit{rows, inheritance(profiles), exceptions(rows, today)}
}

// inheritance returns the trees that hold those profiles and their ancestors.
func inheritance(profiles []*resolve.Profile) []Branch {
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
	var below func(parent *resolve.Profile) []Branch
	below = func(parent *resolve.Profile) []Branch {
		branches := []Branch{}
		for _, p := range children[parent] {
			branches = append(branches, Branch{p, below(p)})
		}
		slices.SortFunc(branches, func(a, b Branch) int { return strings.Compare(a.Profile.Name, b.Profile.Name) })
		return branches
	}
	return below(nil)
}

// exceptions returns those that reach any of the profiles, the first to expire first.
func exceptions(rows []Row, today time.Time) []Exception {
	all, index := []Exception{}, map[tree.Pos]int{}
	for _, row := range rows {
		for _, e := range row.Profile.Exceptions {
			i, listed := index[e.Pos]
			if !listed {
				i, index[e.Pos] = len(all), len(all)
				all = append(all, exception(e, today))
			}
			all[i].Reached = append(all[i].Reached, row.Name)
		}
	}
	slices.SortStableFunc(all, func(a, b Exception) int {
		return cmp.Or(cmp.Compare(a.Expires.Str(), b.Expires.Str()), cmp.Compare(a.Name, b.Name))
	})
	return all
}

func exception(e resolve.Exception, today time.Time) Exception {
	effects := slices.Concat(leaves("drops", "", e.Drop), leaves("sets", "", e.Managed), leaves("waives", "", e.Waive))
	described := Exception{Exception: e, Effect: strings.Join(effects, "; ")}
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
