package replay

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/client/usage"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/secret"
)

const mostPrompting = 20

// A Simulation is what a policy does with a recording.
type Simulation struct {
	Summary
	Verdicts map[permission.Verdict]int
	// Rules are every rule of the profiles that judged a call, the most used first. Denials are what denied calls.
	Rules, Denials []Use
	// Prompts are the kinds of call that prompt most. Their Rule is the kind, such as "Bash(go test)".
	Prompts []Use
}

// A Use is the calls that one cause decided.
type Use struct {
	Cause
	Calls, Users int
	Examples     []string
}

type simulated struct {
	verdict permission.Verdict
	rules   []*permission.Rule
	// cause is set for a denial, and for whatever the guard decided.
	cause *Cause
	kind  string
}

// Simulate judges each call under its profile's managed settings.
func Simulate(fleet *resolve.Fleet, r Recording) (Simulation, error) {
	s := newSide(fleet, &r)
	verdicts := map[permission.Verdict]int{}
	for _, verdict := range permission.ByFreedom {
		verdicts[verdict] = 0
	}
	rules, denials, prompts := tally{}, tally{}, tally{}
	summary, err := run(r, s.simulate, func(call usage.Call, user int, got simulated) {
		verdicts[got.verdict]++
		for _, rule := range got.rules {
			rules.of(ruleCause(rule)).add(user)
		}
		if got.cause != nil && got.cause.List == guardList {
			rules.of(*got.cause).add(user)
		}
		switch got.verdict {
		case permission.Deny:
			denials.of(*got.cause).addExample(call, user)
		case permission.Ask:
			prompts.of(Cause{Rule: got.kind}).add(user)
		}
	})
	for _, j := range s.used() {
		for _, list := range permission.Lists {
			for _, rule := range j.Rules(list) {
				if !rule.Negated { // it decides nothing itself, and is not idle for that
					rules.of(ruleCause(rule))
				}
			}
		}
	}
	return Simulation{summary, verdicts, rules.uses(len(rules)), denials.uses(len(denials)), prompts.uses(mostPrompting)},
		cmp.Or(err, s.whose(summary))
}

// whose fails if no call was judged for want of a profile.
func (s *side) whose(summary Summary) error {
	if len(s.used()) == 0 && slices.ContainsFunc(summary.Unjudged, func(l usage.Loss) bool { return l.Reason == noProfile }) {
		return errors.New("the records name no profile, and the policy has several; say whose calls they are with --profile")
	}
	return nil
}

// decide puts a trial before its profile.
func (s *side) decide(t record) (question, *permission.Request, permission.Decision, problem) {
	q, fault := t.question()
	if fault != "" {
		return q, nil, permission.Decision{}, fault
	}
	a, fault := s.judgeFor(t.profile, t.system).decide(q)
	return q, a.request, a.Decision, fault
}

func (s *side) simulate(t record) (simulated, problem) {
	q, request, d, fault := s.decide(t)
	if fault != "" {
		return simulated{}, fault
	}
	got := simulated{verdict: d.Verdict, rules: request.Deciders(d)}
	if d.Verdict == permission.Deny || d.ByGuard {
		got.cause = new(causeOf(d))
	}
	if d.Verdict == permission.Ask {
		got.kind = kindOf(q, request, d)
	}
	return got, ""
}

// kindOf names a prompt by its tool, and by its host or the program and subcommands of the part that holds it up.
func kindOf(q question, request *permission.Request, d permission.Decision) string {
	if q.call.Tool == "WebFetch" {
		return "WebFetch(" + q.call.Host() + ")"
	}
	words := strings.Fields(d.Part)
	if len(words) == 0 {
		commands := request.Commands(q.mode, true)
		if len(commands) == 0 {
			commands = request.Commands(q.mode, false)
		}
		if len(commands) == 0 {
			return q.call.Tool
		}
		words = commands[0]
	}
	for len(words) > 1 && strings.Contains(words[0], "=") {
		words = words[1:]
	}
	if len(words) > 3 && words[0] == "git" && words[1] == "-C" {
		return q.call.Tool + "(git -C … " + secret.Mask(words[3]) + ")"
	}
	return q.call.Tool + "(" + secret.Mask(strings.Join(words[:1+subcommands(words)], " ")) + ")"
}

type tally map[Cause]*count

func (t tally) of(cause Cause) *count {
	if t[cause] == nil {
		t[cause] = &count{}
	}
	return t[cause]
}

// uses returns the most used causes.
func (t tally) uses(most int) []Use {
	causes := slices.SortedFunc(maps.Keys(t), func(a, b Cause) int { return cmp.Or(t[b].calls-t[a].calls, a.compare(b)) })
	uses := []Use{}
	for _, cause := range causes[:min(most, len(causes))] {
		uses = append(uses, Use{cause.masked(), t[cause].calls, len(t[cause].users), t[cause].examples})
	}
	return uses
}

func (c Cause) compare(other Cause) int {
	return cmp.Or(cmp.Compare(c.At.File, other.At.File), cmp.Compare(c.At.Line, other.At.Line), cmp.Compare(c.At.Column, other.At.Column),
		cmp.Compare(c.Rule, other.Rule), cmp.Compare(c.List, other.List))
}
