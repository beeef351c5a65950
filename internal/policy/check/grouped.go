package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
)

// repeating are the checks that one habit can trigger many times in a file. The first sentence of their detail names the cause.
var repeating = []*diag.Check{
	invalidRule, deadRule, narrowRule, broadAllow, shadowedRule, singleSlash, missesHome,
	sandboxOnlyDeny, sandboxPath, invalidDomain, excludedCommand, serverByName, envNotExpanded,
	hookNeverFires, hookCannotStart, hookFailsOpen, hookBashOnly, hookTimeout, hookUnsetVariable, hookUnquotedPath, matcherIgnored,
	deadDirectory, ignoredVariable, pluginCannotLoad, unknownServer,
}

// Grouped folds the findings that have one cause in one file into the first of them, as its related places.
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
	for _, d := range findings {
		why, remedy, _ := strings.Cut(d.Detail, ". ")
		id := cause{check: d.Check, file: d.File, why: why, severity: d.Severity, fixable: d.Fixable}
		if strings.HasPrefix(d.Key, catalog.KeyPermissions) {
			id.list = d.Key
		}
		if d.Check == hookCannotStart.Name { // its details all start with the consequence
			id.why = d.Summary
		}
		if g := groups[id]; g != nil {
			if remedy == g.remedy {
				remedy = ""
			}
			g.repeats++
			grouped[g.index].Related = append(grouped[g.index].Related, result.Related{
				Label: cmp.Or(remedy, "also here"), File: d.File, Line: d.Line, Column: d.Column, EndColumn: d.EndColumn,
			})
			continue
		}
		if slices.Contains(repeating, diag.Lookup(d.Check)) {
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
