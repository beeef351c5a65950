package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/effect"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Conflict is a setting that is valid alone, and that other settings, or their lack, cancel. It is a line of data/conflicts.tsv.
type Conflict struct {
	Settings []Term   // it holds for each of these by itself
	Beside   [][]Term // conditions, which spaces separate. Each needs one of its terms to find a value or, after "!", none
	// In Summary, SETTING stands for the setting's key, and OTHER for the key that meets the first condition.
	Severity, Summary, Detail, Check string
}

// Term is [WHERE:]KEY[=TEST|TEST...]. Commas separate terms. In a key, lists are transparent and a name may have stars.
type Term struct {
	// Where is a scope, "own" for all but managed, "repo" for project and local, "servers" for managed-mcp.json, or "" for the whole stack.
	Where, Key   string
	Names, Tests []string
	Absent       bool
}

// Accepts tests a value, which is a list's entry unless the list is empty. setting is the value that the conflict is about.
// With no test the value must be neither false nor empty.
func (t Term) Accepts(value, setting *tree.Node) bool {
	isSet := !value.IsFalse() && !value.IsEmpty() && (value.Text != "" || value.Kind >= tree.List)
	return t.Tests == nil && isSet || slices.ContainsFunc(t.Tests, func(test string) bool {
		return test == "any" || test == "[]" && value.Is(tree.List) || test == "on" && effect.IsOn(value.Text) ||
			test == "same" && tree.Equal(value, setting) || test == "other" && isSet && value.Text != setting.Text ||
			test[0] == '<' && IsVersion(value.Text) && CompareVersions(value.Text, test[1:]) < 0 || pattern.MatchStars(test, value.Text)
	})
}

func parseTerms(text string) (terms []Term) {
	for _, word := range split(strings.TrimPrefix(text, "!"), ",") {
		word, tests, _ := strings.Cut(word, "=")
		colon := strings.IndexByte(word, ':')
		terms = append(terms, Term{word[:max(colon, 0)], word[colon+1:], split(word[colon+1:], "."), split(tests, "|"), text[0] == '!'})
	}
	return terms
}

// Conflicts returns them in the table's order. The caller must not change them.
var Conflicts = table("conflicts.tsv", func(cell []string) *Conflict {
	beside := lists.Map(strings.Fields(cell[1]), parseTerms)
	return &Conflict{parseTerms(cell[0]), beside, cell[2], cell[3], cell[4], cmp.Or(cell[5], "contradictory-settings")}
})
