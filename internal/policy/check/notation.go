package check

import (
	"regexp"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/permission"
)

const oneAtATime = "A rule holds one pattern, with no lists or alternatives. Write a rule for each."

// notations are the ways of writing a pattern that other tools know, and that the client takes letter by letter.
// A command is tested without its quoted parts.
var notations = []struct {
	kind    permission.Kind
	pattern *regexp.Regexp
	detail  string
}{
	{permission.Command, regexp.MustCompile(`^[^(]*\)[\s,|]*[A-Z]\w+\(|\*\s*,\s*\w|(^| )\([\w-]+(\|[\w-]+)+\)`), oneAtATime},
	{permission.Path, regexp.MustCompile(`^[^(]*\)[\s,|]*[A-Z]\w+\(|^[^{]*(, [.*~/]|\*,)|\|`), oneAtATime},
	{permission.Command, regexp.MustCompile(`^\^|\\s[+*]|\w\.\*--?\w`), "A pattern is no regular expression. Write * for any text."},
	{permission.Path, regexp.MustCompile(`^\^|^\.\*.*\\\.|\\\.\w+\$$`), "A pattern is no regular expression. Write it as in .gitignore."},
	{permission.Path, regexp.MustCompile(`^(".*"|'.*'|\s.*)$`), "Quotes and blanks round a path are part of its name. Remove them."},
}

// otherNotation explains why a rule is written in a notation that the client lacks, or returns "".
func otherNotation(rule *permission.Rule) string {
	if strings.HasPrefix(rule.Tool, "mcp__") && strings.Contains(rule.Tool, ":") {
		return "No tool's name has a colon. Write mcp__SERVER for a whole server, or mcp__SERVER__TOOL."
	}
	spec := rule.Spec
	if !strings.ContainsAny(spec, `),|^\"'`) && !strings.Contains(spec, ".*") && !strings.HasPrefix(spec, " ") {
		return "" // as for nearly every rule
	}
	if rule.Kind == permission.Command {
		if inQuotes.FindString(spec) == spec && strings.Contains(spec, " ") && !strings.ContainsAny(spec, `/\`) {
			return "Quotes round a command are part of the pattern. Remove them."
		}
		// A bar is a pipe, unless the same program stands on both sides of it.
		if spec = inQuotes.ReplaceAllString(spec, "x"); rule.Program() != "" && strings.Contains(spec, "*|"+rule.Program()) {
			return oneAtATime
		}
	}
	for _, notation := range notations {
		if notation.kind == rule.Kind && notation.pattern.MatchString(spec) {
			return notation.detail
		}
	}
	return ""
}
