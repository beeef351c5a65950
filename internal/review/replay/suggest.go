package replay

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unique"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/client/usage"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/text"
)

// mostNeeds is the most new rules that are suggested to save one prompt.
const mostNeeds = 4

// A Refusal reports whether a profile would break a floor, a check or a test with one more entry in the list at key.
type Refusal func(profile *resolve.Profile, key, entry string) bool

// A prompt is a distinct call that prompts, and that some safe rules would let run.
type prompt struct {
	record
	crowd
	// needs has the candidates for each of its unapproved parts.
	needs [][]candidate
	// kind names it if no rule is chosen for it. waitsFor is the chooser's.
	kind     string
	waitsFor bundle
}

// considered is what Suggest learns from one distinct call.
type considered struct {
	verdict permission.Verdict
	// kind is set for a prompt that no safe rule saves, and prompt for any other.
	kind   string
	prompt *prompt
	// broken is set, beside those, for a call that breaks in the sandbox.
	broken *broken
}

// Suggest finds at most top rules.
func Suggest(fleet *resolve.Fleet, r Recording, top int, refuses Refusal) (result.Advice, error) {
	s := newJudges(fleet, &r)
	var prompts []*prompt
	var breaking []*broken
	verdicts, edits, rejected := map[permission.Verdict]int{}, 0, rejections{}
	unsaved := tally{}
	r.each = func(call usage.Call) {
		if call.Outcome == usage.Rejected {
			rejected.add(r.recordOf(call))
		}
	}
	summary, err := run(r, s.consider, func(call usage.Call, user int, got considered) {
		if verdicts[got.verdict]++; got.verdict == permission.Ask && usage.IsEdit(call.Tool) {
			edits++
		}
		if got.kind != "" {
			unsaved.of(cause{Rule: got.kind}).add(user)
		}
		if b := got.broken; b != nil {
			if b.add(user); b.calls == 1 {
				breaking = append(breaking, b)
			}
		}
		if p := got.prompt; p != nil {
			if p.add(user); p.calls == 1 {
				prompts = append(prompts, p)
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
	used, excluded := s.used(), s.exclusions()
	rules := choose(prompts, top, func(written string) bool {
		rule := parse(written)
		if rule.Fault != nil || rule.SuspendedInAuto() || rejected[strings.ToLower(written)] ||
			slices.ContainsFunc(excluded, func(entry string) bool { return rule.AllowsExcluded(entry, nil) }) {
			return true
		}
		return slices.ContainsFunc(used, func(j *judge) bool {
			restricting := slices.Concat(j.Rules(permission.Deny), j.Rules(permission.Ask))
			return slices.ContainsFunc(restricting, func(r *permission.Rule) bool { return r.Covers(rule) }) ||
				slices.ContainsFunc(j.forms, func(form *resolve.Profile) bool { return refuses(form, catalog.KeyAllow, written) })
		})
	})
	advice := result.Advice{Replayed: summary, Prompts: verdicts[permission.Ask], Suggestions: s.confirm(prompts, rules, unsaved)}
	advice.Unsaved = unsaved.prompting()
	unconfined := lists.Filter(used, func(j *judge) bool { return !j.Sandbox().On() && !j.forms[0].OnlyIsolated() })
	if names := lists.SortedSet(lists.Map(unconfined, func(j *judge) string { return j.name })); len(names) > 0 && len(rules) > 0 {
		advice.Notes = append(advice.Notes, "Calls in "+text.Some(names)+
			" ran with no sandbox. There, a rule for a build or test tool lets the agent run any code unasked.")
	}
	advice.Breaks, advice.Remedies = s.remedies(breaking, refuses)
	return advice, nil
}

// exclusions returns the commands that run outside the sandbox, on any system, in the profiles that would get a suggested rule.
func (s *judges) exclusions() (entries []string) {
	judged := map[string]bool{}
	for _, j := range s.used() {
		judged[plainName(j.name)] = true
	}
	isJudged := func(p *resolve.Profile) bool { return judged[plainName(p.Name)] }
	for _, p := range s.fleet.Profiles {
		for _, form := range p.Forms() {
			if form.Resolved && slices.ContainsFunc(form.Lineage(), isJudged) {
				entries = append(entries, form.View(form.System).Sandbox().Excluded().Strings()...)
			}
		}
	}
	return lists.SortedSet(entries)
}

// plainName returns the name of the profile that a variant belongs to.
func plainName(profile string) string {
	name, _, _ := strings.Cut(profile, ".")
	return name
}

func (s *judges) consider(t record) (considered, problem) {
	q, a, fault := s.decide(t)
	got := considered{verdict: a.Verdict}
	if fault == "" && a.breaks != nil {
		got.broken = &broken{record: t, obstacle: a.breaks}
	}
	if fault != "" || a.Verdict != permission.Ask {
		return got, fault
	}
	request, d := a.request, a.Decision
	needs := lists.Map(request.Commands(q.mode, true), func(words []string) []candidate {
		return candidatesFor(shellOf(q.call.Tool), words)
	})
	if len(needs) == 0 {
		needs = append(needs, candidateFor(q.call))
	}
	var widest []*permission.Rule
	for _, candidates := range needs {
		if len(candidates) > 0 {
			widest = append(widest, parse(candidates[0].rule))
		}
	}
	// Another part, a path, a redirection, an ask rule or the guard can hold a line up whatever is allowed.
	helped := request.Allowing(widest...).Request(q.call)
	if still := helped.In(q.mode); still.Verdict != permission.Allow || len(widest) < len(needs) {
		got.kind = kindOf(q, helped, still)
		return got, ""
	}
	// Prompts stay in memory and mostly repeat these strings, so they share one copy.
	for _, field := range []*string{&t.tool, &t.cwd, &t.project, &t.home, &t.mode, &t.profile, &t.system} {
		*field = unique.Make(*field).Value()
	}
	got.prompt = &prompt{record: t, needs: needs, kind: kindOf(q, request, d)}
	return got, ""
}

// shellOf returns the tool whose rules decide a tool's commands.
func shellOf(tool string) string {
	if tool == "Monitor" {
		return "Bash"
	}
	return tool
}

func parse(rule string) *permission.Rule { return permission.ParseRule(rule, permission.Allow) }

// rejections holds, in lower case, each rule that would approve some part of a call that a person refused.
type rejections map[string]bool

var noRules = permission.NewEvaluator(permission.ExamplePlace, client.NewView(catalog.AnySystem, nil, nil))

func (r rejections) add(t record) {
	q, fault := t.question()
	if fault != "" {
		return
	}
	for _, c := range candidateFor(q.call) {
		r[strings.ToLower(c.rule)] = true
	}
	for _, words := range noRules.At(q.place).Request(q.call).Commands(q.mode, false) {
		start := ""
		for n := range min(len(words), mostWords) {
			start = strings.ToLower(shellOf(q.call.Tool) + "(" + strings.Join(words[:n+1], " "))
			r[start+" *)"] = true
		}
		r[start+")"] = true
	}
}

// confirm decides the prompts again with the chosen rules. Each saved prompt is credited to the last rule that it needs,
// and each other one is added to unsaved.
func (s *judges) confirm(prompts []*prompt, chosen []candidate, unsaved tally) []result.Suggestion {
	rules, order := make([]*permission.Rule, len(chosen)), map[string]int{}
	for i, c := range chosen {
		rules[i], order[c.rule] = parse(c.rule), i
	}
	needed := parallel.Map(prompts, func(p *prompt) (kept []*permission.Rule) {
		for _, c := range slices.Concat(p.needs...) {
			if i, isChosen := order[c.rule]; isChosen {
				kept = addNew(kept, rules[i], len(rules))
			}
		}
		q, _ := p.question() // it has been asked once
		runs := func(with []*permission.Rule) bool {
			return s.judgeFor(p.profile, p.system).At(q.place).Allowing(with...).Decide(q.call, q.mode).Verdict == permission.Allow
		}
		if len(kept) == 0 || !runs(kept) {
			return nil
		}
		// A rule can match a part that runs without it, as tail does.
		slices.SortFunc(kept, func(a, b *permission.Rule) int { return order[a.Text] - order[b.Text] })
		for i := len(kept) - 1; i >= 0 && len(kept) > 1; i-- {
			if rest := slices.Delete(slices.Clone(kept), i, i+1); runs(rest) {
				kept = rest
			}
		}
		return kept
	})
	suggestions, helped := make([]result.Suggestion, len(chosen)), make([]crowd, len(chosen))
	for i, p := range prompts {
		if len(needed[i]) == 0 {
			unsaved.of(cause{Rule: p.kind}).join(p.crowd)
			continue
		}
		suggestions[order[needed[i][len(needed[i])-1].Text]].Saves += p.calls
		for _, rule := range needed[i] {
			n := order[rule.Text]
			helped[n].join(p.crowd)
			suggestions[n].Profiles = addNew(suggestions[n].Profiles, s.judgeFor(p.profile, p.system).name, math.MaxInt)
		}
	}
	for i, c := range chosen {
		suggestions[i].Rule, suggestions[i].AlsoAllows, suggestions[i].Users = c.rule, c.alsoAllows, len(helped[i].users)
		slices.Sort(suggestions[i].Profiles)
	}
	return slices.DeleteFunc(suggestions, func(s result.Suggestion) bool { return s.Users == 0 })
}
