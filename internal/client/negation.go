package client

import (
	"strings"

	"github.com/ccfleet/ccfleet/internal/pattern"
)

// IsNegation reports whether a list entry is a "!" path rule.
func IsNegation(rule string) bool {
	return strings.HasPrefix(rule, "Read(!") || strings.HasPrefix(rule, "Edit(!")
}

// Cancels reports whether a "!" rule can take any path back from an earlier rule. It errs towards true.
func Cancels(negation, rule string) bool {
	tool, spec, _ := strings.Cut(strings.TrimSuffix(rule, ")"), "(")
	cancelled, sameTool := strings.CutPrefix(strings.TrimSuffix(negation, ")"), tool+"(!")
	anchored := strings.HasPrefix(spec, "//") || strings.HasPrefix(spec, "~/")
	if !sameTool || spec == "" || spec[0] == '!' || anchored {
		return false
	}
	return pattern.Overlap(ruleGlob(spec), ruleGlob(cancelled))
}

// ruleGlob spells a relative rule pattern as a plain glob. "dir/**" names the directory itself,
// and nothing below a matched directory can be taken back.
func ruleGlob(spec string) string {
	spec = strings.TrimPrefix(spec, "./")
	if name := strings.TrimSuffix(strings.TrimSuffix(spec, "/**"), "/"); name != "" {
		spec = name
	}
	if !strings.Contains(spec, "/") {
		return "**/" + spec
	}
	return spec
}
