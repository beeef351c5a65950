package render

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
)

var directionColours = map[result.Direction]string{
	result.Looser: "1;31", result.Mixed: "1;31", result.Unclassified: "1;33", result.Stricter: "1;32", result.Same: "2",
}

// ComparisonText prints the edits for a terminal, the loosest last. ComparisonSummary closes it.
func ComparisonText(w io.Writer, c result.Comparison, t *Terminal) error {
	var out strings.Builder
	sections := sectionsOf(c.Edits)
	slices.SortStableFunc(sections, func(a, b section) int {
		return slices.Index(result.Directions, b.Direction) - slices.Index(result.Directions, a.Direction)
	})
	for _, edit := range sections {
		fmt.Fprintf(&out, "%s %s%s\n",
			t.Paint(directionColours[edit.Direction], string(edit.Direction)+":"), Printable(edit.where()), reach(edit.Edit, Printable))
		edit.Changes = foldChanges(edit.Changes)
		for i, change := range edit.Changes {
			fmt.Fprintf(&out, "  %s\n", Printable(headline(change)))
			if witness := change.Witness; witness != nil {
				fmt.Fprintf(&out, "    %s  (%s)\n", t.Paint("1", Printable(verdicts(witness))), Printable(whereSeen(witness)))
			}
			for _, remark := range append(deadRules(change), remarksOn(edit.Edit, i)...) {
				fmt.Fprintf(&out, "    %s\n", Printable(remark))
			}
		}
		out.WriteString("\n")
	}
	_, err := io.WriteString(w, out.String()+impactText(c.Impact, t))
	return err
}

// ComparisonAnnotations prints a GitHub workflow command for each edit that has an effect.
func ComparisonAnnotations(w io.Writer, c result.Comparison) error {
	findings := append(diag.List{}, c.Diagnostics...)
	for _, edit := range c.Edits {
		if edit.Direction == result.Same {
			continue
		}
		finding := result.Diagnostic{Check: string(edit.Direction), Severity: diag.Note, Profiles: edit.Profiles, File: edit.File}
		if edit.Direction.MayLoosen() {
			finding.Severity = diag.Warning
		}
		var lines []string
		for _, change := range foldChanges(edit.Changes) {
			lines = append(lines, headline(change))
			if witness := change.Witness; witness != nil {
				lines = append(lines, verdicts(witness)+" ("+whereSeen(witness)+")")
			}
			lines = append(lines, deadRules(change)...)
		}
		if edit.Hosts != nil {
			lines = append(lines, "It reaches "+text.Count(*edit.Hosts, "host")+".")
		}
		// An annotation can only sit on a line of the new file.
		if edit.Old {
			finding.Detail = "From " + edit.Location() + " (old)"
		} else {
			finding.Line, finding.Column = edit.Line, edit.Column
		}
		finding.Summary = strings.Join(lists.Map(lines, Printable), "\n")
		findings = append(findings, finding)
	}
	return GitHub(w, append(findings, impactFindings(c.Impact)...))
}

// reach continues a sentence with the profiles that the edit reaches, their names passed through quote.
func reach(e result.Edit, quote func(string) string) string {
	if len(e.Profiles) == 0 {
		return ""
	}
	return " reaches " + text.Count(len(e.Profiles), "profile") + onHosts(e.Hosts) + ": " + quote(text.Some(e.Profiles))
}

func onHosts(count *int) string {
	if count == nil {
		return ""
	}
	return " on " + text.Count(*count, "host")
}

// remarksOn returns what there is to say about the edit's ith change and is not said about the next too.
func remarksOn(e result.Edit, i int) (remarks []string) {
	change, next := e.Changes[i], lists.First(e.Changes[i+1:])
	if change.Detail != "" && change.Detail != next.Detail {
		remarks = append(remarks, change.Detail)
	}
	if change.Derived != "" && change.Derived != next.Derived {
		remarks = append(remarks, "Derived: "+change.Derived)
	}
	return remarks
}

// deadRules names the allow rules that a change leaves with nothing to approve.
func deadRules(c result.Change) []string {
	return lists.Map(c.DeadRules, func(r result.DeadRule) string {
		return fmt.Sprintf("The allow rule %s at %s no longer approves anything in %s.", r.Rule, r.Location(), text.Some(r.Profiles))
	})
}

// incomparable reports whether faults kept all of the two sides from being compared.
func incomparable(c result.Comparison) bool {
	isFault := func(e result.Edit) bool { return e.Changes[0].Key == "policy" }
	compared := func(p result.ProfileChanges) bool { return len(p.Changes) == 0 || p.Changes[0].Key != "policy" }
	return slices.ContainsFunc(c.Edits, isFault) && !slices.ContainsFunc(c.Profiles, compared)
}

func headline(c result.Change) string {
	if c.Key == result.MoveKey {
		return c.Summary
	}
	return c.Key + " " + c.Summary
}

