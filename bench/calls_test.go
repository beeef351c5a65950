package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ccfleet/ccfleet/compiler"
)

func repeated(n int, format string) string {
	var all strings.Builder
	for i := range n {
		fmt.Fprintf(&all, format, i)
	}
	return all.String()
}

// recordings are records that grow in one way. Each gives n calls that can be judged.
var recordings = map[string]struct {
	size    int
	records func(n int) string
}{
	"export": {17_000, func(n int) string { // one document, of 6 MB at this size
		record := `{"attributes":[{"key":"event.name","value":{"stringValue":"tool_decision"}},` +
			`{"key":"tool_use_id","value":{"stringValue":"%d"}},{"key":"tool_name","value":{"stringValue":"Bash"}},` +
			`{"key":"decision","value":{"stringValue":"accept"}},{"key":"event.sequence","value":{"intValue":1}},` +
			`{"key":"tool_parameters","value":{"stringValue":"{\"full_command\":\"ls\"}"}}]},`
		return `{"resourceLogs":[{"scopeLogs":[{"logRecords":[` + repeated(n, record) + `{}]}]}]}`
	}},
	"numbers": {1, func(n int) string { // a stray document, of 2 MB at this size
		return "[" + strings.Repeat("1,", n<<20) + "1]\n" + strings.Repeat(`{"tool":"Bash","input":{"command":"ls"}}`+"\n", n)
	}},
	"modes": {20_000, func(n int) string { // a subagent's calls come after all the changes of mode
		const line = `{"type":"user","sessionId":"s","timestamp":"%09[1]d",`
		return repeated(n, line+`"permissionMode":"plan"}`+"\n"+line+`"permissionMode":"default"}`+"\n") +
			repeated(n, line+`"message":{"content":[{"type":"tool_use","name":"Bash","input":{"command":"ls"}}]}}`+"\n")
	}},
}

// BenchmarkRecordings runs each case at its size and at ten times that.
func BenchmarkRecordings(b *testing.B) {
	policy := compiler.Load([]compiler.Source{{Path: "p.hcl", Data: []byte(`profile "p" {}`)}}, time.Time{})
	run := func(name string, size int, records func(int) string, judge func(r compiler.Recording, n int) (int, error)) {
		for _, n := range []int{size, 10 * size} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				text := records(n)
				b.ReportAllocs()
				for b.Loop() {
					if got, err := judge(compiler.Recording{Paths: []string{"-"}, Stdin: strings.NewReader(text)}, n); got != n {
						b.Fatal(got, err)
					}
				}
			})
		}
	}
	for name, c := range recordings {
		run(name, c.size, c.records, func(r compiler.Recording, _ int) (int, error) {
			simulation, err := policy.Simulate(r)
			return simulation.Calls - simulation.Unjudged, err
		})
	}
	// Each call needs a rule of its own, and --top admits them all.
	run("top", 1000, func(n int) string {
		return repeated(n, `{"tool":"Bash","mode":"default","input":{"command":"git -C d%d add a"}}`+"\n")
	}, func(r compiler.Recording, n int) (int, error) {
		advice, err := policy.Suggest(r, n)
		return len(advice.Suggestions), err
	})
}
