package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
)

// repeating are the checks that one habit can trigger many times in a file. The first sentence of their detail names the cause.
var repeating = []*diag.Check{
	invalidRule, deadRule, narrowRule, broadAllow, shadowedRule, singleSlash, missesHome,
	sandboxOnlyDeny, sandboxPath, invalidDomain, excludedCommand, serverByName, envNotExpanded,
	hookNeverFires, hookCannotStart, hookFailsOpen, hookBashOnly, hookTimeout, hookUnsetVariable, hookUnquotedPath, matcherIgnored,
	deadDirectory, ignoredVariable, pluginCannotLoad, unknownServer, hookNeedsBash, hookReplaceable, loopbackHost, keyTooNew,
}

// Grouped folds the findings that have one cause in one file into the first of them, as its related places.
// For a check that is not in repeating, the whole detail and the related places must be the same.
func Grouped(findings diag.List) diag.List {
	type cause struct {
		check, file, list, why string
		severity               result.Severity
		fixable                bool
	}
	type group struct {
		index, repeats int
		remedy         string
	}
	grouped, groups := diag.List{}, map[cause]*group{}
	for _, d := range withOneAdvice(findings) {
		why, remedy, _ := strings.Cut(d.Detail, ". ")
		id := cause{check: d.Check, file: d.File, why: why, severity: d.Severity, fixable: d.Fixable}
		if strings.HasPrefix(d.Key, catalog.KeyPermissions) {
			id.list = d.Key
		}
		if d.Check == hookCannotStart.Name { // its details all start with the consequence
			id.why = d.Summary
		}
		isHabit := slices.Contains(repeating, diag.Lookup(d.Check))
		if !isHabit {
			id.why = fmt.Sprint(d.Detail, d.Related)
		}
		if g := groups[id]; g != nil {
			if remedy == g.remedy {
				remedy = ""
			}
			if !isHabit {
				remedy = d.Summary
			}
			g.repeats++
			grouped[g.index].Related = append(grouped[g.index].Related, result.Related{
				Label: cmp.Or(remedy, "also here"), File: d.File, Line: d.Line, Column: d.Column, EndColumn: d.EndColumn,
			})
			continue
		}
		if d.Check != diag.LiteralSecret.Name { // an excerpt hides only what a finding itself points at
			groups[id] = &group{index: len(grouped), remedy: remedy}
		}
		grouped = append(grouped, d)
	}
	for _, g := range groups {
		if g.repeats > 0 {
			grouped[g.index].Summary += fmt.Sprintf(" (and %d more like it)", g.repeats)
		}
	}
	return grouped
}

// withOneAdvice folds the notes that nearly every managed file gets into one, with a line for each.
func withOneAdvice(findings diag.List) diag.List {
	isAdvice := func(d result.Diagnostic) bool {
		return slices.Contains([]*diag.Check{bypassAvailable, defaultsRemovable, notLocked, unsealed}, diag.Lookup(d.Check))
	}
	lines := lists.Map(lists.Filter(findings, isAdvice), func(d result.Diagnostic) string {
		return fmt.Sprintf("- %s%s. %s [%s]", strings.ToUpper(d.Summary[:1]), d.Summary[1:], d.Detail, d.Check)
	})
	if len(lines) < 2 {
		return findings
	}
	first := slices.IndexFunc(findings, isAdvice)
	all := findings[first]
	all.Check, all.Key, all.Detail = leftOpen.Name, "", strings.Join(lines, "\n")
	all.Summary = fmt.Sprintf("the managed settings leave %d ways round them", len(lines))
	return slices.Insert(slices.DeleteFunc(slices.Clone(findings), isAdvice), first, all)
}