func verdicts(w *result.Witness) string { return w.Call + ": " + w.Before + " -> " + w.After }

// whereSeen says where the verdicts hold.
func whereSeen(w *result.Witness) string {
	setting := w.Profile + ", " + w.Mode + " mode"
	if w.System == string(catalog.Windows) || w.System == string(catalog.MacOS) {
		setting += ", on " + catalog.System(w.System).Name()
	}
	if len(w.With) > 0 {
		setting += ", with its snippets"
	}
	return setting
}

// ComparisonSummary counts the profiles by direction.
func ComparisonSummary(c result.Comparison) string {
	switch {
	case incomparable(c):
		return "The two sides cannot be compared."
	case c.Direction == result.Same && c.Changed():
		return "No change that bears on safety for " + text.Count(len(c.Profiles), "profile") + "."
	case c.Direction == result.Same:
		return "No change in effect for " + text.Count(len(c.Profiles), "profile") + "."
	}
	counts := lists.Count(c.Profiles, func(p result.ProfileChanges) result.Direction { return p.Direction })
	switch {
	case len(counts) == 0:
		return "No profile could be compared."
	case counts[result.Same] < len(c.Profiles):
		return text.Count(len(c.Profiles), "profile") + ": " + listCounts(result.Directions, counts, countAndKind) + "." + tallyHosts(c)
	case slices.ContainsFunc(c.Edits, func(e result.Edit) bool {
		return e.Direction != result.Same && strings.HasPrefix(e.Changes[0].Key, "assignments")
	}):
		return "No profile changes. The assignments are " + string(c.Direction) + "." + tallyHosts(c)
	}
	return "No profile changes yet. What a profile may have is " + string(c.Direction) + "."
}

// tallyHosts continues the tally with the hosts that each changed profile reaches, and those that move.
func tallyHosts(c result.Comparison) (sentences string) {
	var reached []string
	for _, p := range c.Profiles {
		if p.Hosts != nil && p.Direction != result.Same {
			reached = append(reached, p.Name+onHosts(p.Hosts))
		}
	}
	if reached != nil {
		sentences = " Changed: " + text.Some(reached) + "."
	}
	moved, possible := map[result.Direction]int{}, map[result.Direction]int{}
	for _, move := range c.Moves {
		if moved[move.Direction] += move.Hosts; move.Hosts == 0 && move.Direction.MayLoosen() {
			possible[move.Direction]++
		}
	}
	if counts := listCounts(result.Directions, moved, countAndKind); counts != "" {
		sentences += " Hosts that move: " + counts + "."
	}
	if counts := listCounts(result.Directions, possible, countAndKind); counts != "" && sentences != "" {
		sentences += " Moves that no listed host makes yet: " + counts + "."
	}
	return sentences
}

// section is the edits that are printed under one header: those of one file and direction that reach the same profiles.
type section struct {
	result.Edit
	lines []int // of each edit
}

func sectionsOf(edits []result.Edit) []section {
	type header struct {
		direction      result.Direction
		file, profiles string
		old            bool
	}
	headerOf := func(e result.Edit) header { return header{e.Direction, e.File, strings.Join(e.Profiles, " "), e.Old} }
	return lists.Map(lists.Group(edits, headerOf), func(alike []result.Edit) section {
		s := section{alike[0], lists.Map(alike, func(e result.Edit) int { return e.Line })}
		if s.Changes = lists.FlatMap(alike, func(e result.Edit) []result.Change { return e.Changes }); s.Direction == result.Stricter {
			s.Changes = foldBans(foldChanges(s.Changes))
		}
		return s
	})
}

// foldBans keeps one line for each key in which a ban is spelt out, and counts the rest. What the ban names is listed whole.
func foldBans(changes []result.Change) []result.Change {
	place := 0
	return lists.Map(lists.Group(changes, func(c result.Change) string {
		if place++; strings.HasPrefix(c.Derived, "ban ") && !strings.HasPrefix(c.Key, "ban.") && c.DeadRules == nil {
			return c.Key + " " + c.Derived
		}
		return strconv.Itoa(place)
	}), func(alike []result.Change) result.Change {
		if len(alike) > 1 {
			alike[0].Summary += fmt.Sprintf(", and %d more for the ban", len(alike)-1)
		}
		return alike[0]
	})
}

// where names the file and the lines, as in "base.hcl:3-5,9".
func (s section) where() string {
	lines := lists.SortedSet(s.lines)
	var more strings.Builder
	for i := 1; i < len(lines); i++ {
		if lines[i] > lines[i-1]+1 {
			more.WriteString("," + strconv.Itoa(lines[i]))
		} else if i+1 == len(lines) || lines[i+1] > lines[i]+1 {
			more.WriteString("-" + strconv.Itoa(lines[i]))
		}
	}
	s.Line = lines[0]
	if s.Old {
		return s.Location() + more.String() + " (old)"
	}
	return s.Location() + more.String()
}
