package cli

import (
	"encoding/json"
	"fmt"
	"html"
	"io"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/render"
)

// mdmResult is the little that an MDM keeps of a verification. Intune's rules name its fields.
type mdmResult struct {
	Compliant         bool
	Profile, Revision string
	Findings          string // the checks that failed, or why there is no verdict
}

func (c compliance) forMDM(output findingFlags) mdmResult {
	result := mdmResult{Compliant: c.Compliant, Profile: c.Profile}
	if c.Stamp != nil {
		result.Revision = c.Stamp.Revision
	}
	var checks []string
	for _, finding := range c.Diagnostics {
		if output.fails(diag.List{finding}) {
			checks = append(checks, finding.Check)
		}
	}
	result.Findings = strings.Join(slices.Compact(slices.Sorted(slices.Values(checks))), ", ")
	return result
}

// print writes one line: a Jamf extension attribute, or the JSON of an Intune discovery script.
func (r mdmResult) print(w io.Writer, format string) error {
	if format == "intune" {
		return json.NewEncoder(w).Encode(r)
	}
	parts := []string{"compliant", strings.TrimSpace(r.Profile + " " + r.Revision), r.Findings}
	if !r.Compliant {
		parts[0] = "not compliant"
	}
	line := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
	_, err := fmt.Fprintf(w, "<result>%s</result>\n", html.EscapeString(render.Printable(line)))
	return err
}
