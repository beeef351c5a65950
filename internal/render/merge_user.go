package render

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/secret"
	"github.com/ccfleet/ccfleet/internal/text"
)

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
	for _, literal := range quotedString.FindAllString(string(before), -1) {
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
	// quotedString matches a string in double quotes, as JSON and %q write one.
	quotedString = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"`)
	ruleParts    = regexp.MustCompile(`(?s)^(\w+\()(.*)(\))$`)
)

// maskedLines masks a settings file. Each string that is the person's own may be a command, or a rule that quotes one.
func maskedLines(settings []byte, own map[string]bool) []string {
	masked := quotedString.ReplaceAllStringFunc(string(settings), func(literal string) string {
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
