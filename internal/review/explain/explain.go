// Package explain puts a decision, or the history of a value, into words.
package explain

import (
	"fmt"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/secret"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// answer collects an explanation. Every text is masked, so that it holds no credential.
type answer struct{ result.Explanation }

func (e *answer) add(kind string, at *tree.Node, rule *permission.Rule, format string, args ...any) {
	reason := result.Reason{Kind: kind, Text: secret.Mask(fmt.Sprintf(format, args...))}
	if at != nil {
		reason.File, reason.Line, reason.Column = at.File, int(at.Line), int(at.Column)
		reason.Owner, reason.Derived = at.Owner, at.Derived.Why()
	}
	if rule != nil {
		reason.Rule = secret.Mask(rule.Text)
	}
	e.Reasons = append(e.Reasons, reason)
}

// Call explains what a policy does with a call.
func Call(evaluator *permission.Evaluator, call permission.Call, mode catalog.Mode) result.Explanation {
	d := evaluator.Decide(call, mode)
	e := answer{result.Explanation{Verdict: string(d.Verdict), Mode: string(d.Mode), Part: secret.Mask(d.Part)}}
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
		e.Respellings = append(e.Respellings, result.Respelling{
			Call: secret.Mask(other.Call.String()), Verdict: string(other.Verdict), Reason: secret.Mask(other.String()),
			Guard: other.ByGuard, Sandbox: other.Sandbox,
		})
	}
	return e.Explanation
}
