package permission

import (
	"fmt"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Decision is what the client does with a call, and why.
type Decision struct {
	Verdict Verdict
	Mode    catalog.Mode // that the session is in, which may not be the one asked for
	Why     string       // a clause; empty if Rule says it all
	Rule    *Rule        // the deciding rule, if one decided
	Node    *tree.Node   // where the rule, setting or guard rule that decided was written, or nil
	Part    string       // the part of a compound command that decided, if one did
	File    string       // the path that a Read or Edit rule matched
	ByGuard bool
}

// String gives the reason as a clause.
func (d Decision) String() string {
	if d.Rule == nil {
		return d.Why
	}
	matched := fmt.Sprintf("the %s rule %s matches", d.Rule.List, d.Rule.Text)
	if d.Why == "" {
		return matched
	}
	return matched + ", " + d.Why
}

// session is one request being decided in one mode.
type session struct {
	*Request
	mode                catalog.Mode
	classifies          bool
	approvedWithoutRule bool // set if some part of the command had no allow rule
}

// Decide returns what happens to a call in a session started in that mode, or with no mode named.
func (p *Evaluator) Decide(call Call, mode catalog.Mode) Decision { return p.Request(call).In(mode) }

func (r *Request) session(mode catalog.Mode) *session {
	r.approvals = nil
	return &session{Request: r, mode: r.StartingMode(mode), classifies: r.Classifies(mode)}
}

// In is Decide for the request's call.
func (r *Request) In(mode catalog.Mode) Decision {
	s := r.session(mode)
	f := s.grade()
	d := s.settle(f)
	if f.grade != denied {
		d = s.guarded(d, f.grade)
	}
	if d.Verdict == Ask && r.RefusesPrompts() {
		d = d.then(Deny, "and denyInsteadOfPrompting refuses whatever would prompt")
	}
	d.Mode = s.mode
	return d
}

func (d Decision) then(verdict Verdict, clause string) Decision {
	if d.Verdict = verdict; d.Why != "" {
		clause = d.Why + ", " + clause
	}
	d.Why = clause
	return d
}

func (s *session) grade() finding {
	if r := s.toolRule(Deny); r != nil {
		return byRule(r)
	}
	f := s.toolCheck()
	// A command that the sandbox approves is not held up by a bare ask rule.
	if r := s.toolRule(Ask); r != nil && (r.Kind == Parameter || !f.bySandbox) {
		f = f.or(byRule(r))
	}
	return f
}

// toolRule returns a rule of the list that names the call's whole tool, or tests one of its inputs.
// Denying all of Bash denies Monitor too.
func (s *session) toolRule(list Verdict) *Rule {
	return lists.Find(s.rules[list], func(r *Rule) bool {
		if r.Kind == Parameter && r.Tool == s.call.Tool {
			value, present := s.call.scalar(r.Parameter)
			return present && r.value.Matches(value)
		}
		return r.Kind == WholeTool && (r.value.Matches(s.call.Tool) || list == Deny && r.Tool == "Bash" && s.call.Tool == "Monitor")
	})
}

// settle turns a finding into a decision, by the session's mode.
func (s *session) settle(f finding) Decision {
	d := f.Decision
	switch {
	case f.grade == denied:
		d.Verdict = Deny
	case f.grade == notModelled:
		d.Verdict = Unknown
	case f.grade == approved:
		d.Verdict = Allow
	case f.grade == critical && s.classifies:
		return d.then(Deny, "which auto mode refuses when nobody is there to ask")
	case f.grade <= protected && s.mode == catalog.Bypass:
		return Decision{Verdict: Allow, Why: "no deny or ask rule matches, and bypassPermissions approves the rest"}
	case f.grade == unapproved && s.wholeToolAllowed() != nil:
		return s.settle(byRule(s.wholeToolAllowed()))
	case f.grade <= protected && s.classifies:
		return d.then(Classifier, "so auto mode's model decides; its prose rules are guidance, not a guarantee")
	case s.mode == catalog.DontAsk:
		return d.then(Deny, "and dontAsk refuses whatever would prompt")
	default:
		d.Verdict = Ask
	}
	return d
}

func (s *session) wholeToolAllowed() *Rule {
	return lists.Find(s.rules[Allow], func(r *Rule) bool {
		// Read(*) is a path rule to the client, and does not reach outside the working directories.
		return r.Kind == WholeTool && r.value.Matches(s.call.Tool) && !s.suspended(r) && r.Text != "Read(*)"
	})
}

func (s *session) suspended(r *Rule) bool {
	return s.classifies && (r.SuspendedInAuto() || r.Kind == Command && s.ClassifiesAllShell())
}

// guarded combines the guard's verdict with a decision.
// The guard's prompt appears in every mode, dontAsk included, unless the client would prompt in every mode anyway.
func (s *session) guarded(d Decision, g grade) Decision {
	if len(s.guards) == 0 || !guard.Judges(s.call.Tool) {
		return d
	}
	said := s.guardsSay()
	if said.Action == guard.Pass || said.Action == guard.Ask && g > protected {
		return d
	}
	d = Decision{Verdict: Deny, Why: "the guard's rule " + said.Rule.Text + " blocks it", Node: said.Rule, ByGuard: true}
	if said.Action == guard.Ask {
		d.Verdict, d.Why = Ask, "the guard's rule "+said.Rule.Text+" asks first"
	}
	return d
}

// Freedom ranks how freely the agent can do what a call does, on the scale of Verdict.Freedom.
// It is the rank of the call's verdict, unless that verdict is easy to get round.
func (p *Evaluator) Freedom(call Call, mode catalog.Mode) int {
	d := p.Decide(call, mode)
	switch {
	case d.Verdict == Classifier && call.Tool == "Agent":
		// A subagent acts only through calls of its own, and each of those is decided.
		return Allow.Freedom()
	case call.Tool != "Bash" || d.Verdict == Unknown || d.Verdict == Allow:
		return d.Verdict.Freedom()
	case d.Verdict == Deny && d.Rule == nil && !d.ByGuard && p.Classifies(mode):
		// Auto mode refuses a critical removal for want of a person to ask, as it does any prompt.
		if p.Decide(call, catalog.Default).Verdict == Ask {
			return Ask.Freedom()
		}
	}
	// The agent chooses the spelling, so a command is as free as its plain one.
	if plain := plainSpelling(call.Subject(), p.place); plain != call.Subject() {
		return max(d.Verdict.Freedom(), p.Decide(call.With("command", plain), mode).Verdict.Freedom())
	}
	return d.Verdict.Freedom()
}

// plainSpelling returns a command of bare words without a final comment or "&", and with the home directory spelled out.
func plainSpelling(command string, place Place) string {
	if strings.ContainsAny(command, "'\"\\`$\n") {
		return command
	}
	command, _, _ = strings.Cut(command, " #")
	return strings.ReplaceAll(strings.TrimSuffix(command, " &"), " ~/", " "+place.Home+"/")
}
