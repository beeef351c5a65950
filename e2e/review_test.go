//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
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

func TestReportPageInChromium(t *testing.T) {
	t.Parallel()
	policy := `profile "base" {
  abstract    = true
  description = "</script><img src=x onerror=\"document.title='broken'\">"
  protect { read = ["~/</td><img src=x>"] }
}
`
	for i := range 1000 {
		policy += fmt.Sprintf("profile \"team-%03d\" { extends = \"base\" }\n", i)
	}
	page := filepath.Join(t.TempDir(), "report.html")
	writeFile(t, page, succeed(t, ccfleet("report", policyDir(t, policy), "--format", "html")))
	// Scripts other than the page's own are refused, so the filter is set as a shared link would set it.
	for query, want := range map[string]int{"": 1000, "#team-04": 10} {
		args := []string{
			"--dev-bind", "/", "/", "--unshare-net", "--die-with-parent",
			"chromium", "--headless", "--disable-gpu", "--no-first-run",
			"--disable-background-networking", "--disable-component-update", "--disable-sync",
			"--user-data-dir=" + t.TempDir(), "--dump-dom", "file://" + page + query,
		}
		if os.Geteuid() == 0 {
			args = append(args, "--no-sandbox")
		}
		dom := succeed(t, exec.CommandContext(deadline(t), "bwrap", args...))
		if shown := regexp.MustCompile(`(\d+) of 1000`).FindStringSubmatch(dom); shown == nil ||
			shown[1] != fmt.Sprint(want) || strings.Contains(dom, "<img") {
			t.Errorf("%q: shows %v, want %d, and no element from a profile's text", query, shown, want)
		}
	}
}
