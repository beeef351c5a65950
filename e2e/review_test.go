//go:build e2e

package e2e

import (
	"encoding/json"
	"testing"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/live"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/parallel"
)

func TestWitnessesHoldOnTheClient(t *testing.T) {
	t.Parallel()
	dirs := []string{policyDir(t, `profile "p" {
  managed = { permissions = {
    deny  = ["Bash(aws s3 rm *)", "Bash(cat *)", "Read(.env*)", "Read(~/.ssh/**)", "Edit(/config/**)",
             "WebFetch(domain:*.example.org)", "mcp__db__drop", "Agent(Explore)", "Skill(deploy)"]
    ask   = ["Bash(git * --force*)", "Edit(*.lock)"]
    allow = ["Bash(aws *)", "Bash(make *)", "Edit(src/**)", "WebSearch"]
  } }
  guard { block = ["force-push"] }
}`), policyDir(t, `profile "p" {
  managed = { permissions = {
    deny  = ["Read(.env*)", "Read(!.env.example)", "Bash(make deploy)", "Bash(run_in_background:true)", "Write"]
    allow = ["Bash(aws *)", "Bash(make *)", "Bash(npm run build)", "Bash(git *)", "Read(//srv/**)",
             "WebFetch(domain:docs.example.com)", "mcp__db"]
  } }
}`)}
	var comparison result.Comparison
	must(t, json.Unmarshal([]byte(succeed(t, ccfleet("diff", dirs[0], dirs[1], "--format", "json"))), &comparison))
	byMode := map[string][]*result.Witness{}
	for _, change := range comparison.Profiles[0].Changes {
		if w := change.Witness; w != nil {
			byMode[w.Mode] = append(byMode[w.Mode], w)
		}
	}
	settings := parallel.Map(dirs, func(dir string) []byte { return readFile(t, compileDir(t, dir), "p", "managed-settings.json") })
	replayed := 0
	for mode, witnesses := range byMode {
		var calls []permission.Call
		for _, w := range witnesses {
			call, err := permission.CallFromJSON(w.Tool, w.Input)
			must(t, err)
			calls, replayed = append(calls, call), replayed+1
		}
		for side, managed := range settings {
			outcomes, err := live.Session{
				Client: clientBinary(t), Settings: map[string][]byte{"managed": managed}, Mode: catalog.Mode(mode),
			}.Run(deadline(t), calls)
			must(t, err)
			for i, w := range witnesses {
				if want := []string{w.Before, w.After}[side]; string(outcomes[i].Verdict) != want {
					t.Errorf("%s in %s, side %d: %+v, want %s", w.Call, mode, side, outcomes[i], want)
				}
			}
		}
	}
	if t.Logf("%d witnesses", replayed); replayed < 18 {
		t.Error("too few")
	}
}
