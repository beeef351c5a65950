//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/live"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	pairs       = flag.Int("pairs", 600, "generated policy-and-call pairs in the differential test")
	seed        = flag.Uint64("seed", 1, "seed of the differential test")
	callsFile   = flag.String("calls", "", "a table of calls for the differential test, in place of generated ones")
	settingsDir = flag.String("settings", "", "a directory of NAME.SCOPE.json files, over which -calls are dealt")
	record      = flag.String("record", "", "write the client's verdicts in the differential test to this table")
)

// row is a line of a table of calls. With -settings, only its call counts.
type row struct {
	ID      string          `json:"id"`
	Mode    catalog.Mode    `json:"mode"`
	Managed json.RawMessage `json:"managed,omitempty"`
	User    json.RawMessage `json:"user,omitempty"`
	Project json.RawMessage `json:"project,omitempty"`
	Local   json.RawMessage `json:"local,omitempty"`
	permission.Call
	Verdict permission.Verdict `json:"verdict"`
}

// batch is the calls of one session, and what the client did with them.
type batch struct {
	live.Session
	calls    []permission.Call
	outcomes []live.Outcome
	err      error
}

func policyOf(t testing.TB, settings map[string][]byte) *permission.Evaluator {
	var layers []client.Layer
	for _, scope := range slices.Backward(catalog.StrongestFirst) {
		if document := settings[string(scope)]; document != nil {
			node, err := tree.Decode(document)
			must(t, err)
			layers = append(layers, client.Layer{Scope: scope, Settings: node})
		}
	}
	return permission.NewEvaluator(permission.ExamplePlace, client.NewView(catalog.AnySystem, layers, nil))
}

// modeAt goes round the modes, with the default one three times as often as another.
func modeAt(i int) catalog.Mode {
	modes := slices.Concat(catalog.Modes, []catalog.Mode{catalog.Default, catalog.Default})
	return modes[i%len(modes)]
}

func generatedBatches(random *rand.Rand) (batches []*batch) {
	const callsPerPolicy = 25
	g := generator{random}
	for i := range *pairs / callsPerPolicy {
		b := &batch{Session: live.Session{Settings: g.settings(), Mode: modeAt(i)}}
		for range callsPerPolicy {
			b.calls = append(b.calls, g.call())
		}
		batches = append(batches, b)
	}
	return batches
}

func readRows(t *testing.T) (rows []row) {
	data, err := os.ReadFile(*callsFile)
	must(t, err)
	for line := range bytes.Lines(data) {
		var r row
		must(t, json.Unmarshal(line, &r))
		rows = append(rows, r)
	}
	return rows
}

// dealtBatches shuffles the calls, and gives each hand of them the next settings file and a mode.
func dealtBatches(t *testing.T, random *rand.Rand, rows []row) (batches []*batch) {
	files, err := filepath.Glob(filepath.Join(*settingsDir, "*.*.json"))
	if must(t, err); len(files) == 0 {
		t.Fatalf("%s has no NAME.SCOPE.json", *settingsDir)
	}
	random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	random.Shuffle(len(files), func(i, j int) { files[i], files[j] = files[j], files[i] })
	for hand := range slices.Chunk(rows, 40) {
		file := files[len(batches)%len(files)]
		document, err := os.ReadFile(file)
		must(t, err)
		settings, err := tree.Decode(document)
		must(t, err)
		document = settings.With(nil, "requiredMaximumVersion").JSON() // or the client may not start
		scope := filepath.Ext(strings.TrimSuffix(file, ".json"))[1:]
		b := &batch{Session: live.Session{Settings: map[string][]byte{scope: document}, Mode: modeAt(random.Int())}}
		for _, r := range hand {
			b.calls = append(b.calls, r.Call)
		}
		batches = append(batches, b)
	}
	return batches
}

// writtenBatches puts together the rows that have the same settings and mode.
func writtenBatches(rows []row) (batches []*batch) {
	open := map[string]*batch{}
	for _, r := range rows {
		settings := map[string][]byte{}
		for i, document := range []json.RawMessage{r.Managed, r.Local, r.Project, r.User} {
			if document != nil {
				settings[string(catalog.StrongestFirst[i])] = document
			}
		}
		key := fmt.Sprintf("%s %s", r.Mode, settings)
		if b := open[key]; b == nil || len(b.calls) == live.MostCalls {
			open[key] = &batch{Session: live.Session{Settings: settings, Mode: r.Mode}}
			batches = append(batches, open[key])
		}
		open[key].calls = append(open[key].calls, r.Call)
	}
	return batches
}

// misleads reports whether the evaluator claims a barrier that the client lacks, or a freedom that it refuses.
func misleads(evaluator, measured permission.Verdict) bool {
	return measured == permission.Allow && (evaluator == permission.Deny || evaluator == permission.Ask) ||
		measured == permission.Deny && evaluator == permission.Allow
}

// TestDifferential holds the evaluator to the real client, on generated policies and calls or on those of -calls.
func TestDifferential(t *testing.T) {
	var batches []*batch
	switch random := rand.New(rand.NewPCG(*seed, 0)); {
	case *callsFile == "":
		batches = generatedBatches(random)
	case *settingsDir == "":
		batches = writtenBatches(readRows(t))
	default:
		batches = dealtBatches(t, random, readRows(t))
	}
	binary := clientBinary(t)
	findPowerShell(t)
	parallel.Each(batches, func(b *batch) {
		b.Client = binary
		b.outcomes, b.err = b.Run(deadline(t), b.calls)
	})

	var table strings.Builder
	exact, unknown, total, seen := 0, 0, 0, map[permission.Verdict]int{}
	for _, b := range batches {
		if b.err != nil {
			t.Errorf("%s, %.200s: %v", b.Mode, b.Settings, b.err)
			continue
		}
		evaluator := policyOf(t, b.Settings)
		for i, call := range b.calls {
			d, measured := evaluator.Decide(call, b.Mode), b.outcomes[i]
			seen[measured.Verdict]++
			total++
			must(t, json.NewEncoder(&table).Encode(row{
				fmt.Sprintf("seed-%d-%d", *seed, total), b.Mode, b.Settings["managed"], b.Settings["user"], b.Settings["project"],
				b.Settings["local"], call.Complete(permission.ExamplePlace), measured.Verdict,
			}))
			report := t.Logf
			switch {
			case d.Verdict == measured.Verdict:
				exact++
				continue
			case d.Verdict == permission.Unknown:
				unknown++
			case misleads(d.Verdict, measured.Verdict):
				report = t.Errorf
			}
			report("%s %q: evaluator %s (%s), client %s (%.160q)", b.Mode, call, d.Verdict, d, measured.Verdict, measured.Output)
		}
	}
	if *record != "" {
		writeFile(t, *record, table.String())
	}
	t.Logf("%d of %d exact, %d unknown; the client's verdicts: %v", exact, total, unknown, seen)
	if total == 0 || exact*100 < total*99 || *callsFile == "" && len(seen) < 4 {
		t.Error("want 99% exact, and generated calls to get every kind of verdict")
	}
}
