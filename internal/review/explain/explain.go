// Package explain puts a decision, or the history of a value, into words.
package explain

import (
	"fmt"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/secret"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Explanation is the answer about a call, or about a key. Its texts hold no credentials.
type Explanation struct {
	// Verdict, Mode and Part are those of a call's Decision.
	Verdict permission.Verdict
	Mode    catalog.Mode
	Part    string
	// Reasons start with the deciding one.
	Reasons     []Reason
	Respellings []Respelling
}

// Respelling is another way to do the same, which the deciding rule does not stop.
type Respelling struct {
	Call, Verdict, Reason string
	Guard                 bool
	Sandbox               string
}

// Reason is one fact, with the rule that it is about and where that was written, if there are such.
type Reason struct {
	Kind, Text, Rule string
	Origin           tree.Origin
}

func (e *Explanation) add(kind string, at *tree.Node, rule *permission.Rule, format string, args ...any) {
	reason := Reason{Kind: kind, Text: secret.Mask(fmt.Sprintf(format, args...))}
	if at != nil {
		reason.Origin = at.Origin
	}
	if rule != nil {
		reason.Rule = secret.Mask(rule.Text)
	}
	e.Reasons = append(e.Reasons, reason)
}

// Call explains what a policy does with a call.
func Call(evaluator *permission.Evaluator, call permission.Call, mode catalog.Mode) Explanation {
	d := evaluator.Decide(call, mode)
	e := Explanation{Verdict: d.Verdict, Mode: d.Mode, Part: secret.Mask(d.Part)}
	e.add("decides", d.Node, d.Rule, "%s", d)
	for _, r := range evaluator.Beaten(call, d) {
		e.add("beaten", r.Node, r, "the %s rule %s matches too, and does not decide", r.List, r.Text)
	}
	if mode != "" && mode != d.Mode {
		e.add("caveat", evaluator.ModeLock(mode).Value, nil, "%s is switched off, so the session starts in %s", mode, d.Mode)
	}
	if d.Verdict != permission.Deny {
		e.sandbox(evaluator, call)
	}
	for _, hook := range evaluator.OtherHooks() {
		e.add("caveat", hook.Node, nil, "a hook that ccfleet does not model may block, approve or rewrite calls")
	}
	for _, other := range evaluator.Respellings(call, d) {
		e.Respellings = append(e.Respellings, Respelling{
			secret.Mask(other.Call.String()), string(other.Verdict), secret.Mask(other.String()), other.ByGuard, other.Sandbox,
		})
	}
	return e
}
