package catalog

import (
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/tree"
)

// A slip in a line of shapes.tsv would otherwise switch a rule off without a word. An unknown key panics as it is attached.
func TestEveryShapeIsWellFormed(t *testing.T) {
	onFields := []string{ruleNeeds, ruleTakes, ruleRefuses, ruleOneOf}
	onText := []string{ruleMatches, ruleAvoids, ruleNameMatches}
	known := slices.Concat(onFields, onText, []string{
		ruleClosed, ruleDistinct, ruleNamed, ruleNumber, ruleWhole, ruleFilled, ruleRegexp, ruleYields, ruleReads, ruleDrops, ruleLock,
		ruleBlock, ruleWithholds, ruleUnchecked, ruleGuards, ruleGrave, ruleUnsearched, ruleSettings,
	})
	var visit func(e *Entry)
	visit = func(e *Entry) {
		for _, r := range e.rules {
			switch {
			case !slices.Contains(known, r.name):
				t.Errorf("%s: there is no rule %q", e.Path, r.name)
			case slices.Contains(onText, r.name) && (r.pattern() == nil || r.says == ""):
				t.Errorf("%s: %s has no remedy", e.Path, r.argument)
			case (r.name == ruleDrops || r.name == ruleLock) && r.argument != "" && r.argument != "?" && r.value(tree.Origin{}) == nil:
				t.Errorf("%s: %s is not JSON", e.Path, r.argument)
			case slices.Contains(onFields, r.name) && r.name != ruleRefuses:
				for name := range strings.FieldsFuncSeq(r.argument, func(c rune) bool { return c == ',' || c == '|' }) {
					if e.Child(name) == nil {
						t.Errorf("%s %s the unknown field %s", e.Path, r.name, name)
					}
				}
			}
		}
		for _, child := range e.children {
			visit(child)
		}
	}
	visit(Root())
	visit(ServerRoot())
}

func BenchmarkLoadCatalog(b *testing.B) {
	for b.Loop() {
		attachRules(arrange(Keys()), arrange(readKeys("server-keys.tsv")))
	}
}
