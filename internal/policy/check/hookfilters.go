package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	hookNeverFires = diag.Define("hook-never-fires", diag.Warning)
	hookBashOnly   = diag.Define("hook-bash-only", diag.Warning)
	matcherIgnored = diag.Define("hook-matcher-ignored", diag.Note)
)

var (
	// plainNames is a matcher that the client compares exactly. Any other is a regular expression.
	plainNames = regexp.MustCompile(`^[\w|, -]+$`)
	// seesInput matches a matcher that tries to test the call's input too, and captures the tool's name.
	seesInput = regexp.MustCompile(`(?:^\^?|\|)(Bash|PowerShell|Read|Edit|Write|WebFetch|Agent|Task|Skill)(\([^()]*\)|[:.][^|()]*)`)
	// notAName matches a matcher that looks like an expression or a file glob, and so cannot be a tool's name.
	notAName = regexp.MustCompile(`^[^|\[]*([="/]|\\\.)[^|]*$`)
)

func namesIn(matcher string) []string {
	return lists.Map(strings.FieldsFunc(matcher, func(r rune) bool { return r == '|' || r == ',' }), strings.TrimSpace)
}

// matcher reports a group's matcher that picks less, or more, than it seems to.
func (c hookCheck) matcher(matcher *tree.Node) {
	values, ofTools := catalog.HookFields()[c.Event].Causes, catalog.EventIs(c.Event, catalog.OfTools)
	switch found := text.FindLookAlikes(matcher.Text, true); {
	case matcher.Text == "*" || matcher.Text == ".*":
	case catalog.EventIs(c.Event, catalog.Unmatched):
		c.add(matcherIgnored, matcher, "%s has no matcher", c.Event).
			Detail("The client ignores it, and runs the hooks every time. Remove it, and test the event's input in the hook.")
	case found != nil:
		c.pasted(matcher, c.key(), found)
	case !plainNames.MatchString(matcher.Text):
		if ofTools {
			c.toolExpression(matcher)
		}
	case ofTools:
		c.toolNames(matcher)
	case values != nil:
		for _, name := range namesIn(matcher.Text) {
			if !slices.Contains(values, name) {
				c.add(hookNeverFires, matcher, "the matcher's %q never fires", name).
					Detail("For %s it is compared with the cause of the event. %s", c.Event, text.Suggest(name, values))
			}
		}
	}
}

func (c hookCheck) toolExpression(matcher *tree.Node) {
	add := func(format string, args ...any) {
		c.add(hookNeverFires, matcher, "the matcher %s never fires", matcher).Detail(format, args...)
	}
	const nameOnly = "A matcher sees only the tool's name. "
	for _, form := range seesInput.FindAllStringSubmatch(matcher.Text, -1) {
		if expression, err := regexp.Compile(form[1] + form[2]); err != nil ||
			!slices.ContainsFunc(permission.Tools(), expression.MatchString) {
			add(nameOnly+`Write %q, and put the rule in the hook's "if".`, form[1])
			return
		}
	}
	switch {
	case notAName.MatchString(matcher.Text):
		add(nameOnly + `Name the tools, as in "Edit|Write", and put a rule in the hook's "if".`)
	case catalog.IsNoRegexp(matcher.Text), strings.HasPrefix(matcher.Text, "(?i)"):
		add(`It is not a regular expression of JavaScript. Write ".*" for any text, and no flags.`)
	}
}

func (c hookCheck) toolNames(matcher *tree.Node) {
	names, tools := namesIn(matcher.Text), permission.Tools()
	for _, name := range names {
		add := func(format string, args ...any) {
			c.add(hookNeverFires, matcher, "the matcher's %q never fires", name).Detail(format, args...)
		}
		switch meant := slipFor(name, tools); {
		case slices.Contains(tools, name):
		case strings.Contains(name, " "):
			add(`Names are compared exactly, and a space does not separate them. Write "|" between them.`)
		case strings.HasPrefix(name, "mcp__") && strings.Count(strings.TrimSuffix(name, "__"), "__") < 2:
			add("Names are compared exactly, and this is a server's. Write %q for all its tools.", strings.TrimSuffix(name, "__")+"__.*")
		case meant != "" && len(name) > len("LS") && !slices.Contains(names, meant):
			add("Names are compared exactly. Write %q.", meant)
		}
	}
	seesPowerShell := slices.ContainsFunc(c.view.Written(catalog.KeyPreToolUse).Entries(), func(group *tree.Node) bool {
		return strings.Contains(group.Get("matcher").Str(), "PowerShell")
	})
	if c.Event == catalog.PreToolUse && slices.Contains(names, "Bash") && !seesPowerShell {
		c.add(hookBashOnly, matcher, "the hook sees Bash, but not PowerShell").
			Detail("Where the client has its PowerShell tool, as on Windows, those commands go unchecked. Write %q.",
				matcher.Text+"|PowerShell").LowerIf(c.view.SwitchedOn(catalog.EnvPowerShell) == nil, diag.Note)
	}
}

// joinedRules finds a second rule or tool in a condition.
var joinedRules = regexp.MustCompile(`\)\s*(\|\|?|,|&&|\s(?i:or|and)\s|\s)\s*!?([A-Z]\w*|mcp__[\w*-]+)(\(|$)|` +
	`^[\w*-]+\s*[|,]`)

// condition reports a hook's "if" that no call meets.
func (c hookCheck) condition(condition *tree.Node) {
	add := func(format string, args ...any) {
		c.add(hookNeverFires, condition, "the condition %s is never met", condition).Detail(format, args...)
	}
	// Unlike a permission rule, a condition may give a path with any file tool's name, and then applies to that tool alone.
	written := permission.ParseRule(condition.Text, permission.Deny)
	rule := permission.ParseRule(written.UnderItsTool(), permission.Deny)
	switch found, fault := text.FindLookAlikes(condition.Text, true), rule.Fault; {
	case !catalog.EventIs(c.Event, catalog.OfTools):
		add(`%s has no call to test, so a hook with "if" never runs. Remove it.`, c.Event)
	case found != nil:
		c.pasted(condition, c.key(), found)
	case joinedRules.MatchString(condition.Text):
		add(`"if" takes one rule, with no operators. Repeat the hook for each rule.`)
	case otherNotation(rule) != "":
		add("%s", otherNotation(rule))
	case fault != nil && fault.Problem != permission.Misleading:
		add(`"if" takes a permission rule, and %s. %s`, fault.Why, fault.Fix)
	case plainNames.MatchString(c.Matcher) && !strings.HasPrefix(written.Tool, "mcp__") && !strings.Contains(written.Tool, "*") &&
		!slices.ContainsFunc(namesIn(c.Matcher), func(name string) bool {
			return permission.ParseRule(name, permission.Deny).Tool == written.Tool
		}):
		add("It is about %s, which the matcher does not let through. Name the same tool in both.", written.Tool)
	}
}
