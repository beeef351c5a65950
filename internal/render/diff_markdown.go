package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
)

const (
	// GitHub refuses a comment of more than 65,536 characters. The rest is room for what a caller adds.
	commentBytes = 60_000
	// No one edit may crowd out the others.
	editBytes      = 12_000
	longestQuote   = 400
	mostDeadRules  = 20
	mostErrors     = 5
	whereTheRestIs = "`ccfleet diff` prints them all."
)

var verdictLines = map[result.Direction]string{
	result.Looser:       "This change loosens the policy",
	result.Mixed:        "This change loosens the policy in places, and tightens it in others",
	result.Unclassified: "This change may loosen the policy",
	result.Stricter:     "This change only tightens the policy",
	result.Same:         "This change has no effect on the policy",
}

var badges = map[result.Direction]string{
	result.Looser: "🔴", result.Mixed: "🟠", result.Unclassified: "🟡", result.Stricter: "🟢", result.Same: "⚪",
}

// ComparisonMarkdown prints the edits, loosest first, as far as they fit a GitHub comment, and counts the rest.
func ComparisonMarkdown(w io.Writer, c result.Comparison) error {
	var out strings.Builder
	verdict, tally, warning := verdictLines[c.Direction], ComparisonSummary(c), "The new policy has %s, and was compared only in part."
	if incomparable(c) {
		verdict, tally, warning = "This change cannot be compared", "It may loosen the policy.", "The new policy has %s."
	} else if c.Direction == result.Same && c.Changed() {
		verdict = "This change has no bearing on safety"
	}
	fmt.Fprintf(&out, "### %s %s\n\n%s\n", badges[c.Direction], verdict, tally)
	writeErrors(&out, warning, c.Diagnostics)
	out.WriteString(impactMarkdown(c.Impact))
	edits := sectionsOf(c.Edits)
	for i, edit := range edits {
		printed := editMarkdown(edit)
		if out.Len()+len(printed) > commentBytes {
			fmt.Fprintf(&out, "\n**Not shown: %s.** %s\n", countEdits(edits[i:]), whereTheRestIs)
			break
		}
		out.WriteString(printed)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func quote(quoted string) string { return code(text.Clip(quoted, longestQuote)) }

func editMarkdown(e section) string {
	var out strings.Builder
	fmt.Fprintf(&out, "\n%s **%s**: %s%s\n\n", badges[e.Direction], e.Direction, quote(e.where()), reach(e.Edit, quote))
	e.Changes = foldChanges(e.Changes)
	for i, change := range e.Changes {
		if out.Len() > editBytes {
			fmt.Fprintf(&out, "- **Not shown: %s.** %s\n", text.Count(len(e.Changes)-i, "more change"), whereTheRestIs)
			break
		}
		fmt.Fprintf(&out, "- %s\n", quote(headline(change)))
		if w := change.Witness; w != nil {
			fmt.Fprintf(&out, "  - %s: **%s → %s** (%s)\n", quote(w.Call), w.Before, w.After, prose(text.Clip(whereSeen(w), longestQuote)))
		}
		dead := deadRules(change)
		if len(dead) > mostDeadRules {
			dead = append(dead[:mostDeadRules], "So it is with "+text.Count(len(dead)-mostDeadRules, "more rule")+".")
		}
		for _, remark := range append(dead, remarksOn(e.Edit, i)...) {
			fmt.Fprintf(&out, "  - %s\n", prose(text.Clip(remark, longestQuote)))
		}
	}
	return out.String()
}

func countEdits(edits []section) string {
	counts := map[result.Direction]int{}
	for _, edit := range edits {
		counts[edit.Direction] += len(edit.lines)
	}
	return listCounts(result.Directions, counts, func(count int, direction string) string { return text.Count(count, direction+" edit") })
}

// writeErrors lists the first few errors under a warning, whose one verb takes their number.
func writeErrors(out *strings.Builder, warning string, errors diag.List) {
	if len(errors) == 0 {
		return
	}
	errors = ForReading(errors)
	fmt.Fprintf(out, "\n**"+warning+"**\n\n", text.Count(len(errors), "error"))
	for _, d := range errors[:min(len(errors), mostErrors)] {
		fmt.Fprintf(out, "- At %s: %s\n", quote(result.Place{File: d.File, Line: d.Line}.Location()), quote(d.Summary))
	}
}
