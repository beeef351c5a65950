package audit

import (
	"fmt"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/obstacle"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/secret"
	"github.com/ccfleet/ccfleet/internal/text"
)

// risk ranks a verdict for the question "who can?". Unknown ranks just below allow, since it may be allow. No verdict ranks lowest.
func risk(v permission.Verdict) int {
	if v == permission.Unknown {
		return 2*permission.Allow.Freedom() - 1
	}
	return 2 * v.Freedom()
}

// can returns the call's loosest verdict in any mode that the profile permits, whatever a person's own files add.
func (s subject) can(call permission.Call) result.Cell {
	evaluator := s.Fleet.Rules.Evaluator(permission.ExamplePlace, s.view)
	loosest, where := loosestOf(evaluator, call)
	if s.User != nil || s.Project != nil {
		withSnippets := s.Evaluator(s.view.System(), resolve.Snippets...)
		if d, modes := loosestOf(withSnippets, call); risk(d.Verdict) > risk(loosest.Verdict) {
			loosest, where = d, modes+", with the snippets"
		}
	}
	sentences := []string{secret.Mask("In " + where + ": " + loosest.String() + ".")}
	written, verdict, by := loosest.Verdict, loosest.Verdict, ""
	for _, own := range evaluator.Reopenings(call, s.MCP) {
		if d, _ := loosestOf(own.Evaluator, call); risk(d.Verdict) > risk(verdict) {
			verdict, by = d.Verdict, own.By
		}
	}
	if by != "" {
		sentences = append(sentences, fmt.Sprintf("That is %s, and a person's own settings can make it %s with %s.", written, verdict, by))
	}
	if o := obstacle.NewModel(s.view).Breaking(evaluator.Request(call), loosest); o != nil {
		sentences = append(sentences, secret.Mask("The sandbox will break it: "+o.Text+"."))
	} else if verdict == permission.Deny && loosest.Rule != nil && loosest.Rule.Kind == permission.Path {
		sentences = append(sentences, s.wayToFiles())
	} else if len(evaluator.Request(call).Confined()) > 0 {
		hidden := lists.Map(s.view.Sandbox().HiddenVariables(), catalog.CredentialVariable)
		named := lists.Filter(hidden, func(name string) bool { return strings.Contains(call.Subject(), name) })
		sentences = append(sentences, listed("The sandbox hides from it", named))
	}
	level := result.Partial
	switch {
	case verdict == permission.Allow:
		level = result.Open
	case verdict == permission.Deny && len(s.unsealed) > 0:
		sentences = append(sentences, unsealedCaveat)
	case verdict == permission.Deny:
		if level = result.Closed; s.unguarded() {
			sentences = append(sentences, unguardedCaveat)
		}
	}
	return s.cell(level, string(verdict), loosest.Node, sentences...)
}

// loosestOf returns the loosest decision, and names the modes that give its verdict.
func loosestOf(evaluator *permission.Evaluator, call permission.Call) (loosest permission.Decision, where string) {
	var modes []string
	for _, mode := range evaluator.Modes() {
		switch d := evaluator.Decide(call, mode); {
		case d.Verdict == loosest.Verdict:
			modes = append(modes, string(mode))
		case risk(d.Verdict) > risk(loosest.Verdict):
			loosest, modes = d, []string{string(mode)}
		}
	}
	if len(modes) == len(evaluator.Modes()) {
		return loosest, "every mode"
	}
	return loosest, text.Series(modes, "or") + " mode"
}

// wayToFiles says how a command can open a file that the rules deny, or returns "".
func (s subject) wayToFiles() string {
	sandbox := s.view.Sandbox()
	if s.boundary.Enforced() && !sandbox.On() {
		return "A script can still open it, if it lies in the isolated environment and is not hidden there."
	} else if !sandbox.On() || !sandbox.ConfinesFiles() {
		return "With no sandbox for files, a script can still open it."
	} else if excluded := lists.Unique(append(s.escapes(), sandbox.Excluded().Strings()...)); excluded != nil {
		return secret.Mask("These commands leave the sandbox, so it hides nothing from them: " + text.Some(excluded) + ".")
	}
	return ""
}
