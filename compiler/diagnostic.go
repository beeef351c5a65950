package compiler

import (
	"strconv"

	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Severity ranks a finding. It is "error", "warning" or "note".
type Severity = diag.Severity

// Diagnostic is one finding, as `--format json` prints it.
type Diagnostic = struct {
	// Check is the heading of its entry in docs/checks.md.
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
	// Fixable is set if Fix repairs it.
	Fixable bool `json:"fixable,omitempty"`
}

// Related is another place that a finding involves.
type Related = struct {
	Label     string `json:"label"`
	File      string `json:"file"`
	Line      int    `json:"line"`
	Column    int    `json:"column"`
	EndColumn int    `json:"end_column,omitempty"`
}

// Diagnostics is a []Diagnostic. Its method Has(Severity) reports whether any finding has that severity.
type Diagnostics = diag.List

// Place is a line of a policy.
type Place struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

// Location spells the place as FILE:LINE. It is no String method, which every struct that embeds a place would take on.
func (p Place) Location() string { return p.File + ":" + strconv.Itoa(p.Line) }

func placeOf(at tree.Pos) Place { return Place{at.File, int(at.Line), int(at.Column)} }
