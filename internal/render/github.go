package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
)

var (
	// The runner also takes "##[name]" for a command, anywhere in a line that it does not otherwise understand.
	commandData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", "##[", "## [")
	commandProperty = strings.NewReplacer(":", "%3A", ",", "%2C")
	annotations     = map[result.Severity]string{diag.Error: "error", diag.Warning: "warning", diag.Note: "notice"}
)

// GitHub prints each finding as one workflow command, which GitHub Actions shows beside the line.
func GitHub(w io.Writer, findings diag.List) error {
	var out strings.Builder
	for _, d := range findings {
		fmt.Fprintf(&out, "::%s ", annotations[d.Severity])
		if d.File != "" {
			fmt.Fprintf(&out, "file=%s,", commandProperty.Replace(commandData.Replace(Printable(d.File))))
		}
		if d.Line > 0 {
			fmt.Fprintf(&out, "line=%d,col=%d,", d.Line, d.Column)
		}
		if d.EndColumn > 0 {
			fmt.Fprintf(&out, "endColumn=%d,", d.EndColumn)
		}
		lines := []string{message(d)}
		for _, related := range d.Related {
			lines = append(lines, fmt.Sprintf("%s:%d: %s", related.File, related.Line, related.Label))
		}
		fmt.Fprintf(&out, "title=%s::%s\n", d.Check, commandData.Replace(PrintableLines(strings.Join(lines, "\n"))))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// message joins a finding's parts, for formats that have one text.
func message(d result.Diagnostic) string {
	joined := strings.TrimSpace(d.Summary + "\n" + d.Detail)
	if len(d.Profiles) > 0 {
		joined += "\nProfiles: " + text.Some(d.Profiles)
	}
	return joined
}
