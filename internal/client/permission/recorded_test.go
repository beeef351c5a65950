package permission

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var tables = flag.String("tables", "testdata/recorded.jsonl,testdata/corners.jsonl,testdata/everyday.jsonl",
	"tables of verdicts recorded from the client")

type recorded struct {
	Call
	ID, Verdict                   string
	Mode                          catalog.Mode
	Managed, User, Project, Local json.RawMessage
	NeedsFS                       bool `json:"needs_fs"`
}

func (c recorded) policy(t testing.TB) *Evaluator {
	var layers []client.Layer
	for i, document := range []json.RawMessage{c.Managed, c.Local, c.Project, c.User} {
		if document != nil {
			layers = slices.Insert(layers, 0, client.Layer{Scope: catalog.StrongestFirst[i], Settings: decode(t, string(document))})
		}
	}
	return NewEvaluator(ExamplePlace, client.NewView(catalog.AnySystem, layers, nil))
}

func decode(t testing.TB, document string) *tree.Node {
	t.Helper()
	node, err := tree.Decode([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	return node
}

func readRecorded(t testing.TB, path string) (cases []recorded) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var c recorded
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

func TestRecordedVerdicts(t *testing.T) {
	for path := range strings.SplitSeq(*tables, ",") {
		exact, total := 0, 0
		for _, c := range readRecorded(t, path) {
			evaluator := c.policy(t)
			evaluator.IsLink = func(file string) bool { return strings.Contains(file, "/link-to-") }
			d := evaluator.Decide(c.Call, c.Mode)
			// The recorded skill "release" declares allowed-tools, which no setting shows.
			excused := c.NeedsFS && d.Verdict == Unknown || c.String() == "Skill(release)" && d.Verdict == Allow
			if string(d.Verdict) != c.Verdict && !excused {
				t.Errorf("%s: %s %q: got %s (%s), the client %s; %.70s", c.ID, c.Mode, c.Call, d.Verdict, d, c.Verdict, c.Managed)
			}
			if !c.NeedsFS {
				if total++; string(d.Verdict) == c.Verdict {
					exact++
				}
			}
		}
		if t.Logf("%s: %d of %d exact", path, exact, total); total == 0 {
			t.Errorf("%s has no cases", path)
		}
	}
}
