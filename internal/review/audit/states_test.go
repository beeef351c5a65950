package audit

import (
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/compiler/result"
)

func TestEachStatesConcernHasWords(t *testing.T) {
	for control, states := range wordings() {
		for _, w := range states {
			if w.Concern != "" && !strings.Contains(concernsTable, "\n"+w.Concern+"\t") {
				t.Errorf("%s has the concern %q, which concerns.tsv lacks", control, w.Concern)
			}
		}
	}
}

func TestAStateWithoutWordsIsGivenAsItIs(t *testing.T) {
	if got := say("Seal", result.Cell{Level: result.Partial, Value: "new $1"}); got.Label != "new $1" || got.Sentence != "" {
		t.Errorf("%+v", got)
	}
}
