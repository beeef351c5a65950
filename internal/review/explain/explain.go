// Package explain puts a decision, or the history of a value, into words.
package explain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/obstacle"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/secret"
	"github.com/ccfleet/ccfleet/internal/text"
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
	request := evaluator.Request(call)
	d := request.In(mode)
	e := answer{result.Explanation{Verdict: string(d.Verdict), Mode: string(d.Mode), Part: secret.Mask(d.Part)}}
	e.add("decides", d.Node, d.Rule, "%s", d)
	for _, r := range evaluator.Beaten(call, d) {
		e.add("beaten", r.Node, r, "the %s rule %s matches too, and does not decide", r.List, r.Text)
	}
	if mode != "" && mode != d.Mode {
		e.add("caveat", evaluator.ModeLock(mode).Value, nil, "%s is switched off, so the session starts in %s", mode, d.Mode)
	}
	host := call.Host()
	for _, o := range obstacle.NewModel(evaluator.View).Find(request, d) {
		host = cmp.Or(host, o.Host)
		if e.Breaks = e.Breaks || !o.Waits; o.Waits {
			e.add("sandbox", o.By, nil, "the sandbox will hold it up: %s", o.Text)
		} else {
			e.add("sandbox", o.By, nil, "the sandbox will break it: %s", o.Text)
		}
	}
	if e.Breaks && evaluator.Sandbox().MayLeave() {
		e.add("sandbox", nil, nil, "the model may then ask to run it outside the sandbox")
	}
	if guards := evaluator.Guards(); len(guards) > 0 && (e.Breaks || d.Verdict == permission.Deny || d.ByGuard) {
		place := evaluator.Place()
		judged := guard.Call{Tool: call.Tool, Command: call.Subject(), Cwd: place.Project, Home: place.Home}
		e.Advice = secret.Mask(guards[0].Says(judged, host))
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

// Key explains where each value at or below a dotted key came from. The error is for a key that does not exist.
func Key(stack client.Stack, key string) (result.Explanation, error) {
	e := answer{result.Explanation{Key: key}}
	entry := catalog.Lookup(key)
	var read client.Stack
	for _, layer := range stack {
		if entry.ReadIn(layer.Scope) {
			read = append(read, layer)
		}
	}
	switch value := find(read.Joined(), key); {
	case value != nil:
		e.value(key, value)
	case entry == nil:
		parent, names := catalog.Root(), strings.Split(key, ".")
		for len(names) > 1 && parent.Child(names[0]) != nil {
			parent, names = parent.Child(names[0]), names[1:]
		}
		return e.Explanation, fmt.Errorf("there is no key %q. %s", key, text.Suggest(names[0], parent.ChildNames()))
	default:
		e.add("value", nil, nil, "%s is not set, so the client's default holds", key)
	}
	for _, layer := range stack {
		if value := find(layer.Settings, key); value != nil && !entry.ReadIn(layer.Scope) {
			e.add("overridden", value, nil, "the client does not read %s from %s settings", key, layer.Scope)
		}
	}
	return e.Explanation, nil
}

// find is Lookup for keys that may hold dots themselves.
func find(object *tree.Node, key string) *tree.Node {
	for _, field := range object.Members() {
		if field.Name == key {
			return field.Value
		}
		if rest, below := strings.CutPrefix(key, field.Name+"."); below && find(field.Value, rest) != nil {
			return find(field.Value, rest)
		}
	}
	return nil
}

func (e *answer) value(key string, value *tree.Node) {
	say := func(kind string, node *tree.Node, verb string) {
		e.add(kind, node, nil, "%s %s %s", key, verb, secret.Show(key, node))
	}
	for _, field := range value.SortedMembers() {
		e.value(key+"."+field.Name, field.Value)
	}
	for _, entry := range value.Items {
		say("value", entry, "has")
	}
	if len(value.Items)+len(value.Fields) == 0 {
		say("value", value, "=")
	}
	for earlier := value.Overrode; earlier != nil; earlier = earlier.Overrode {
		say("overridden", earlier, "was")
	}
}
