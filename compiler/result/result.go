// Package result holds what ccfleet's commands and the methods of a compiler.Policy return. The stages fill these types in,
// and `--format json` prints them, so their JSON names do not change between releases.
package result

import "strconv"

// Severity ranks a finding.
type Severity string

// The severities.
const (
	Error   Severity = "error"   // the client rejects or ignores it, or an invariant or floor breaks
	Warning Severity = "warning" // it loads, but does less than its author meant
	Note    Severity = "note"    // advice on hardening
)

// Diagnostic is one finding, as `--format json` prints it.
type Diagnostic struct {
	// Check names the kind of finding, which `ccfleet docs` describes.
	Check    string   `json:"check"`
	Severity Severity `json:"severity"`
	Summary  string   `json:"summary"`
	// Detail gives the consequence, and what to write instead.
	Detail string `json:"detail"`
	// Key is the dotted settings key, if there is one.
	Key string `json:"key"`
	// Profiles are the concrete profiles that the fault reaches.
	Profiles []string `json:"profiles"`
	File     string   `json:"file"`
	// Line and Column count from 1. They are 0 if the finding has no position.
	Line      int       `json:"line"`
	Column    int       `json:"column"`
	EndColumn int       `json:"end_column,omitempty"`
	Related   []Related `json:"related,omitempty"`
	// Fixable is set if `lint --fix` repairs it.
	Fixable bool `json:"fixable,omitempty"`
}

// Related is another place that a finding involves.
type Related struct {
	Label     string `json:"label"`
	File      string `json:"file"`
	Line      int    `json:"line"`
	Column    int    `json:"column"`
	EndColumn int    `json:"end_column,omitempty"`
}

// Place is a line of a policy.
type Place struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

// Location returns FILE:LINE. It is not called String, because every struct that embeds a Place would then print as one.
func (p Place) Location() string { return p.File + ":" + strconv.Itoa(p.Line) }
