package replay

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unique"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/client/usage"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/text"
)

// mostNeeds is the most new rules that are suggested to save one prompt.
const mostNeeds = 4

// A Refusal reports whether a profile would break a floor, a check or a test with one more allow rule.
type Refusal func(profile *resolve.Profile, rule string) bool

// A prompt is a distinct call that prompts, and that some safe rules would let run.
type prompt struct {
	record
	// needs has the candidates for each of its unapproved parts.
	needs [][]candidate
	calls int
	users []int
}

type considered struct {
	verdict permission.Verdict
	prompt  *prompt
}

// Suggest finds at most top rules.
func Suggest(fleet *resolve.Fleet, r Recording, top int, refuses Refusal) (result.Advice, error) {
	s := newJudges(fleet, &r)
	var prompts []*prompt
	verdicts, edits, rejected := map[permission.Verdict]int{}, 0, rejections{}
	r.each = func(call usage.Call) {
		if call.Outcome == usage.Rejected {
			rejected.add(r.recordOf(call))
		}
	}
	summary, err := run(r, s.consider, func(call usage.Call, user int, got considered) {
		if verdicts[got.verdict]++; got.verdict == permission.Ask && usage.IsEdit(call.Tool) {
			edits++
		}
		if p := got.prompt; p != nil {
			if p.calls++; p.calls == 1 {
				prompts = append(prompts, p)
			}
			if i, known := slices.BinarySearch(p.users, user); !known {
				p.users = slices.Insert(p.users, i, user)
			}
		}
	})
	if err = cmp.Or(err, s.needsProfile()); err != nil {
		return result.Advice{}, err
	}
	if edits > 0 {
		summary.Notes = append(summary.Notes,
			"Edits cause "+text.Count(edits, "prompt")+", which acceptEdits mode saves inside the project.")
	}
	if n := verdicts[permission.Classifier]; n > 0 {
		summary.Notes = append(summary.Notes,
			"Auto mode's classifier decides "+text.Count(n, "call")+" without a prompt; --mode default finds rules for those too.")
	}
	used := s.used()
	rules := choose(prompts, top, rejected.covers, func(rule *permission.Rule) bool {
		return slices.ContainsFunc(used, func(j *judge) bool {
			restricting := slices.Concat(j.Rules(permission.Deny), j.Rules(permission.Ask))
			return slices.ContainsFunc(restricting, func(r *permission.Rule) bool { return r.Covers(rule) }) ||
				slices.ContainsFunc(j.forms, func(form *resolve.Profile) bool { return refuses(form, rule.Text) })
		})
	})
	return result.Advice{Replayed: summary, Prompts: verdicts[permission.Ask], Suggestions: s.confirm(prompts, rules)}, nil
}

func (s *judges) consider(t record) (considered, problem) {
	q, request, d, fault := s.decide(t)
	if fault != "" || d.Verdict != permission.Ask {
		return considered{verdict: d.Verdict}, fault
	}
	var needs [][]candidate
	for _, words := range request.Commands(q.mode, true) {
		needs = append(needs, candidatesFor(shellOf(q.call.Tool), words))
	}
	if len(needs) == 0 {
		needs = append(needs, candidateFor(q.call))
	}
	var widest []*permission.Rule
	for _, candidates := range needs {
		if len(candidates) == 0 {
			return considered{verdict: d.Verdict}, ""
		}
		widest = append(widest, parse(candidates[0].rule))
	}
	// A path, a redirection, an ask rule or the guard can hold a line up whatever is allowed.
	if request.Allowing(widest...).Decide(q.call, q.mode).Verdict != permission.Allow {
		return considered{verdict: d.Verdict}, ""
	}
	// Prompts stay in memory and mostly repeat these strings, so they share one copy.
	for _, field := range []*string{&t.tool, &t.cwd, &t.project, &t.home, &t.mode, &t.profile, &t.system} {
		*field = unique.Make(*field).Value()
	}
	return considered{d.Verdict, &prompt{record: t, needs: needs}}, ""
}

// shellOf returns the tool whose rules decide a tool's commands.
func shellOf(tool string) string {
	if tool == "Monitor" {
		return "Bash"
	}
	return tool
}

func parse(rule string) *permission.Rule { return permission.ParseRule(rule, permission.Allow) }

// rejections are the calls that people refused.
// Simple commands are indexed by tool and program, and other calls by the rule that would allow them.
type rejections map[string]map[string]bool

var noRules = permission.NewEvaluator(permission.ExamplePlace, client.NewView(catalog.AnySystem, nil, nil))

func (r rejections) add(t record) {
	q, fault := t.question()
	if fault != "" {
		return
	}
	for _, c := range candidateFor(q.call) {
		r[c.rule] = map[string]bool{}
	}
	for _, words := range noRules.At(q.place).Request(q.call).Commands(q.mode, false) {
		key := shellOf(q.call.Tool) + " " + strings.ToLower(words[0])
		if r[key] == nil {
			r[key] = map[string]bool{}
		}
		r[key][strings.Join(words, " ")] = true
	}
}

// covers reports whether a rule would approve a rejected call, or any part of one.
func (r rejections) covers(rule *permission.Rule) bool {
	for command := range r[rule.Tool+" "+strings.ToLower(rule.Program())] {
		if rule.Admits(command) {
			return true
		}
	}
	return r[rule.Text] != nil
}

// confirm decides the prompts again with the chosen rules. Each saved prompt is credited to the last rule that it needs.
func (s *judges) confirm(prompts []*prompt, chosen []candidate) []result.Suggestion {
	rules := make([]*permission.Rule, len(chosen))
	for i, c := range chosen {
		rules[i] = parse(c.rule)
	}
	needed := parallel.Map(prompts, func(p *prompt) (used []int) {
		q, _ := p.question() // it has been asked once
		evaluator := s.judgeFor(p.profile, p.system).At(q.place)
		request := evaluator.Allowing(rules...).Request(q.call)
		d := request.In(q.mode)
		if d.Verdict != permission.Allow {
			return nil
		}
		deciders := request.Deciders(d)
		kept := slices.DeleteFunc(slices.Clone(rules), func(rule *permission.Rule) bool { return !slices.Contains(deciders, rule) })
		// A rule can match a part that runs without it, as tail does.
		for i := len(kept) - 1; i >= 0 && len(kept) > 1; i-- {
			rest := slices.Delete(slices.Clone(kept), i, i+1)
			if evaluator.Allowing(rest...).Decide(q.call, q.mode).Verdict == permission.Allow {
				kept = rest
			}
		}
		for _, rule := range kept {
			used = append(used, slices.Index(rules, rule))
		}
		return used
	})
	suggestions := []result.Suggestion{}
	for i, c := range chosen {
		saves, users, profiles := 0, map[int]bool{}, map[string]bool{}
		for j, p := range prompts {
			if !slices.Contains(needed[j], i) {
				continue
			}
			if slices.Max(needed[j]) == i {
				saves += p.calls
			}
			for _, user := range p.users {
				users[user] = true
			}
			profiles[s.judgeFor(p.profile, p.system).name] = true
		}
		if len(users) > 0 {
			suggestions = append(suggestions, result.Suggestion{
				Rule: c.rule, Saves: saves, Users: len(users), AlsoAllows: c.alsoAllows, Profiles: slices.Sorted(maps.Keys(profiles)),
			})
		}
	}
	return suggestions
}
