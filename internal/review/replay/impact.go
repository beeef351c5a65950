package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/client/usage"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
)

// An Impact is what a change of policy does to a recording.
type Impact struct {
	Summary
	// Changed counts the calls with a flip. One that names no profile can flip in several.
	Changed int
	// Flips are ordered by their calls, the most first.
	Flips []Flip
}

// A Flip is the calls of one profile whose verdict changes in one way, for one cause.
type Flip struct {
	flip
	Calls, Users int
	Examples     []string
}

type flip struct {
	Profile       string
	Before, After permission.Verdict
	Cause
	// Old is set if the cause is in the old policy, as a removed rule is.
	Old bool
}

// Compare judges each call under both policies. A call that names no profile is judged under each that both have.
func Compare(before, after *resolve.Fleet, r Recording) (Impact, error) {
	old, next := newSide(before, &r), newSide(after, &r)
	shared := slices.DeleteFunc(slices.Clone(next.names), func(name string) bool { return old.profile(name) == nil })
	counts, changed, unnamed := map[flip]*count{}, 0, false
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
			if counts[f] == nil {
				counts[f] = &count{}
			}
			counts[f].addExample(call, user)
		}
	})
	if unnamed && len(r.Profiles) == 0 && len(after.Fold(shared)) > 1 {
		summary.Notes = append(summary.Notes, "Calls that name no profile are judged under every profile; --profile says whose they are.")
	}
	impact := Impact{summary, changed, []Flip{}}
	for _, f := range slices.SortedFunc(maps.Keys(counts), func(a, b flip) int {
		return cmp.Or(counts[b].calls-counts[a].calls, a.compare(b.Cause), cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)))
	}) {
		c := counts[f]
		f.Cause = f.masked()
		impact.Flips = append(impact.Flips, Flip{f, c.calls, len(c.users), c.examples})
	}
	return impact, err
}

// flipsOf has a problem only if none of the profiles can judge the call.
func flipsOf(t record, old, next *side, profiles []string) (flips []flip, fault problem) {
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
			flips = append(flips, flip{profile, a.Verdict, b.Verdict, cause, inOld})
		}
	}
	if judged {
		fault = ""
	}
	return flips, fault
}

// ruleNotIn returns a rule behind the answer that the other's policy lacks.
func (a answer) ruleNotIn(other answer) *permission.Rule {
	for _, rule := range a.request.Deciders(a.Decision) {
		if !slices.ContainsFunc(other.request.Rules(rule.List), func(r *permission.Rule) bool { return r.Text == rule.Text }) {
			return rule
		}
	}
	return nil
}

// blame finds what of the change made the verdicts differ. The stricter answer is asked first: whatever
// allows the call on the other side would not have been reached.
func blame(before, after answer) (_ Cause, old bool) {
	strict, loose, strictIsOld := after, before, false
	if before.Verdict.Freedom() < after.Verdict.Freedom() {
		strict, loose, strictIsOld = before, after, true
	}
	switch {
	case strict.ruleNotIn(loose) != nil, strict.ByGuard:
		return causeOf(strict.Decision), strictIsOld
	case loose.ruleNotIn(strict) != nil:
		return ruleCause(loose.ruleNotIn(strict)), !strictIsOld
	case before.Mode != after.Mode:
		return Cause{Rule: fmt.Sprintf("the mode, %s in place of %s", after.Mode, before.Mode), List: settingList}, false
	case strict.Node != nil:
		return causeOf(strict.Decision), strictIsOld
	case loose.Node != nil && loose.Rule == nil:
		return causeOf(loose.Decision), !strictIsOld
	}
	return Cause{Rule: "a change that is not to a rule for this call", List: settingList}, false
}
