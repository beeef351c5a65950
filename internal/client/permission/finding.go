package permission

import "github.com/ccfleet/ccfleet/internal/tree"

// grade is the result of a tool's own checks on a call, before the mode is applied. A greater grade wins.
type grade int

const (
	approved       grade = iota
	unapproved           // the mode, or a rule that allows the whole tool, may still approve it
	protected            // no allow rule approves it
	notModelled          // ccfleet cannot tell what the client does
	needsPerson          // a person must confirm it in every mode
	critical             // the same, and auto mode refuses it
	askRuleMatches       // an ask rule matches
	denied
)

// finding is a grade with its reason.
type finding struct {
	grade
	Decision
	bySandbox bool // it is approved for running in the sandbox
}

func because(g grade, why string) finding { return finding{grade: g, Decision: Decision{Why: why}} }

func bySetting(g grade, setting *tree.Node, why string) finding {
	return finding{grade: g, Decision: Decision{Why: why, Node: setting}}
}

var ruleGrades = map[Verdict]grade{Deny: denied, Ask: askRuleMatches, Allow: approved}

// byRule returns what a matching rule leads to. With no rule, nothing stands against the call.
func byRule(r *Rule) finding {
	if r == nil {
		return finding{}
	}
	return finding{grade: ruleGrades[r.List], Decision: Decision{Rule: r, Node: r.Node}}
}

func (f finding) on(file string) finding {
	f.File = file
	return f
}

// or returns the finding with the greater grade, or the earlier of two equals. Of two approvals, it prefers one by a rule.
func (f finding) or(other finding) finding {
	saysMore := f.Rule == nil && (other.Rule != nil || f.Why == "")
	if other.grade > f.grade || f.grade == approved && saysMore {
		return other
	}
	return f
}
