package permission

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Request is one call given to an evaluator. It caches what does not depend on the mode, and so is not safe for concurrent use.
type Request struct {
	*Evaluator
	call    Call
	subject string // of the call
	// shared, if set, keeps the work on this call for other evaluators.
	shared *Cache

	line      *line   // nil until the command is parsed
	bashRules []*Rule // of all lists, those that could match a command of the line
	approvals []*Rule // the allow rules that the latest decision met

	judged bool // the guards have seen it
	guardSays
}

type guardSays struct {
	guardAction guard.Action
	guardRule   *tree.Node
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

// command is a shell command in a place.
type command struct {
	text  string
	place Place
}

// guarded is all that one guard's verdict depends on.
type guarded struct {
	call    guard.Call
	hook    *tree.Node
	matcher string
}

func (r *Request) parsed() (_ *line, err error) {
	if r.line != nil {
		return r.line, nil
	}
	if text := r.subject; r.shared == nil {
		r.line, err = readLine(text, r.place)
	} else {
		r.line, err = r.shared.lines.Try(command{text, r.place}, func() (*line, error) { return readSharedLine(text, r.place) })
	}
	if err == nil {
		r.bashRules = r.rulesFor(r.line)
	}
	return r.line, err
}

// readSharedLine is readLine, and also fills in what a line otherwise computes on first use, so that goroutines can share it.
func readSharedLine(text string, place Place) (*line, error) {
	l, err := readLine(text, place)
	if err == nil {
		l.allText()
		for i := range l.parts {
			l.restricted(i)
		}
	}
	return l, err
}

// rulesFor returns the Bash rules whose first word is somewhere in the line. Most rules are for other programs,
// and a decision goes through the lists many times.
func (p *Evaluator) rulesFor(l *line) (rules []*Rule) {
	// The commands of a script are read apart from the line.
	keepsAll := l.has(func(each part) bool { return runsScript(each.innermost()) })
	text := l.allText()
	present := bytesIn(text)
	for _, list := range Lists {
		for _, r := range p.rules[list] {
			if r.Kind == Command && r.Tool == "Bash" &&
				(keepsAll || r.command.leadBytes&^present == 0 && strings.Contains(text, r.command.lead)) {
				rules = append(rules, r)
			}
		}
	}
	return rules
}

// bashRule is find for the rules on the commands of the request's line.
func (s *session) bashRule(list Verdict, matches func(*Rule) bool) *Rule {
	for _, r := range s.bashRules {
		if r.List == list && matches(r) && (list != Allow || !s.suspended(r)) {
			return s.met(r)
		}
	}
	return nil
}

// allText returns a text that holds the first word of each of the line's spellings.
func (l *line) allText() string {
	if l.all == "" {
		all := []string{l.text, l.flattened()}
		for _, p := range l.parts {
			for _, w := range p.words {
				if w.text != w.raw {
					all = append(all, w.text)
				}
			}
		}
		l.all = strings.Join(slices.Compact(all), " ")
	}
	return l.all
}

// bytesIn returns a set that has a bit for each byte of the text.
func bytesIn(text string) (set uint64) {
	for i := range len(text) {
		set |= 1 << (text[i] % 61) // 61 keeps the digits apart from the lower-case letters
	}
	return set
}

func (r *Request) guardsSay() (guard.Action, *tree.Node) {
	if !r.judged {
		call := guard.Call{Tool: r.call.Tool, Command: r.subject, Cwd: r.place.cwd(), Home: r.place.Home}
		if r.line != nil && r.line.text == call.Command {
			call.Parsed = r.line.tree
		}
		judge := func() (says guardSays) {
			says.guardAction, says.guardRule = client.JudgeByGuards(r.guards, call)
			return says
		}
		if r.judged = true; r.shared != nil && len(r.guards) == 1 {
			r.guardSays = r.shared.verdicts.Get(guarded{call, r.guards[0].Node, r.guards[0].Matcher}, judge)
		} else {
			r.guardSays = judge()
		}
	}
	return r.guardAction, r.guardRule
}
