package permission

import (
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/guard"
)

// Request is one call given to an evaluator. It caches what does not depend on the mode, and so is not safe for concurrent use.
type Request struct {
	*Evaluator
	call    Call
	subject string // of the call
	// shared, if set, keeps the work on this call for other evaluators.
	shared *Cache

	line      *line                // nil until the command is parsed
	bashRules []*Rule              // of all lists, those that could match a command of the line
	approvals []*Rule              // the allow rules that the latest decision met
	verdict   *client.GuardVerdict // nil until the guards have seen the call
}

// Request prepares a call to be decided in several modes.
func (p *Evaluator) Request(call Call) *Request {
	return &Request{Evaluator: p, call: call, subject: call.Subject()}
}

// Request is [Evaluator.Request] for a call that many evaluators decide. The cache keeps the work that they share.
func (c *Cache) Request(p *Evaluator, call Call) *Request {
	r := p.Request(call)
	r.shared = c
	return r
}

func (r *Request) parsed() (_ *line, err error) {
	if r.line != nil {
		return r.line, nil
	}
	if r.line, err = r.shared.line(r.subject, r.place); err == nil {
		r.bashRules = r.rulesFor(r.line)
	}
	return r.line, err
}

// rulesFor returns the Bash rules whose first word is somewhere in the line. Most rules are for other programs,
// and a decision goes through the lists many times.
func (p *Evaluator) rulesFor(l *line) (rules []*Rule) {
	// The commands of a script are read apart from the line.
	keepsAll := l.has(func(each part) bool { return runsScript(each.innermost()) })
	present := bytesIn(l.leads)
	for _, list := range Lists {
		for _, r := range p.rules[list] {
			if r.Kind == Command && r.Tool == "Bash" &&
				(keepsAll || r.command.leadBytes&^present == 0 && strings.Contains(l.leads, r.command.lead)) {
				rules = append(rules, r)
			}
		}
	}
	return rules
}

// bytesIn returns a set that has a bit for each byte of the text.
func bytesIn(text string) (set uint64) {
	for i := range len(text) {
		set |= 1 << (text[i] % 61) // 61 keeps the digits apart from the lower-case letters
	}
	return set
}

func (r *Request) guardsSay() *client.GuardVerdict {
	if r.verdict == nil {
		call := guard.Call{Tool: r.call.Tool, Command: r.subject, Cwd: r.place.cwd(), Home: r.place.Home}
		if r.line != nil && r.line.text == call.Command {
			call.Parsed = r.line.tree
		}
		r.verdict = new(r.shared.verdict(r.guards, call))
	}
	return r.verdict
}
