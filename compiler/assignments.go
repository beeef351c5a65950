package compiler

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/deliver/emit"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/review/diff"
)

// HasAssignments reports whether the policy says who gets which profile.
func (p *Policy) HasAssignments() bool { return p.plan != nil }

// buildFleet checks and renders the assignments as a whole.
func (p *Policy) buildFleet() (files []result.File, findings diag.List) {
	if p.plan.Usable() {
		files, findings = emit.Fleet(p.plan)
	}
	return files, slices.DeleteFunc(append(findings, p.plan.Check(diff.Outranks)...), p.plan.Silences)
}

// ExplainFor says which profile a host or a user gets, and answers the question about it. Either name, or the question, may be empty.
// A user whose hosts differ in profile or system gets an answer for each.
func (p *Policy) ExplainFor(host, user string, q Question) (result.Explanation, error) {
	if p.plan == nil && len(p.fleet.Unreadable) > 0 {
		return result.Explanation{Diagnostics: p.fleet.Unreadable.Merged()}, nil
	} else if p.plan == nil {
		return result.Explanation{}, errors.New("the policy has no assignments block; name a profile with --profile")
	} else if !p.plan.Usable() {
		return result.Explanation{Diagnostics: p.plan.Faults.Merged()}, nil
	}
	assigned := p.plan.Lookup(strings.TrimSpace(host), strings.TrimSpace(user), q.System)
	answers, asked := []result.Explanation{}, map[[2]string]bool{}
	for _, a := range assigned {
		here := q
		if here.System = cmp.Or(q.System, a.System); a.Profile == "" || q.Call+q.Key == "" || asked[[2]string{a.Profile, here.System}] {
			continue
		}
		asked[[2]string{a.Profile, here.System}] = true
		answer, err := p.Explain(a.Profile, here)
		if err != nil || len(answer.Reasons) == 0 {
			return answer, err
		}
		others := answer.Others
		answer.Others = nil
		answers = append(append(answers, answer), others...)
	}
	explanation := result.Explanation{Reasons: []result.Reason{}}
	if len(answers) > 0 {
		explanation = answers[0]
		explanation.Others = answers[1:]
	}
	explanation.Assignments = assigned
	return explanation, nil
}
