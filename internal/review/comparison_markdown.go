package review

import (
	"fmt"
	"io"
	"strings"

	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
)

const (
	// GitHub refuses a comment of more than 65,536 characters. The rest is room for what a caller adds.
	commentBytes = 60_000
	// No one edit may crowd out the others.
	editBytes      = 12_000
	longestQuote   = 400
	mostErrors     = 5
	whereTheRestIs = "`ccfleet diff` prints them all."
)

var verdictLines = map[Direction]string{
	Looser:       "This change loosens the policy",
	Mixed:        "This change loosens the policy in places, and tightens it in others",
	Unclassified: "This change may loosen the policy",
	Stricter:     "This change only tightens the policy",
	Same:         "This change has no effect on the policy",
}

var badges = map[Direction]string{Looser: "🔴", Mixed: "🟠", Unclassified: "🟡", Stricter: "🟢", Same: "⚪"}

// ComparisonMarkdown prints the edits, loosest first, as far as they fit a GitHub comment, and counts the rest.
func ComparisonMarkdown(w io.Writer, c Comparison) error {
	var out strings.Builder
	fmt.Fprintf(&out, "### %s %s\n\n%s\n", badges[c.Direction], verdictLines[c.Direction], c.tally())
	writeErrors(&out, "The new policy has %s, and was compared only in part.", c.Diagnostics)
	for i, edit := range c.Edits {
		section := edit.markdown()
		if out.Len()+len(section) > commentBytes {
			fmt.Fprintf(&out, "\n**Not shown: %s.** %s\n", countEdits(c.Edits[i:]), whereTheRestIs)
			break
		}
		out.WriteString(section)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func quote(text string) string { return code(clip(text, longestQuote)) }

func (e Edit) markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "\n%s **%s**: %s%s\n\n", badges[e.Direction], e.Direction, quote(e.where()), e.reach(quote))
	for i, change := range e.Changes {
		if out.Len() > editBytes {
			fmt.Fprintf(&out, "- **Not shown: %s.** %s\n", text.Count(len(e.Changes)-i, "more change"), whereTheRestIs)
			break
		}
		fmt.Fprintf(&out, "- %s\n", quote(change.headline()))
		if w := change.Witness; w != nil {
			fmt.Fprintf(&out, "  - %s: **%s → %s** (%s)\n", quote(w.Call), w.Before, w.After, prose(clip(w.setting(), longestQuote)))
		}
		for _, remark := range e.remarks(i) {
			fmt.Fprintf(&out, "  - %s\n", prose(clip(remark, longestQuote)))
		}
	}
	return out.String()
}

func countEdits(edits []Edit) string {
	counts := map[Direction]int{}
	for _, edit := range edits {
		counts[edit.Direction]++
	}
	var parts []string
	for _, direction := range Directions {
		if counts[direction] > 0 {
			parts = append(parts, text.Count(counts[direction], string(direction)+" edit"))
		}
	}
	return strings.Join(parts, ", ")
}

// writeErrors lists the first few errors under a warning, whose one verb takes their number.
func writeErrors(out *strings.Builder, warning string, errors diag.List) {
	if len(errors) == 0 {
		return
	}
	fmt.Fprintf(out, "\n**"+warning+"**\n\n", text.Count(len(errors), "error"))
	for _, d := range errors[:min(len(errors), mostErrors)] {
		fmt.Fprintf(out, "- At %s: %s\n", quote(Place{File: d.File, Line: d.Line}.Location()), quote(d.Summary))
	}
}
