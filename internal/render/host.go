package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/secret"
	"github.com/ccfleet/ccfleet/internal/text"
)

// VerificationSummary is the closing text for a host that passes.
func VerificationSummary(v result.Verification) string {
	lines := []string{fmt.Sprintf("%s holds this build of %s (%.12s).", v.Source, v.Profile, v.SHA256)}
	if v.Stamp != nil && v.Stamp.Revision != "" {
		lines = append(lines, fmt.Sprintf("It was installed from revision %s.", v.Stamp.Revision))
	}
	for _, client := range v.Clients {
		lines = append(lines, fmt.Sprintf("The client %s is %s.", client.Path, cmp.Or(client.Version, "of an unknown version")))
	}
	if len(v.Clients) == 0 {
		lines = append(lines, "No client was found, so no version was checked; --client names one.")
	}
	return PrintableLines(strings.Join(lines, "\n"))
}

// VerificationForMDM prints one line: for "jamf" an extension attribute, and for "intune" the JSON of a discovery script.
// It names the checks that failed, warnings too if strict is set. failure is why verify could not tell, or nil.
func VerificationForMDM(w io.Writer, format string, v result.Verification, strict bool, failure error) error {
	var checks []string
	for _, d := range v.Diagnostics {
		if d.Severity == result.Error || strict && d.Severity == result.Warning {
			checks = append(checks, d.Check)
		}
	}
	// Intune's rules name these fields.
	answer := struct {
		Compliant                   bool
		Profile, Revision, Findings string
	}{Compliant: v.Compliant, Profile: v.Profile, Findings: strings.Join(slices.Compact(slices.Sorted(slices.Values(checks))), ", ")}
	if v.Stamp != nil {
		answer.Revision = v.Stamp.Revision
	}
	if failure != nil && answer.Findings == "" { // an MDM that is told nothing keeps its last answer
		answer.Findings = "could not tell: " + failure.Error()
	}
	if format == "intune" {
		return json.NewEncoder(w).Encode(answer)
	}
	parts := []string{"compliant", strings.TrimSpace(answer.Profile + " " + answer.Revision), answer.Findings}
	if !answer.Compliant {
		parts[0] = "not compliant"
	}
	line := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
	_, err := fmt.Fprintf(w, "<result>%s</result>\n", html.EscapeString(Printable(line)))
	return err
}

// UserMergeSummary says what merge-user did. For a dry run it shows the change.
func UserMergeSummary(m result.UserMerge, dryRun bool) string {
	summary := "Merged the snippet into " + m.File + "."
	switch {
	case !m.Changed:
		summary = m.File + " needs no change."
	case dryRun:
		summary = maskedDiff(m.File, text.Decode(m.Before), text.Decode(m.After)) + "Nothing was written."
	case m.Backup != "":
		summary += " The old file is " + m.Backup + "."
	}
	return PrintableLines(summary)
}

// maskedDiff compares the texts as they are, so that a changed credential still shows as a change. It then takes each line
// from a text that was masked whole, since what gives a credential away may lie outside the lines that are shown.
func maskedDiff(name string, before, after []byte) string {
	own := map[string]bool{}
	for _, literal := range jsonString.FindAllString(string(before), -1) {
		own[literal] = true
	}
	old, now := maskedLines(before, own), maskedLines(after, own)
	var out strings.Builder
	var i, j, count int // the next line of each text, from 1
	for line := range strings.Lines(string(diff.Diff(name, before, name+" (merged)", after))) {
		switch {
		case strings.HasPrefix(line, "@@ -"):
			_, _ = fmt.Sscanf(line, "@@ -%d,%d +%d", &i, &count, &j) // the library writes every number
		case i+j == 0: // the header
		case line[0] == '-':
			line, i = "-"+old[i-1]+"\n", i+1
		case line[0] == '+':
			line, j = "+"+now[j-1]+"\n", j+1
		case line[0] == ' ':
			line, i, j = " "+now[j-1]+"\n", i+1, j+1
		}
		out.WriteString(line)
	}
	return out.String()
}

var (
	jsonString = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"`)
	ruleParts  = regexp.MustCompile(`(?s)^(\w+\()(.*)(\))$`)
)

// maskedLines masks a settings file. Each string that is the person's own may be a command, or a rule that quotes one.
func maskedLines(settings []byte, own map[string]bool) []string {
	masked := jsonString.ReplaceAllStringFunc(string(settings), func(literal string) string {
		var value string
		if !own[literal] || !strings.Contains(literal, " ") || json.Unmarshal([]byte(literal), &value) != nil {
			return literal
		}
		parts := []string{value, "", value, ""}
		if rule := ruleParts.FindStringSubmatch(value); rule != nil {
			parts = rule
		}
		if shown := parts[1] + secret.MaskCommand(parts[2]) + parts[3]; shown != value {
			return strconv.Quote(shown)
		}
		return literal
	})
	return strings.Split(secret.Mask(masked), "\n")
}
