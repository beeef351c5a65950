package render

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
)

var verdictStyles = map[string]string{"deny": "1;31", "ask": "1;33", "allow": "1;32", "classifier": "1;36", "unknown": "1;35"}

// ExplanationText prints an answer. If variants or systems differ, it prints each of their answers under a heading.
func ExplanationText(w io.Writer, first result.Explanation, t *Terminal) (err error) {
	for _, a := range first.Assignments {
		line := fmt.Sprintf("%s gets %s", cmp.Or(a.Host, a.User), cmp.Or(a.Profile, "no profile"))
		if a.Ring != "" {
			line += ", in the ring " + a.Ring
		}
		if line = Printable(line) + "\n  " + Printable(a.Reason) + "\n"; a.File != "" {
			line += "      " + Printable(a.Location()) + "\n"
		}
		if _, err := io.WriteString(w, line+strings.Repeat("\n", min(len(first.Reasons), 1))); err != nil {
			return err
		}
	}
	if len(first.Others) == 0 {
		return printExplanation(w, first, t)
	}
	answers := append([]result.Explanation{first}, first.Others...)
	all := lists.FlatMap(answers, func(answer result.Explanation) []result.Form { return answer.For })
	for i, answer := range answers {
		heading := strings.Repeat("\n", min(i, 1)) + t.Paint("1", describeForms(answer.For, all)+":")
		if i > 0 && answer.Advice == answers[i-1].Advice && slices.Equal(answer.Reasons, answers[i-1].Reasons) {
			answer.Reasons, answer.Advice = []result.Reason{{Text: "for the same reasons"}}, ""
		}
		_, printErr := fmt.Fprintln(w, heading)
		err = errors.Join(err, printErr, printExplanation(w, answer, t))
	}
	return err
}

// describeForms names variants and systems only as far as it takes to tell some forms from the rest.
func describeForms(some, all []result.Form) string {
	systemsOf := func(forms []result.Form) (profiles []string, systems map[string][]string) {
		systems = map[string][]string{}
		for _, form := range forms {
			profiles = append(profiles, form.Profile)
			systems[form.Profile] = append(systems[form.Profile], catalog.System(form.System).Name())
		}
		return lists.SortedSet(profiles), systems
	}
	profiles, systems := systemsOf(some)
	everyProfile, everySystem := systemsOf(all)
	var names []string
	byAll := len(profiles) == len(everyProfile)
	for _, name := range profiles {
		byAll = byAll && slices.Equal(systems[name], systems[profiles[0]])
		if len(systems[name]) < len(everySystem[name]) {
			name += " on " + text.Series(systems[name], "and")
		}
		names = append(names, name)
	}
	if byAll {
		return "On " + text.Series(systems[profiles[0]], "and")
	}
	return strings.Join(names, ", ")
}

func printExplanation(w io.Writer, e result.Explanation, t *Terminal) error {
	var out strings.Builder
	indent := ""
	line := func(format string, args ...any) {
		out.WriteString(Printable(fmt.Sprintf(format, args...)) + "\n")
	}
	if e.Verdict != "" {
		indent = "  "
		fmt.Fprintf(&out, "%s in %s mode\n", t.Paint(verdictStyles[e.Verdict], e.Verdict), e.Mode)
	}
	if e.Part != "" {
		line("  the part that decides: %s", e.Part)
	}
	for _, r := range foldReasons(e.Reasons) {
		line("%s%s", indent, r.Text)
		where := fmt.Sprintf("%s:%d", r.File, r.Line)
		if r.Owner != "" {
			where += ", " + r.Owner
		}
		if r.Derived != "" {
			where += "; derived: " + r.Derived
		}
		if r.File != "" {
			line("%s    %s", indent, where)
		}
	}
	if e.Advice != "" {
		line("  %s", e.Advice)
	}
	for i, r := range e.Respellings {
		if i == 0 {
			out.WriteString("\nOther ways to do the same:\n")
		}
		if line("  %s", r.Call); r.Guard {
			line("      %s: %s", r.Verdict, r.Reason)
		} else {
			line("      %s; no guard catches it, and %s", r.Verdict, r.Sandbox)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}
