package render

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
)

const mostListed = 10

// SimulationText prints how much each rule was used, then the prompts and denials, and the totals last.
func SimulationText(w io.Writer, s result.Simulation, t *Terminal) error {
	var out strings.Builder
	judged := s.Calls - s.Unjudged
	width := len(strconv.Itoa(judged))
	list := func(heading string, uses []result.RuleUse) {
		if len(uses) == 0 {
			return
		}
		fmt.Fprintln(&out, t.Paint("1", heading))
		for _, use := range uses {
			line := ruleName(use.Rule, use.List, Printable)
			if use.File != "" {
				line += ", " + Printable(use.Location())
			}
			if use.Calls > 0 {
				line = fmt.Sprintf("%*d  %s (%s)", width, use.Calls, line, people(use.Users))
			}
			fmt.Fprintf(&out, "  %s\n", line)
			for _, example := range use.Examples {
				fmt.Fprintf(&out, "  %*s    %s\n", width, "", t.Paint("2", Printable(example)))
			}
		}
		out.WriteString("\n")
	}
	if judged > 0 {
		writeUnused(&out, unusedRules(s.Rules), t)
	}
	list("Rules that allowed or asked", lists.Filter(s.Rules, func(r result.RuleUse) bool {
		return r.Calls > 0 && !slices.ContainsFunc(s.Denials, func(d result.RuleUse) bool { return d.Rule == r.Rule && d.List == r.List })
	}))
	list("Prompting most", lists.Map(s.Prompting[:min(len(s.Prompting), mostListed)], func(p result.Prompting) result.RuleUse {
		return result.RuleUse{Rule: p.Kind, Calls: p.Calls, Users: p.Users}
	}))
	list("Breaking most; suggest names what would mend them",
		lists.Map(s.Breaking[:min(len(s.Breaking), mostListed)], func(b result.Breaking) result.RuleUse {
			return result.RuleUse{Rule: b.Cause, Calls: b.Calls, Users: b.Users, Examples: b.Examples}
		}))
	list("Denied", s.Denials)
	for _, line := range append(caveats(s.Replayed, Printable), "") {
		out.WriteString(line + "\n")
	}
	if s.Breaks > 0 {
		fmt.Fprintf(&out, "%s would be let through and then fail in the sandbox.\n",
			t.Paint("1", fmt.Sprintf("%s (%.1f%%)", text.Count(s.Breaks, "call"), 100*float64(s.Breaks)/float64(judged))))
	}
	if judged == 0 {
		out.WriteString("No call was judged.\n")
	} else {
		lead := fmt.Sprintf("%.1f prompts per 100 calls", 100*float64(s.Verdicts["ask"])/float64(judged))
		fmt.Fprintf(&out, "%d allowed, %d asked, %d denied, %d left to auto mode's classifier.\n%s, in %s.\n",
			s.Verdicts["allow"], s.Verdicts["ask"], s.Verdicts["deny"], s.Verdicts["classifier"],
			t.Paint("1", lead), callsBy(judged, s.Users))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// writeUnused lists the rules that grant or prompt one by one, and the deny rules together, since those are meant to be idle.
func writeUnused(out *strings.Builder, rules []result.RuleUse, t *Terminal) {
	var lines, denies []string
	for _, r := range rules {
		if r.List == "deny" {
			denies = append(denies, Printable(r.Rule))
		} else {
			lines = append(lines, ruleName(r.Rule, r.List, Printable)+", "+Printable(r.Location()))
		}
	}
	line := text.Count(len(denies), "deny rule") + ", which may be as it should be:"
	for i, rule := range denies {
		if len(line)+len(rule) > textWidth {
			lines, line = append(lines, line), " "
		}
		if line += " " + rule; i+1 < len(denies) {
			line += ","
		} else {
			lines = append(lines, line)
		}
	}
	if len(lines) > 0 {
		fmt.Fprintf(out, "%s\n  %s\n\n", t.Paint("1", "Unused: rules that decided no call"), strings.Join(lines, "\n  "))
	}
}

// AdviceHCL prints a fragment that a policy can hold as it is. The rules need no escapes, since suggest offers only plain words.
func AdviceHCL(w io.Writer, a result.Advice) error {
	var out strings.Builder
	comment := func(indent, words string) {
		for line := range strings.Lines(wordwrap.WrapString(Printable(words), textWidth)) {
			fmt.Fprintf(&out, "%s# %s\n", indent, strings.TrimSuffix(line, "\n"))
		}
	}
	saved := 0
	var profiles []string
	for _, s := range a.Suggestions {
		saved, profiles = saved+s.Saves, append(profiles, s.Profiles...)
	}
	profiles = lists.SortedSet(profiles)
	if saved == 0 {
		comment("", "No rule to suggest, for "+text.Count(a.Prompts, "prompt")+" in "+text.Count(a.Calls-a.Unjudged, "call")+".")
	} else {
		comment("", fmt.Sprintf(`%s would save %d of %s. Review each, then add include = ["suggested"] to %s.`,
			text.Count(len(a.Suggestions), "rule"), saved, text.Count(a.Prompts, "prompt"), text.Some(profiles)))
	}
	for _, line := range caveats(a.Replayed, Printable) {
		comment("", line)
	}
	if saved > 0 {
		out.WriteString("fragment \"suggested\" {\n  managed = {\n    permissions = {\n      allow = [\n")
		for _, s := range a.Suggestions {
			saves := "Saves " + text.Count(s.Saves, "prompt")
			if s.Saves == 0 {
				saves = "Saves prompts together with a later rule,"
			}
			if saves += " for " + people(s.Users); len(profiles) > 1 {
				saves += " in " + text.Some(s.Profiles)
			}
			comment("        ", saves+". Also allows "+s.AlsoAllows+".")
			fmt.Fprintf(&out, "        %q,\n", s.Rule)
		}
		out.WriteString("      ]\n    }\n  }\n}\n")
	}
	if a.Breaks > 0 {
		out.WriteString("\n")
		comment("", text.Count(a.Breaks, "call")+" would fail in the sandbox. Before you add a remedy, see what it gives away.")
	}
	for _, r := range a.Remedies {
		change := fmt.Sprintf("include = [%q]", r.Fragment)
		if r.Host != "" {
			change = fmt.Sprintf("%s = [%q]", catalog.KeyAllowedDomains, r.Host)
		}
		comment("", fmt.Sprintf("- In %s, %s mends %s: %s.", text.Some(r.Profiles), change, callsBy(r.Mends, r.Users),
			strings.Join(r.Causes, "; ")))
	}
	if len(a.Unsaved) > 0 {
		out.WriteString("\n# These would still prompt most, and get no rule here. Judge them yourself.\n")
	}
	for _, p := range a.Unsaved {
		fmt.Fprintf(&out, "#   %*d  %s (%s)\n", len(strconv.Itoa(a.Unsaved[0].Calls)), p.Calls, Printable(p.Kind), people(p.Users))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// caveats says what was not judged, and what is not counted.
func caveats(r result.Replayed, quote func(string) string) (lines []string) {
	for _, u := range r.WhyUnjudged[:min(len(r.WhyUnjudged), mostListed)] {
		line := "Not judged, " + text.Count(u.Calls, "call") + ": " + quote(u.Reason)
		if u.First != "" {
			line += " (first at " + quote(u.First) + ")"
		}
		lines = append(lines, line+".")
	}
	if len(r.WhyUnjudged) > mostListed {
		lines = append(lines, "Not judged in all: "+text.Count(r.Unjudged, "call")+". The JSON has every reason.")
	}
	for _, passed := range r.PassedOver {
		lines = append(lines, "Passed over "+quote(passed.String())+".")
	}
	return append(lines, r.Notes...)
}

// ruleName names what decided a call, with its text passed through quote.
func ruleName(rule, list string, quote func(string) string) string {
	switch list {
	case "", "setting":
		return quote(rule)
	case "guard":
		return "the guard's rule " + quote(rule)
	}
	return "the " + list + " rule " + quote(rule)
}

func people(n int) string {
	if n == 1 {
		return "1 person"
	}
	return strconv.Itoa(n) + " people"
}

func callsBy(calls, users int) string { return text.Count(calls, "call") + " by " + people(users) }
