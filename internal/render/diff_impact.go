package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
)

// impactBytes is the impact's share of a comment.
const impactBytes = 15_000

// flipGroup is a flip with every profile in which the same calls flip so.
type flipGroup struct {
	result.Flip
	profiles []string
}

func groupFlips(flips []result.Flip) []flipGroup {
	inAnyProfile := func(f result.Flip) string {
		f.Profile = ""
		return fmt.Sprint(f)
	}
	return lists.Map(lists.Group(flips, inAnyProfile), func(alike []result.Flip) flipGroup {
		return flipGroup{alike[0], lists.Map(alike, func(f result.Flip) string { return f.Profile })}
	})
}

var effects = map[string]string{
	"deny": "stopped %s", "ask": "prompted for %s", "classifier": "left %s to the classifier", "allow": "let through %s",
}

func (g flipGroup) loosens() bool {
	order := []string{"deny", "breaks", "ask", "classifier", "allow"}
	return slices.Index(order, g.After) > slices.Index(order, g.Before)
}

// sentence says what the rule would have done, with its text and the profiles' names passed through quote.
func (g flipGroup) sentence(quote func(string) string) string {
	subject := ruleName(g.Rule, g.List, quote)
	switch calls, where := callsBy(g.Calls, g.Users), quote(text.Some(g.profiles)); {
	case g.After == "breaks":
		return fmt.Sprintf("The sandbox would have broken %s in %s (%s -> breaks): %s", calls, where, g.Before, quote(g.Rule))
	case g.Before == "breaks":
		return fmt.Sprintf("The change would have mended %s in %s (breaks -> %s), where %s", calls, where, g.After, quote(g.Rule))
	case g.List == "setting":
		subject = "a change of settings (" + subject + ")"
	case g.Old:
		subject = "removing " + subject
	}
	return fmt.Sprintf("%s%s would have "+effects[g.After]+" in %s (%s -> %s)", strings.ToUpper(subject[:1]), subject[1:],
		callsBy(g.Calls, g.Users), quote(text.Some(g.profiles)), g.Before, g.After)
}

// withExamples ends the sentence, or leads on to the examples.
func (g flipGroup) withExamples(quote func(string) string) string {
	if len(g.Examples) == 0 {
		return g.sentence(quote) + "."
	}
	return g.sentence(quote) + ", such as:"
}

func impactHeadline(i *result.Impact) string {
	switch judged := i.Calls - i.Unjudged; {
	case judged == 0:
		return "No recorded call could be judged."
	case i.Changed == 0:
		return "No verdict changes in " + text.Count(judged, "recorded call") + "."
	default:
		return fmt.Sprintf("The verdict changes for %d of %s.", i.Changed, text.Count(judged, "recorded call"))
	}
}

func impactText(i *result.Impact, t *Terminal) string {
	if i == nil {
		return ""
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s\n", t.Paint("1", impactHeadline(i)))
	for _, g := range groupFlips(i.Flips) {
		fmt.Fprintf(&out, "  %s\n", g.withExamples(Printable))
		for _, example := range g.Examples {
			fmt.Fprintf(&out, "    %s\n", t.Paint("2", Printable(example)))
		}
		if len(g.People) > 0 {
			fmt.Fprintf(&out, "    People: %s\n", Printable(strings.Join(g.People, ", ")))
		}
	}
	return out.String() + "\n" + strings.Join(caveats(i.Replayed, Printable), "\n") + "\n\n"
}

// public returns an impact as a pull request may show it: with outlines for examples, and with neither a file's name
// nor a record's words in its reasons.
func public(i *result.Impact) *result.Impact {
	shown := &result.Impact{Changed: i.Changed, Flips: slices.Clone(i.Flips)}
	shown.Calls, shown.Unjudged = i.Calls, i.Unjudged
	for n, f := range shown.Flips {
		shown.Flips[n].Examples, shown.Flips[n].People = f.Outlines, nil
	}
	for _, u := range i.WhyUnjudged {
		reason := quotedString.ReplaceAllString(u.Reason, "of that name")
		if n := slices.IndexFunc(shown.WhyUnjudged, func(other result.Unjudged) bool { return other.Reason == reason }); n >= 0 {
			shown.WhyUnjudged[n].Calls += u.Calls
		} else {
			shown.WhyUnjudged = append(shown.WhyUnjudged, result.Unjudged{Reason: reason, Calls: u.Calls})
		}
	}
	for _, passed := range i.PassedOver {
		shown.Notes = append(shown.Notes, "Passed over "+text.Count(len(passed.Files), "file")+": "+passed.Reason+".")
	}
	shown.Notes = append(shown.Notes, i.Notes...)
	return shown
}

func impactMarkdown(i *result.Impact) string {
	if i == nil {
		return ""
	}
	i = public(i)
	var out strings.Builder
	fmt.Fprintf(&out, "\n**%s**\n\n", impactHeadline(i))
	groups := groupFlips(i.Flips)
	for n, g := range groups {
		if out.Len() > impactBytes {
			fmt.Fprintf(&out, "- **Not shown: %s.** %s\n", text.Count(len(groups)-n, "more rule"), whereTheRestIs)
			break
		}
		fmt.Fprintf(&out, "- %s\n", g.withExamples(quote))
		for _, example := range g.Examples {
			fmt.Fprintf(&out, "  - %s\n", quote(example))
		}
	}
	return out.String() + "\n" + strings.Join(caveats(i.Replayed, prose), " ") + "\n"
}

// impactFindings puts each flip at its rule, if that is in the new policy.
func impactFindings(i *result.Impact) (findings diag.List) {
	if i == nil {
		return nil
	}
	i = public(i)
	findings = append(findings, result.Diagnostic{
		Check: "impact", Severity: diag.Note, Summary: impactHeadline(i), Detail: strings.Join(caveats(i.Replayed, Printable), " "),
	})
	for _, g := range groupFlips(i.Flips) {
		lines := append([]string{g.withExamples(Printable)}, lists.Map(g.Examples, Printable)...)
		finding := result.Diagnostic{Check: "impact", Severity: diag.Note, File: g.File, Summary: strings.Join(lines, "\n")}
		if !g.Old {
			finding.Line, finding.Column = g.Line, g.Column
		}
		if g.loosens() {
			finding.Severity = diag.Warning
		}
		findings = append(findings, finding)
	}
	return findings
}
