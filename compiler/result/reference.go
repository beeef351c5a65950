package result

import (
	"fmt"
	"strings"
)

// Entry describes a settings key, a variable, a part of the language, a check or a rule of the guard.
// An empty field is unknown, or does not apply to the kind.
type Entry struct {
	Name    string `json:"name"`
	Kind    string `json:"kind"`
	Summary string `json:"summary"`
	Example string `json:"example,omitempty"`
	// Details is a check's reason, with a bad and a good form, in Markdown.
	Details string `json:"details,omitempty"`
	// In are the blocks that may hold a block or an attribute, and Members what a block or an object may hold.
	In       []string `json:"in,omitempty"`
	Members  []string `json:"members,omitempty"`
	Type     string   `json:"type,omitempty"`
	Required bool     `json:"required,omitempty"`
	Values   []string `json:"values,omitempty"`
	Default  string   `json:"default,omitempty"`
	// Scopes are the settings files that the client reads it from, and Lock is the key that stops people's own from reopening it.
	Scopes []string `json:"scopes,omitempty"`
	Lock   string   `json:"lock,omitempty"`
	// Since is the client's first release with the key. "<=V" means V or an earlier one.
	Since string `json:"since,omitempty"`
	// Floor says what a floor lets a descendant do with it.
	Floor string `json:"floor,omitempty"`
	// Manual is the page of the manual that says more.
	Manual string `json:"manual,omitempty"`
	// Words are others that a search should find it by.
	Words string `json:"-"`
}

// Facts returns a line for each fact that the entry has, as its title and its text.
func (e Entry) Facts() (facts [][2]string) {
	since, orEarlier := strings.CutPrefix(e.Since, "<=")
	if orEarlier {
		since += " or earlier"
	}
	if e.Required {
		e.Default = "none; it is required"
	}
	list := func(words []string) string { return strings.Join(words, ", ") }
	for _, fact := range [][2]string{
		{"Example", e.Example}, {"In", list(e.In)}, {"Type", e.Type}, {"Values", list(e.Values)}, {"Default", e.Default},
		{"Holds", list(e.Members)}, {"Scopes", list(e.Scopes)}, {"Lock", e.Lock}, {"First release", since}, {"Floor", e.Floor},
		{"Manual", e.Manual},
	} {
		if fact[1] != "" {
			facts = append(facts, fact)
		}
	}
	return facts
}

// Markdown returns the entry as an editor shows it.
func (e Entry) Markdown() string {
	page := fmt.Sprintf("`%s` (%s)\n\n%s\n", e.Name, e.Kind, e.Summary)
	for _, fact := range e.Facts() {
		if fact[0] == "Example" {
			fact[1] = "`" + fact[1] + "`"
		}
		page += fmt.Sprintf("\n- %s: %s", fact[0], fact[1])
	}
	return page
}
