package check

import (
	"strings"
	"unicode"

	"github.com/ccfleet/ccfleet/internal/diag"
)

var controlCharacter = diag.Define("control-character", diag.Error)

const maxRuleLength = 10_000

func checkRules(r *run) {
	for _, layer := range r.Layers {
		for _, key := range []string{"permissions.deny", "permissions.ask", "permissions.allow"} {
			for _, rule := range layer.Settings.Lookup(key).Entries() {
				if len(rule.Text) > maxRuleLength {
					r.Add(diag.OverLimit, rule.Pos, "the rule is longer than %d bytes", maxRuleLength).Key(key).Detail("Use a wildcard.")
				} else if strings.ContainsFunc(rule.Text, unicode.IsControl) {
					r.Add(controlCharacter, rule.Pos, "the rule %s holds a control character", rule).Key(key).
						Detail(`It will not match what it seems to. In a string, \t and \n are a tab and a line end: write a backslash as \\.`)
				}
			}
		}
	}
}
