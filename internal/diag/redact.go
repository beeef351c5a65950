package diag

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/secret"
)

// LiteralSecret is a credential written into a file. Excerpts of the source hide what it points at.
var LiteralSecret = Define("literal-secret", Warning)

var quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// Redact hides the credentials in a text that speaks of a dotted settings key, and may quote its value.
func Redact(key, text string) string {
	if text = secret.Mask(text); !strings.Contains(key, ".") {
		return text
	}
	return quoted.ReplaceAllStringFunc(text, func(literal string) string {
		if value := literal[1 : len(literal)-1]; !strings.HasSuffix("."+key, "."+value) { // else it names the key
			return `"` + secret.MaskAt(key, value) + `"`
		}
		return literal
	})
}

// redact hides the credentials that a finding quotes, whichever check made it.
func redact(d *result.Diagnostic) {
	hide := func(text string) string { return Redact(d.Key, text) }
	d.Summary, d.Detail, d.Related = hide(d.Summary), hide(d.Detail), slices.Clone(d.Related)
	for i := range d.Related {
		d.Related[i].Label = hide(d.Related[i].Label)
	}
	d.Key = secret.Mask(d.Key)
}
