package check

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/shell"
	"github.com/ccfleet/ccfleet/internal/text"
)

var (
	hookUnknownField  = diag.Define("hook-unknown-field", diag.Warning)
	hookOutputIgnored = diag.Define("hook-output-ignored", diag.Warning)
)

var (
	// jqOnInput captures the first stage of a filter that jq applies to its standard input, and to no file.
	jqOnInput = regexp.MustCompile(`^(?:\S*/)?jq\n(?:(?:-[rec]+|--raw-output)\n)*([^-|\n][^|\n]*)(?:\|[^\n]*)?$`)
	jqString  = regexp.MustCompile(`"(?:[^"\\]|\\[^(])*"`)
	jqField   = regexp.MustCompile(`(?:^|[\s(,:\[/])\.([A-Za-z_]\w*)(?:\.(\w+))?`)
	// parsedField finds a field that Python takes straight from the standard input.
	parsedField = regexp.MustCompile(`json\.load\(sys\.stdin\)(?:\.get\(|\[)["'](\w+)()`)
	passesOn    = regexp.MustCompile(`^(?:<<< *|echo |printf \S+ )"?\$\{?(\w+)\}?"?$`)
)

// isEvent reports whether a command or a redirection supplies the event: the hook's own input, or a variable that holds it.
func (s hookScript) isEvent(source syntax.Node) bool {
	written := shell.Source(s.text, source)
	variable := passesOn.FindStringSubmatch(written)
	return written == "cat" || variable != nil && strings.Contains(strings.ReplaceAll(s.text, `"`, ""), variable[1]+"=$(cat)")
}

// reads reports the fields that a script takes from its event, and that the event does not have.
func (s hookScript) reads(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.BinaryCmd:
			if n.Op == syntax.Pipe && !s.isEvent(n.X) {
				s.reads(n.X)
				return false
			}
		case *syntax.Stmt:
			return !slices.ContainsFunc(n.Redirs, func(r *syntax.Redirect) bool { return r.Op.String()[0] == '<' && !s.isEvent(r) })
		case *syntax.CallExpr:
			call := strings.Join(s.words(n), "\n")
			if filter := jqOnInput.FindStringSubmatch(call); filter != nil {
				bare := jqString.ReplaceAllString(filter[1], "")
				s.fields(jqField.FindAllStringSubmatch(bare, text.MostHints), strings.Contains(bare, "//"))
			} else if strings.HasPrefix(call, "python") {
				s.fields(parsedField.FindAllStringSubmatch(call, 1), false)
			}
		}
		return true
	})
}

// fields checks paths of one or two names. Where they are alternatives, one that exists is enough.
func (s hookScript) fields(paths [][]string, alternatives bool) {
	own, common := catalog.HookFields()[s.Event].Input, catalog.HookFields()[catalog.AnyEvent].Input
	input, allKnown := []string{}, s.Matcher != ""
	for _, tool := range namesIn(s.Matcher) {
		fields := catalog.HookFields()[tool].Input
		input, allKnown = append(input, fields...), allKnown && fields != nil
	}
	var missing string
	var known []string
	for _, path := range paths {
		switch {
		case own != nil && !slices.Contains(own, path[1]) && !slices.Contains(common, path[1]):
			missing, known = path[1], own
		case path[1] == "tool_input" && path[2] != "" && allKnown && !slices.Contains(input, path[2]):
			missing, known = "tool_input."+path[2], lists.SortedSet(input)
		case alternatives:
			return
		}
	}
	if missing != "" {
		s.add(hookUnknownField, s.Command(), "this %s event has no field %s", s.Event, missing).
			Detail("The hook gets null, and carries on as if all were well. The fields there are %s.", text.Series(known, "and"))
	}
}

var (
	printer = regexp.MustCompile(`^(echo|printf|cat|jq|python[\d.]*|node) `)
	// member finds a key of an object, as JSON, jq, Python and JavaScript write it, and its value if that is a quoted word.
	member       = regexp.MustCompile(`[{,]\s*\\*["']?(\w+)\\*["']?\s*:\s*(?:\\*["'](\w+)\\*["'])?`)
	innerVerdict = regexp.MustCompile(`hookSpecificOutput[^{}]*\{[^{}]*\bdecision\W+block`)
)

// prints reports the JSON that a script prints and the client does not act on. It passes over what goes to a file or a program.
func (s hookScript) prints(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if pipe, ok := node.(*syntax.BinaryCmd); ok && pipe.Op == syntax.Pipe {
			s.prints(pipe.Y)
			return false
		}
		statement, ok := node.(*syntax.Stmt)
		if !ok {
			return true
		}
		printed, toErrors := shell.Source(s.text, statement), false
		for _, r := range statement.Redirs {
			if r.Hdoc != nil {
				printed += shell.Source(s.text, r.Hdoc)
			} else if toErrors = r.Word.Lit() == "2"; !toErrors && (r.N == nil || r.N.Value == "1") {
				return false
			}
		}
		_, isCall := statement.Cmd.(*syntax.CallExpr)
		if !isCall || !printer.MatchString(printed) {
			return !isCall
		} else if summary := s.ignored(printed, toErrors); summary != "" {
			s.add(hookOutputIgnored, s.Command(), "%s", summary).
				Detail("The client does not act on this output. Print %s on standard output.",
					cmp.Or(catalog.HookFields()[s.Event].Example, catalog.HookFields()[catalog.AnyEvent].Example))
		}
		return false
	})
}

// ignored says why the client does not act on an object that is printed, or returns "".
func (s hookScript) ignored(printed string, toErrors bool) string {
	members := map[string]string{}
	for _, found := range member.FindAllStringSubmatch(printed, -1) {
		members[found[1]] = found[2]
	}
	has := func(name string) bool { _, found := members[name]; return found }
	takes := catalog.HookFields()[s.Event].Output
	switch name, decides := members["hookEventName"], has("permissionDecision") || has("decision") || has("block"); {
	case decides && strings.Contains(s.text, "exit 2"), toErrors && !decides: // the status blocks, or it is a message
		return ""
	case toErrors:
		return "the hook prints its decision on standard error"
	case has("hookSpecificOutput") && !strings.Contains(s.text, "hookEventName"), name != "" && name != s.Event:
		return "hookSpecificOutput needs the hookEventName " + s.Event
	case !slices.Contains([]string{"", "allow", "deny", "ask", "defer"}, members["permissionDecision"]):
		return "permissionDecision cannot be " + members["permissionDecision"]
	case !slices.Contains([]string{"", "approve", "block"}, members["decision"]),
		members["decision"] != "" && slices.Contains(takes, "decision"):
		return "decision cannot be " + members["decision"]
	case innerVerdict.MatchString(printed):
		return `"decision": "block" does not count inside hookSpecificOutput`
	case has("block") && !has("decision") && !has("hookSpecificOutput"):
		return "a hook's output has no field block"
	}
	for _, name := range []string{"permissionDecision", "behavior", "updatedInput", "additionalContext"} {
		if has(name) && !strings.Contains(s.text, "hookSpecificOutput") {
			return name + " counts only inside hookSpecificOutput"
		} else if has(name) && !slices.Contains(takes, name) && (name == "permissionDecision" || !slices.Contains(takes, "decision")) {
			return s.Event + " takes no " + name
		}
	}
	return ""
}
