package review

import (
	"fmt"
	"io"
	"strings"

	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/render"
	"github.com/ccfleet/ccfleet/internal/text"
)

var colours = map[Direction]string{Looser: "1;31", Mixed: "1;31", Unclassified: "1;33", Stricter: "1;32", Same: "2"}

// ComparisonText prints the edits for a terminal, and leaves nothing out.
func ComparisonText(w io.Writer, c Comparison, t *render.Terminal) error {
	var out strings.Builder
	for _, edit := range c.Edits {
		fmt.Fprintf(&out, "%s %s%s\n", t.Paint(colours[edit.Direction], string(edit.Direction)+":"), render.Printable(edit.where()), edit.reach(render.Printable))
		for i, change := range edit.Changes {
			fmt.Fprintf(&out, "  %s\n", render.Printable(change.headline()))
			if witness := change.Witness; witness != nil {
				fmt.Fprintf(&out, "    %s  (%s)\n", t.Paint("1", render.Printable(witness.verdicts())), render.Printable(witness.setting()))
			}
			for _, remark := range edit.remarks(i) {
				fmt.Fprintf(&out, "    %s\n", render.Printable(remark))
			}
		}
		out.WriteString("\n")
	}
	out.WriteString(c.tally() + "\n")
	_, err := io.WriteString(w, out.String())
	return err
}

// ComparisonAnnotations prints a GitHub workflow command for each edit that has an effect.
func ComparisonAnnotations(w io.Writer, c Comparison) error {
	findings := append(diag.List{}, c.Diagnostics...)
	for _, edit := range c.Edits {
		if edit.Direction == Same {
			continue
		}
		finding := diag.Diagnostic{Check: string(edit.Direction), Severity: diag.Note, Profiles: edit.Profiles, File: edit.File}
		if edit.Direction.MayLoosen() {
			finding.Severity = diag.Warning
		}
		var lines []string
		for _, change := range edit.Changes {
			lines = append(lines, render.Printable(change.headline()))
			if witness := change.Witness; witness != nil {
				lines = append(lines, render.Printable(witness.verdicts()+" ("+witness.setting()+")"))
			}
		}
		// An annotation can only sit on a line of the new file.
		if edit.Old {
			finding.Detail = "From " + edit.where()
		} else {
			finding.Line, finding.Column = edit.Line, edit.Column
		}
		finding.Summary = strings.Join(lines, "\n")
		findings = append(findings, finding)
	}
	return render.GitHub(w, findings)
}

func (c Cause) where() string {
	if c.Old {
		return c.Location() + " (old)"
	}
	return c.Location()
}

// reach continues a sentence with the profiles that the edit reaches, their names passed through quote.
func (e Edit) reach(quote func(string) string) string {
	if len(e.Profiles) == 0 {
		return ""
	}
	return " reaches " + text.Count(len(e.Profiles), "profile") + ": " + quote(render.Names(e.Profiles))
}

// remarks returns what there is to say about the edit's ith change and is not said about the next too.
func (e Edit) remarks(i int) (remarks []string) {
	change, next := e.Changes[i], Change{}
	if i+1 < len(e.Changes) {
		next = e.Changes[i+1]
	}
	if change.Detail != "" && change.Detail != next.Detail {
		remarks = append(remarks, change.Detail)
	}
	if change.Derived != "" && change.Derived != next.Derived {
		remarks = append(remarks, "Derived: "+change.Derived)
	}
	return remarks
}

func (c Change) headline() string { return c.Key + " " + c.Summary }

func (w Witness) verdicts() string { return w.Call + ": " + w.Before + " -> " + w.After }

// setting says where the verdicts hold.
func (w Witness) setting() string {
	setting := w.Profile + ", " + w.Mode + " mode"
	if len(w.With) > 0 {
		setting += ", with its snippets"
	}
	return setting
}

// tally counts the profiles by direction.
func (c Comparison) tally() string {
	if c.Direction == Same {
		return "No change in effect for " + text.Count(len(c.Profiles), "profile") + "."
	}
	counts := map[Direction]int{}
	for _, profile := range c.Profiles {
		counts[profile.Direction]++
	}
	var parts []string
	for _, direction := range Directions {
		if counts[direction] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[direction], direction))
		}
	}
	if len(parts) == 0 {
		return "No profile could be compared."
	}
	return text.Count(len(c.Profiles), "profile") + ": " + strings.Join(parts, ", ") + "."
}
