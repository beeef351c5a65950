package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
)

// twinMark follows what is said of a Bash rule, if it holds for the same rule for PowerShell too.
const twinMark = " (also for PowerShell)"

func asBash(s string) string { return strings.ReplaceAll(s, "PowerShell(", "Bash(") }

// foldTwins joins each item about PowerShell to the one that says just the same about Bash.
// says must give all of an item's effect, so that twins which differ stay apart.
func foldTwins[T any](items []T, says func(T) string, join func(bash *T, twin T)) (folded []T) {
	items, said := slices.Clone(items), lists.Map(items, says)
	alone, joined := map[string][]int{}, map[int]bool{}
	for i, s := range said {
		if s == asBash(s) {
			alone[s] = append(alone[s], i)
		}
	}
	for i, s := range said {
		if bash := asBash(s); bash != s && len(alone[bash]) > 0 {
			join(&items[alone[bash][0]], items[i])
			joined[i], alone[bash] = true, alone[bash][1:]
		}
	}
	for i, item := range items {
		if !joined[i] {
			folded = append(folded, item)
		}
	}
	return folded
}

func foldLines(lines []string) []string {
	return foldTwins(lines, func(line string) string { return line }, func(line *string, _ string) { *line += twinMark })
}

// ForReading returns findings as people get them: twins as one, and the most severe last, where they are seen.
func ForReading(findings diag.List) diag.List {
	folded := foldTwins(findings, func(d result.Diagnostic) string {
		return fmt.Sprintln(d.Check, d.Severity, d.File, d.Summary, d.Detail, d.Profiles)
	}, func(d *result.Diagnostic, twin result.Diagnostic) {
		if d.Summary += twinMark; twin.Line != d.Line || twin.Column != d.Column {
			at := result.Related{Label: "for PowerShell", File: twin.File, Line: twin.Line, Column: twin.Column, EndColumn: twin.EndColumn}
			d.Related = append([]result.Related{at}, d.Related...)
		}
	})
	for i, d := range folded {
		folded[i].Detail = strings.Join(foldLines(strings.Split(d.Detail, "\n")), "\n")
	}
	order := []result.Severity{diag.Note, diag.Warning, diag.Error}
	slices.SortStableFunc(folded, func(a, b result.Diagnostic) int {
		return slices.Index(order, a.Severity) - slices.Index(order, b.Severity)
	})
	return folded
}

func foldChanges(changes []result.Change) []result.Change {
	return foldTwins(changes, func(c result.Change) string {
		said := fmt.Sprintln(c.Key, c.Summary, c.Detail, c.Derived, deadRules(c))
		if c.Witness != nil {
			said += verdicts(c.Witness) + whereSeen(c.Witness)
		}
		return said
	}, func(c *result.Change, _ result.Change) { c.Summary += twinMark })
}

func foldReasons(reasons []result.Reason) []result.Reason {
	return foldTwins(reasons, func(r result.Reason) string { return fmt.Sprintln(r.Kind, r.Text, r.File, r.Line, r.Owner, r.Derived) },
		func(r *result.Reason, _ result.Reason) { r.Text += twinMark })
}

// unusedRules returns the rules that decided no call. Twins that are written in one place are used if either is.
func unusedRules(rules []result.RuleUse) []result.RuleUse {
	says := func(r result.RuleUse) string { return fmt.Sprintln(r.List, r.Rule, r.Location()) }
	folded := foldTwins(rules, says, func(r *result.RuleUse, twin result.RuleUse) { r.Rule, r.Calls = r.Rule+twinMark, r.Calls+twin.Calls })
	return lists.Filter(folded, func(r result.RuleUse) bool { return r.Calls == 0 })
}
