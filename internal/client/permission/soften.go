package permission

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
)

// Deny beats ask, but for two cases in Bash. The client tries the rules that spell a command out before any
// wildcard, and the commands of a line before the line as a whole. An ask rule that is found so ends the search.

func (s spellings) spelledOutBy(r *Rule) bool {
	return r.command.literal != "" && slices.ContainsFunc(s, func(one spelling) bool { return one.text == r.command.literal })
}

// softened returns the prompt that takes the place of a part's denial, or else the denial.
func (s *session) softened(l *line, part spellings, denial finding) finding {
	first := s.denyOrAsk(part.spelledOutBy)
	// The denial stands in a line that the client doubts, one that stays in the sandbox, and one that removes a critical path.
	if first.grade != askRuleMatches || l.doubts() != "" || s.confined(l) && !s.escapes() || s.removals(l, 0, false).grade > approved {
		return denial
	}
	first.Why = "and since it spells the command out, the client never comes to the deny rule " + denial.Rule.Text
	return first
}

// Softening is how an ask rule turns what a deny rule matches into a prompt.
type Softening struct {
	Call Call
	// OfCommand is set if the call is one simple command, and not a line of several.
	OfCommand bool
}

// HoldsIn reports whether the ask rule still decides the call among all of an evaluator's rules, in the sandbox or on a retry outside.
func (s *Softening) HoldsIn(p *Evaluator, ask *Rule) bool {
	retry := s.Call.withJSON(leavesSandbox, json.RawMessage("true"))
	return p.Decide(s.Call, catalog.Default).Rule == ask || p.Decide(retry, catalog.Default).Rule == ask
}

// Literal returns the one command that a Command rule spells out with no wildcard, or "".
func (r *Rule) Literal() string { return r.command.literal }

// SameLiteral reports whether both rules spell out one command.
func (r *Rule) SameLiteral(other *Rule) bool {
	return r.Literal() != "" && r.Tool == other.Tool && r.Literal() == other.Literal()
}

// Softens returns a call that deny matches but that only prompts, because r, an ask rule, is found first. It returns nil if there is none.
// BehindWrapper covers the remaining case.
func (r *Rule) Softens(deny *Rule) *Softening {
	if r.Kind != Command || deny.Kind != Command || r.Tool != "Bash" || deny.Tool != "Bash" {
		return nil
	}
	for _, s := range r.samples() {
		if s.parts.match(deny) && r.promptsDespite(deny, s.call) {
			return &Softening{s.call, true}
		}
	}
	for _, s := range deny.samples() {
		if s.parts.match(r) && r.promptsDespite(deny, s.call) {
			return &Softening{s.call, false}
		}
	}
	return nil
}

// sample is a call, and the spellings of all its commands.
type sample struct {
	call  Call
	parts spellings
}

// samples returns the command that an ask rule spells out, or example pipelines that a deny rule matches.
// They are cached, since each ask rule is tried against each deny rule.
func (r *Rule) samples() []sample {
	if known := r.sampled.Load(); known != nil {
		return *known
	}
	var calls []Call
	if r.List == Ask && r.Literal() != "" {
		calls = []Call{NewCall("Bash", r.Literal())}
	} else if r.List == Deny && strings.Contains(r.Spec, "|") {
		calls = r.Examples(ExamplePlace)
	}
	samples := make([]sample, len(calls))
	for i, call := range calls {
		samples[i].call = call
		if l, err := readLine(call.Subject(), ExamplePlace); err == nil {
			samples[i].parts = lists.FlatMap(l.parts, func(p part) []spelling { return p.spellingsToRestrict() })
		}
	}
	r.sampled.Store(&samples)
	return samples
}

// BehindWrapper returns the command that r, an ask rule, spells out, put behind a wrapper that deny matches, as in
// "sudo COMMAND". The client prompts for that too. ok is false if deny is no such rule.
func (r *Rule) BehindWrapper(deny *Rule) (call Call, ok bool) {
	if r.Literal() == "" || r.Tool != "Bash" || deny.Kind != Command || deny.Tool != "Bash" || deny.Literal() != "" {
		return Call{}, false
	}
	line := deny.command.pieces.Fill(r.Literal())
	if deny.command.bare != "" {
		line = deny.command.bare + " " + r.Literal()
	}
	first, _, _ := strings.Cut(line, " ")
	if !wrappers.Defines(first) && !strings.Contains(first, "=") {
		return Call{}, false
	}
	// Some wrappers take an operand before the command.
	for _, line := range []string{line, strings.Replace(line, r.Literal(), "5 "+r.Literal(), 1)} {
		if call = NewCall("Bash", line); r.promptsDespite(deny, call) {
			return call, true
		}
	}
	return Call{}, false
}

func (r *Rule) promptsDespite(deny *Rule, call Call) bool {
	p := NewEvaluator(ExamplePlace, noSettings)
	return p.withOnly(deny).Decide(call, catalog.Default).Verdict == Deny &&
		p.withOnly(deny, r).Decide(call, catalog.Default).Verdict == Ask
}
