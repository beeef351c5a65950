package replay

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/obstacle"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/client/usage"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/secret"
)

const mostPrompting = 20

// simulated is what Simulate learns from one distinct call.
type simulated struct {
	verdict permission.Verdict
	rules   []*permission.Rule
	// cause is set for a denial, and for whatever the guard decided.
	cause *cause
	kind  string
	// breaks is set if the sandbox makes the call fail.
	breaks *cause
}

// Simulate judges each call under its profile's managed settings.
func Simulate(fleet *resolve.Fleet, r Recording) (result.Simulation, error) {
	s := newJudges(fleet, &r)
	verdicts := map[string]int{}
	for _, verdict := range permission.ByFreedom {
		verdicts[string(verdict)] = 0
	}
	rules, denials, prompts, breaking := tally{}, tally{}, tally{}, tally{}
	summary, err := run(r, s.simulate, func(call usage.Call, user int, got simulated) {
		verdicts[string(got.verdict)]++
		for _, rule := range got.rules {
			rules.of(ruleCause(rule)).add(user)
		}
		if got.cause != nil && got.cause.List == guardList {
			rules.of(*got.cause).add(user)
		}
		if got.breaks != nil {
			breaking.of(*got.breaks).addExample(call, user, "")
		}
		switch got.verdict {
		case permission.Deny:
			denials.of(*got.cause).addExample(call, user, got.cause.Rule)
		case permission.Ask:
			prompts.of(cause{Rule: got.kind}).add(user)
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
	simulation := result.Simulation{
		Replayed: summary, Verdicts: verdicts, Rules: rules.uses(len(rules)), Denials: denials.uses(len(denials)),
		Prompting: prompts.prompting(),
	}
	simulation.Breaks, simulation.Breaking = breaking.breaking()
	return simulation, cmp.Or(err, s.needsProfile())
}

// needsProfile returns an error if no call was judged because the records name no profile.
func (s *judges) needsProfile() error {
	unnamed := func(j *judge) bool { return j.problem == noProfile }
	if len(s.used()) == 0 && slices.ContainsFunc(slices.Collect(maps.Values(s.made)), unnamed) {
		return errors.New("the records name no profile, and the policy has several; say whose calls they are with --profile")
	}
	return nil
}

// decide decides a record under its own profile.
func (s *judges) decide(t record) (question, answer, problem) {
	q, fault := t.question()
	if fault != "" {
		return q, answer{}, fault
	}
	a, fault := s.judgeFor(t.profile, t.system).decide(q)
	return q, a, fault
}

func (s *judges) simulate(t record) (simulated, problem) {
	q, a, fault := s.decide(t)
	if fault != "" {
		return simulated{}, fault
	}
	request, d := a.request, a.Decision
	got := simulated{verdict: d.Verdict, rules: request.Deciders(d)}
	if d.Verdict == permission.Deny || d.ByGuard {
		got.cause = new(decidedBy(d))
	}
	if a.breaks != nil {
		got.breaks = new(countedCause(a.breaks))
	}
	if d.Verdict == permission.Ask {
		got.kind = kindOf(q, request, d)
	}
	return got, ""
}

// kindOf names a prompt by its tool, and by its host or by the program and subcommands that cause the prompt.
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
	kind := usage.Call{Home: q.place.Home}.WithTilde(strings.Join(words[:1+subcommands(words)], " "))
	return q.call.Tool + "(" + secret.Mask(kind) + ")"
}

// tally counts calls by their cause.
type tally map[cause]*count

func (t tally) of(c cause) *count { return countIn(t, c) }

// prompting returns the kinds of call that prompt most.
func (t tally) prompting() []result.Prompting {
	kinds := []result.Prompting{}
	for _, use := range t.uses(mostPrompting) {
		kinds = append(kinds, result.Prompting{Kind: use.Rule, Calls: use.Calls, Users: use.Users})
	}
	return kinds
}

// countedCause is an obstacle's cause with its host, and with no place, so that the same cause in several profiles counts as one.
func countedCause(o *obstacle.Obstacle) cause {
	return cause{Rule: strings.TrimSuffix(o.Cause+": "+o.Host, ": ")}
}

// breaking returns the number of calls, and each cause with its own.
func (t tally) breaking() (calls int, causes []result.Breaking) {
	causes = []result.Breaking{}
	for _, use := range t.uses(len(t)) {
		calls += use.Calls
		causes = append(causes, result.Breaking{Cause: use.Rule, Calls: use.Calls, Users: use.Users, Examples: use.Examples})
	}
	return calls, causes
}

// uses returns the most used causes.
func (t tally) uses(most int) []result.RuleUse {
	causes := slices.SortedFunc(maps.Keys(t), func(a, b cause) int { return cmp.Or(t[b].calls-t[a].calls, a.compare(b)) })
	uses := []result.RuleUse{}
	for _, cause := range causes[:min(most, len(causes))] {
		uses = append(uses, result.RuleUse{
			Rule: secret.Mask(cause.Rule), List: cause.List, Place: cause.Place,
			Calls: t[cause].calls, Users: len(t[cause].users), Examples: t[cause].examples,
		})
	}
	return uses
}

func (c cause) compare(other cause) int {
	return cmp.Or(cmp.Compare(c.File, other.File), cmp.Compare(c.Line, other.Line), cmp.Compare(c.Column, other.Column),
		cmp.Compare(c.Rule, other.Rule), cmp.Compare(c.List, other.List))
}
