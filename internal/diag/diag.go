// Package diag holds findings as data, and the registry of named checks that produce them.
package diag

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// The severities, for use with Define.
const (
	Error   = result.Error
	Warning = result.Warning
	Note    = result.Note
)

// List collects findings.
type List []result.Diagnostic

// Add appends a finding and returns a draft that fills in the rest.
func (l *List) Add(check *Check, at tree.Pos, summary string, args ...any) Draft {
	*l = append(*l, result.Diagnostic{
		Check: check.Name, Severity: check.Severity, Summary: fmt.Sprintf(summary, args...),
		File: at.File, Line: int(at.Line), Column: int(at.Column), EndColumn: int(at.EndColumn),
	})
	return Draft{l, len(*l) - 1}
}

// Draft completes a finding that a list already holds.
type Draft struct {
	list  *List
	index int
}

func (d Draft) finding() *result.Diagnostic { return &(*d.list)[d.index] }

// Detail says what the client will do, and what to write instead.
func (d Draft) Detail(format string, args ...any) Draft {
	d.finding().Detail = fmt.Sprintf(format, args...)
	return d
}

// Key names the dotted settings key.
func (d Draft) Key(key string) Draft {
	d.finding().Key = key
	return d
}

// See points at another place.
func (d Draft) See(at tree.Pos, label string) Draft {
	d.finding().Related = append(d.finding().Related, result.Related{
		Label: label, File: at.File, Line: int(at.Line), Column: int(at.Column), EndColumn: int(at.EndColumn),
	})
	return d
}

// Severity lowers the check's usual severity for this finding.
func (d Draft) Severity(severity result.Severity) Draft {
	d.finding().Severity = severity
	return d
}

// LowerIf is Severity for a finding that is milder only under some condition.
func (d Draft) LowerIf(milder bool, severity result.Severity) Draft {
	if milder {
		d.Severity(severity)
	}
	return d
}

// Fixable marks a finding that lint --fix repairs.
func (d Draft) Fixable() Draft {
	d.finding().Fixable = true
	return d
}

// Has reports whether any finding has that severity.
func (l List) Has(severity result.Severity) bool {
	return slices.ContainsFunc(l, func(d result.Diagnostic) bool { return d.Severity == severity })
}

// Errors returns only the errors. It reuses the list's storage.
func (l List) Errors() List {
	return slices.DeleteFunc(l, func(d result.Diagnostic) bool { return d.Severity != Error })
}

// Merged returns the findings in a fixed order, each fault once with every profile that it reaches,
// and with any credential in their text hidden.
func (l List) Merged() List {
	type fault struct {
		check, summary, file string
		line, column         int
	}
	merged, seen := List{}, map[fault]int{}
	for _, d := range l {
		id := fault{d.Check, d.Summary, d.File, d.Line, d.Column}
		if i, ok := seen[id]; ok {
			merged[i].Profiles = append(merged[i].Profiles, d.Profiles...)
			continue
		}
		seen[id] = len(merged)
		d.Profiles = append([]string{}, d.Profiles...)
		merged = append(merged, d)
	}
	for i := range merged {
		redact(&merged[i])
		slices.Sort(merged[i].Profiles)
		merged[i].Profiles = slices.Compact(merged[i].Profiles)
	}
	slices.SortFunc(merged, func(a, b result.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column,
			cmp.Compare(a.Check, b.Check), cmp.Compare(a.Summary, b.Summary))
	})
	return merged
}

// Reports reports whether the list has a finding of that check at that position.
func (l List) Reports(check *Check, at tree.Pos) bool {
	return slices.ContainsFunc(l, func(d result.Diagnostic) bool {
		return d.Check == check.Name && d.File == at.File && d.Line == int(at.Line) && d.Column == int(at.Column)
	})
}
