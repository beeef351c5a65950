package diag

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/secret"
)

// LiteralSecret is a credential written into a file. Excerpts of the source hide what it points at.
var LiteralSecret = Define("literal-secret", Warning)

var quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// redact hides the credentials that a finding quotes, whichever check made it.
func (d *Diagnostic) redact() {
	name := d.Key[strings.LastIndexByte(d.Key, '.')+1:]
	hide := func(text string) string {
		if text = secret.Mask(text); !strings.Contains(d.Key, "env.") && !strings.Contains(d.Key, "headers.") {
			return text
		}
		// Here only the key tells that a quoted value is secret.
		return quoted.ReplaceAllStringFunc(text, func(literal string) string {
			if value := literal[1 : len(literal)-1]; value != name && secret.IsValueOf(name, value) {
				return `"` + secret.Hide(value) + `"`
			}
			return literal
		})
	}
	d.Summary, d.Detail, d.Related = hide(d.Summary), hide(d.Detail), slices.Clone(d.Related)
	for i := range d.Related {
		d.Related[i].Label = hide(d.Related[i].Label)
	}
	d.Key = secret.Mask(d.Key)
}
