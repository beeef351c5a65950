// Package explain puts a decision, or the history of a value, into words.
package explain

import (
	"fmt"

	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/secret"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Explanation is the answer about a call or a key. Its JSON form is a contract.
type Explanation struct {
	// Verdict is deny, ask, allow, classifier or unknown. It is empty for a key.
	Verdict string `json:"verdict,omitempty"`
	Mode    string `json:"mode,omitempty"`
	Part    string `json:"part,omitempty"` // of a compound command, the one that decided
	Key     string `json:"key,omitempty"`
	// Reasons start with the deciding one.
	Reasons     []Reason     `json:"reasons"`
	Respellings []Respelling `json:"respellings,omitempty"`
	// Diagnostics are the faults that kept a file or profile from being read.
	Diagnostics diag.List `json:"diagnostics,omitempty"`
}

// Reason is one fact, with the place where it was written if there is one.
type Reason struct {
	// Kind is decides, beaten or caveat for a call, and value or overridden for a key.
	Kind    string `json:"kind"`
	Text    string `json:"text"`
	Rule    string `json:"rule,omitempty"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
	Owner   string `json:"owner,omitempty"`   // the profile or fragment that wrote it
	Derived string `json:"derived,omitempty"` // why the compiler added it
}

// Respelling is another way to do the same, which the deciding rule does not stop.
type Respelling struct {
	Call    string `json:"call"`
	Verdict string `json:"verdict"`
	Reason  string `json:"reason"`
	Guard   bool   `json:"caught_by_guard"`
	Sandbox string `json:"sandbox"`
}

func (e *Explanation) add(kind string, at *tree.Node, rule *permission.Rule, format string, args ...any) {
	reason := Reason{Kind: kind, Text: secret.Mask(fmt.Sprintf(format, args...))}
	if at != nil {
		reason.File, reason.Line, reason.Column, reason.Owner, reason.Derived = at.File, int(at.Line), int(at.Column), at.Owner, at.Derived
	}
	if rule != nil {
		reason.Rule = secret.Mask(rule.Text)
	}
	e.Reasons = append(e.Reasons, reason)
}

// Call explains what a policy does with a call.
func Call(policy *permission.Policy, call permission.Call, mode permission.Mode) Explanation {
	d := policy.Decide(call, mode)
	e := Explanation{Verdict: string(d.Verdict), Mode: string(d.Mode), Part: secret.Mask(d.Part)}
	e.add("decides", d.Node, d.Rule, "%s", d)
	for _, r := range policy.Beaten(call, d) {
		e.add("beaten", r.Node, r, "the %s rule %s matches too, and does not decide", r.List, r.Text)
	}
	if mode != "" && mode != d.Mode {
		e.add("caveat", policy.Lock(mode), nil, "%s is switched off, so the session starts in %s", mode, d.Mode)
	}
	for _, hook := range policy.OtherHooks() {
		e.add("caveat", hook, nil, "a hook that ccfleet does not model may block, approve or rewrite calls")
	}
	for _, other := range policy.Respellings(call, d) {
		e.Respellings = append(e.Respellings, Respelling{secret.Mask(other.Call.String()), string(other.Verdict), secret.Mask(other.String()), other.ByGuard, other.Sandbox})
	}
	return e
}
