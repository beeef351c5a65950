//go:build e2e

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/live"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	pairs  = flag.Int("pairs", 600, "policy-and-call pairs in the differential test")
	seed   = flag.Uint64("seed", 1, "seed of the differential test")
	record = flag.String("record", "", "write the differential test's disagreements to this table")
)

func policyOf(t testing.TB, settings map[string][]byte) *permission.Policy {
	var layers []client.Layer
	for _, scope := range slices.Backward(client.StrongestFirst) {
		if document := settings[string(scope)]; document != nil {
			node, err := tree.Decode(document)
			must(t, err)
			layers = append(layers, client.Layer{Scope: scope, Settings: node})
		}
	}
	return permission.New(permission.ExamplePlace, client.NewView(client.AnySystem, layers, nil))
}

// TestDifferential holds the evaluator to the real client on generated policies and calls.
func TestDifferential(t *testing.T) {
	const callsPerPolicy = 25
	type batch struct {
		live.Session
		calls    []permission.Call
		outcomes []live.Outcome
		err      error
	}
	g := generator{rand.New(rand.NewPCG(*seed, 0))}
	batches := make([]*batch, *pairs/callsPerPolicy)
	for i := range batches {
		mode := slices.Concat(client.Modes, []client.Mode{client.Default, client.Default})[i%8]
		batches[i] = &batch{Session: live.Session{Client: clientBinary(t), Settings: g.settings(), Mode: mode}}
		for range callsPerPolicy {
			batches[i].calls = append(batches[i].calls, g.call())
		}
	}
	parallel.Each(batches, func(b *batch) { b.outcomes, b.err = b.Run(deadline(t), b.calls) })

	var table strings.Builder
	exact, total, seen := 0, 0, map[permission.Verdict]int{}
	for _, b := range batches {
		must(t, b.err)
		policy := policyOf(t, b.Settings)
		for i, call := range b.calls {
			d, measured := policy.Decide(call, b.Mode), b.outcomes[i]
			seen[measured.Verdict]++
			if total++; d.Verdict == measured.Verdict {
				exact++
				continue
			}
			report := t.Logf
			if measured.Verdict == permission.Allow && (d.Verdict == permission.Deny || d.Verdict == permission.Ask) {
				report = t.Errorf
			}
			report("%s %q: evaluator %s (%s), client %s (%.90q)", b.Mode, call, d.Verdict, d, measured.Verdict, measured.Output)
			row := object{
				"id": fmt.Sprintf("seed-%d-%d", *seed, total), "mode": b.Mode, "tool": call.Tool,
				"input": call.Complete(permission.ExamplePlace).Input, "verdict": measured.Verdict,
			}
			for scope, document := range b.Settings {
				row[scope] = json.RawMessage(document)
			}
			must(t, json.NewEncoder(&table).Encode(row))
		}
	}
	if *record != "" {
		writeFile(t, *record, table.String())
	}
	if t.Logf("%d of %d exact; the client's verdicts: %v", exact, total, seen); exact*100 < total*99 || len(seen) < 4 {
		t.Error("want 99% exact, over every kind of verdict")
	}
}
