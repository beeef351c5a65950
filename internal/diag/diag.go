// Package diag holds findings as data, and the registry of named checks that produce them.
package diag

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ccfleet/ccfleet/internal/tree"
)

// Severity ranks a finding.
type Severity string

// The severities.
const (
	Error   Severity = "error"   // the client rejects or ignores it, or an invariant or floor breaks
	Warning Severity = "warning" // it loads, but does less than its author meant
	Note    Severity = "note"    // advice on hardening
)

// Diagnostic is one finding. Its JSON form is a contract. It and Related have no names of their own, so that
// package compiler can declare the very same types, where go doc shows their fields.
type Diagnostic = struct {
	Check     string    `json:"check"`
	Severity  Severity  `json:"severity"`
	Summary   string    `json:"summary"`
	Detail    string    `json:"detail"` // the consequence, and what to write instead
	Key       string    `json:"key"`    // the dotted settings key, if there is one
	Profiles  []string  `json:"profiles"`
	File      string    `json:"file"`
	Line      int       `json:"line"` // 0 if the finding has no position
	Column    int       `json:"column"`
	EndColumn int       `json:"end_column,omitempty"`
	Related   []Related `json:"related,omitempty"`
	Fixable   bool      `json:"fixable,omitempty"` // lint --fix repairs it
}

// Related is another place that a finding involves.
type Related = struct {
	Label     string `json:"label"`
	File      string `json:"file"`
	Line      int    `json:"line"`
	Column    int    `json:"column"`
	EndColumn int    `json:"end_column,omitempty"`
}

// List collects findings.
type List []Diagnostic

// Add appends a finding and returns a draft that fills in the rest.
func (l *List) Add(check *Check, at tree.Pos, summary string, args ...any) Draft {
	*l = append(*l, Diagnostic{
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

func (d Draft) finding() *Diagnostic { return &(*d.list)[d.index] }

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
	d.finding().Related = append(d.finding().Related, Related{label, at.File, int(at.Line), int(at.Column), int(at.EndColumn)})
	return d
}

// Severity lowers the check's usual severity for this finding.
func (d Draft) Severity(severity Severity) Draft {
	d.finding().Severity = severity
	return d
}

// Fixable marks a finding that lint --fix repairs.
func (d Draft) Fixable() Draft {
	d.finding().Fixable = true
	return d
}

// Has reports whether any finding has that severity.
func (l List) Has(severity Severity) bool {
	return slices.ContainsFunc(l, func(d Diagnostic) bool { return d.Severity == severity })
}

// Errors returns only the errors, in the list's own storage. It is no method, since those of List are public API.
func Errors(l List) List {
	return slices.DeleteFunc(l, func(d Diagnostic) bool { return d.Severity != Error })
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
	slices.SortFunc(merged, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column,
			cmp.Compare(a.Check, b.Check), cmp.Compare(a.Summary, b.Summary))
	})
	return merged
}
