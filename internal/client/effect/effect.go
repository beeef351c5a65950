// Package effect holds the one judgement of how a setting bears on safety, and gives it for each environment variable.
// The catalog gives it for each key. It is apart from the catalog so that the guard can use it and still start quickly.
package effect

import (
	"strings"
	"unicode"
)

// Effect is a word of the "effect" column of keys.tsv and variables.tsv.
type Effect string

// The effects.
const (
	Neutral        Effect = "neutral"         // no value changes a verdict, what the sandbox confines, what runs or where data goes
	Label          Effect = "label"           // it reaches the model: neutral while it is a word or two, and otherwise prose
	Name           Effect = "name"            // it names a model: neutral while it has no spaces, and otherwise prose
	Prose          Effect = "prose"           // text that a model reads
	Group          Effect = "group"           // an object whose members have effects of their own
	Ordered        Effect = "ordered"         // the key's direction says which values are stricter
	Restricts      Effect = "restricts"       // more entries are stricter; a variable is stricter when it is on
	Grants         Effect = "grants"          // it lets the agent do more
	SendsData      Effect = "sends-data"      // it decides where prompts, code, keys or events go
	RunsProgram    Effect = "runs-program"    // it names a program or a plugin, or chooses the code that some program runs
	Steers         Effect = "steers"          // a variable that can change what the client or its shell runs or trusts
	ReplacesPolicy Effect = "replaces-policy" // the client takes its managed settings from there instead
	Unclassified   Effect = "unclassified"    // it bears on safety, or may, in a way that has no order
	// Unknown is in no table. It is the effect of a key or a variable that the tables lack.
	Unknown Effect = "unknown"
)

// longestLabel is in bytes, since some scripts put a whole sentence in one word.
const longestLabel = 24

// With settles Label and Name for a value, as Neutral or Prose. It leaves the other effects as they are.
func (e Effect) With(value string) Effect {
	if e != Label && e != Name {
		return e
	}
	words := strings.FieldsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) })
	if e == Label && len(words) <= 2 && len(value) <= longestLabel || e == Name && !strings.ContainsFunc(value, unicode.IsSpace) {
		return Neutral
	}
	return Prose
}
