package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/lists"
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
// It names the checks that failed, warnings too if strict is set, and ends with the evidence for status.
// failure is why verify could not tell, or nil.
func VerificationForMDM(w io.Writer, format string, v result.Verification, evidence string, strict bool, failure error) error {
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
		Evidence                    string
	}{Compliant: v.Compliant, Profile: v.Profile, Findings: strings.Join(lists.SortedSet(checks), ", ")}
	if answer.Evidence = evidence; v.Stamp != nil {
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
	_, err := fmt.Fprintf(w, "<result>%s</result>\n", html.EscapeString(Printable(strings.TrimSpace(line+" "+evidence))))
	return err
}
