package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/client/usage"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/secret"
)

// breaks stands in a flip for a verdict that lets a call run, where the sandbox then makes it fail.
const breaks permission.Verdict = "breaks"

// flip is one change of verdict in one profile, for one cause. Calls are counted by it.
type flip struct {
	Profile       string
	Before, After permission.Verdict
	cause
	// Old is set if the cause is in the old policy, as a removed rule is.
	Old bool
}

// Compare judges each call under both policies. A call that names no profile is judged under each that both have.
func Compare(before, after *resolve.Fleet, r Recording) (result.Impact, error) {
	old, next := newJudges(before, &r), newJudges(after, &r)
	shared := lists.Filter(next.names, func(name string) bool { return old.profile(name) != nil })
	counts, people, changed, unnamed := map[flip]*count{}, map[int]string{}, 0, false
	summary, err := run(r, func(t record) ([]flip, problem) {
		profiles := r.Profiles
		if len(profiles) == 0 {
			if profiles = shared; t.profile != "" {
				profiles = []string{t.profile}
			}
		}
		return flipsOf(t, old, next, profiles)
	}, func(call usage.Call, user int, flips []flip) {
		changed, unnamed = changed+min(len(flips), 1), unnamed || call.Profile == ""
		for _, f := range flips {
			if countIn(counts, f).addExample(call, user, f.Rule); r.People {
				people[user] = cmp.Or(call.User, call.Home, "unnamed")
			}
		}
	})
	if unnamed && len(r.Profiles) == 0 && len(after.Fold(shared)) > 1 {
		summary.Notes = append(summary.Notes, "Calls that name no profile are judged under every profile; --profile says whose they are.")
	}
	impact := result.Impact{Replayed: summary, Changed: changed, Flips: []result.Flip{}}
	for _, f := range slices.SortedFunc(maps.Keys(counts), func(a, b flip) int {
		return cmp.Or(counts[b].calls-counts[a].calls, a.compare(b.cause), cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)))
	}) {
		affected := lists.Collect(counts[f].users, func(user int) string { return people[user] })
		slices.Sort(affected)
		impact.Flips = append(impact.Flips, result.Flip{
			Profile: f.Profile, Before: string(f.Before), After: string(f.After), Rule: secret.Mask(f.Rule), List: f.List,
			Cause: result.Cause{Place: f.Place, Old: f.Old}, Calls: counts[f].calls, Users: len(counts[f].users),
			Examples: counts[f].examples, Outlines: counts[f].outlines, People: affected,
		})
	}
	return impact, err
}

// flipsOf returns the verdict changes for a call, and a reason if no profile could judge it.
func flipsOf(t record, old, next *judges, profiles []string) (flips []flip, fault problem) {
	q, fault := t.question()
	if fault != "" {
		return nil, fault
	}
	judged, fault := false, problem("the two policies have no profile in common")
	for _, profile := range profiles {
		was, is := old.judgeFor(profile, t.system), next.judgeFor(profile, t.system)
		if fault = cmp.Or(is.problem, was.problem); fault != "" {
			continue
		}
		// A person who was in the old policy's starting mode will be in the new one's.
		asked := q
		if q.mode == was.StartingMode("") && !t.modeGiven {
			asked.mode = ""
		}
		a, faultBefore := was.decide(asked)
		b, faultAfter := is.decide(asked)
		if fault = cmp.Or(faultAfter, faultBefore); fault != "" {
			continue
		}
		if judged = true; a.Verdict != b.Verdict {
			cause, inOld := blame(a, b)
			flips = append(flips, flip{is.name, a.Verdict, b.Verdict, cause, inOld})
		}
		if a.breaks == nil && b.breaks != nil && a.Verdict != permission.Deny {
			flips = append(flips, flip{is.name, a.Verdict, breaks, brokenBy(b.breaks), false})
		} else if a.breaks != nil && b.breaks == nil && b.Verdict != permission.Deny {
			flips = append(flips, flip{is.name, breaks, b.Verdict, brokenBy(a.breaks), true})
		}
	}
	if judged {
		fault = ""
	}
	return flips, fault
}

// ruleNotIn returns a rule that decided this answer and that the other policy lacks, or nil.
func (a answer) ruleNotIn(other answer) *permission.Rule {
	return lists.Find(a.request.Deciders(a.Decision), func(rule *permission.Rule) bool {
		return !slices.ContainsFunc(other.request.Rules(rule.List), func(r *permission.Rule) bool { return r.Text == rule.Text })
	})
}

// blame finds the part of the change that made the verdicts differ, and whether it is in the old policy.
// It looks at the stricter answer first, since a deny or ask rule wins over whatever allowed the call.
func blame(before, after answer) (_ cause, old bool) {
	strict, loose, strictIsOld := after, before, false
	if before.Verdict.Freedom() < after.Verdict.Freedom() {
		strict, loose, strictIsOld = before, after, true
	}
	switch {
	case strict.ruleNotIn(loose) != nil, strict.ByGuard:
		return decidedBy(strict.Decision), strictIsOld
	case loose.ruleNotIn(strict) != nil:
		return ruleCause(loose.ruleNotIn(strict)), !strictIsOld
	case before.Mode != after.Mode:
		return cause{Rule: fmt.Sprintf("the mode, %s in place of %s", after.Mode, before.Mode), List: settingList}, false
	case strict.Node != nil:
		return decidedBy(strict.Decision), strictIsOld
	case loose.Node != nil && loose.Rule == nil:
		return decidedBy(loose.Decision), !strictIsOld
	}
	return cause{Rule: "a change that is not to a rule for this call", List: settingList}, false
}
