package permission

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
)

// met notes that a rule has matched, so that Deciders can list it if it is an allow rule. It returns the rule, which may be nil.
func (s *session) met(r *Rule) *Rule {
	if r != nil && r.List == Allow && !slices.Contains(s.approvals, r) {
		s.approvals = append(s.approvals, r)
	}
	return r
}

// Deciders returns the rules behind the request's latest decision. For an allowed line, those include the rule for each part.
func (r *Request) Deciders(d Decision) []*Rule {
	others := lists.Filter(r.approvals, func(other *Rule) bool { return d.Verdict == Allow && other != d.Rule })
	if d.Rule == nil {
		return others
	}
	return append([]*Rule{d.Rule}, others...)
}

// Commands returns the simple commands of a shell call as allow rules see them, each as its written words.
// With onlyUnapproved it leaves out those that a rule, or the client itself, approves in that mode.
func (r *Request) Commands(mode catalog.Mode, onlyUnapproved bool) (commands [][]string) {
	add := func(words []word, f finding) {
		if len(words) > 0 && (!onlyUnapproved || f.grade != approved) {
			commands = append(commands, lists.Map(words, func(w word) string { return w.raw }))
		}
	}
	switch s := r.session(mode); r.call.Tool {
	case "PowerShell":
		all, _ := readPowerShell(r.subject)
		for _, c := range all {
			add(c.words, s.plainCommand(c))
		}
	case "Bash", "Monitor":
		if l, err := r.parsed(); err == nil {
			for _, p := range l.parts {
				add(p.seenByAllowRules(), s.approvePart(l, p))
			}
		}
	}
	return commands
}
