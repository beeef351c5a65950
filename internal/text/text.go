// Package text turns saved files into plain text and finds near spellings.
package text

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/agext/levenshtein"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns a file's text as UTF-8 with no byte-order mark and LF line ends.
// Invalid UTF-8 is kept, so that the parser can report its position.
func Decode(data []byte) []byte {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // neither decoder fails
	return bytes.ReplaceAll(decoded, []byte("\r\n"), []byte("\n"))
}

var withoutSeparators = strings.NewReplacer("_", "", "-", "")

// Nearest returns the candidate that name most likely misspells, or "" if none is close.
func Nearest(name string, candidates []string) string {
	const longest = 200 // the distance takes quadratic time
	name = withoutSeparators.Replace(strings.ToLower(name))
	best, limit := "", min(2+len(name)/8, 1+len(name)/2, 5)
	for _, candidate := range candidates {
		plain := withoutSeparators.Replace(strings.ToLower(candidate))
		if len(name) > longest || len(plain) > len(name)+limit || len(name) > len(plain)+limit {
			continue
		}
		distance := levenshtein.Distance(name, plain, nil)
		if distance < limit || distance == limit && (best == "" || candidate < best) {
			best, limit = candidate, distance
		}
	}
	return best
}

// Suggest returns a sentence that offers the nearest candidate, or else lists a few of them.
func Suggest(name string, candidates []string) string {
	const mostListed = 16
	switch nearest := Nearest(name, candidates); {
	case nearest != "":
		return fmt.Sprintf("Did you mean %q?", nearest)
	case len(candidates) == 0:
		return "None is defined."
	case len(candidates) > mostListed:
		return "Nothing with a similar name exists."
	}
	return "Write one of: " + strings.Join(candidates, ", ") + "."
}
