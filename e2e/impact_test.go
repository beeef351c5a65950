//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/live/jail"
)

// impactPolicy has a second profile, so that only the stamp can say whose the exported calls are.
func impactPolicy(rules, guard string) string {
	return `fleet { stamp_telemetry = true }
profile "other" {}
profile "web" {
  managed = {
    permissions = { ` + rules + ` }
    env = {
      CLAUDE_CODE_ENABLE_TELEMETRY = "1", OTEL_LOGS_EXPORTER = "otlp", OTEL_LOG_TOOL_DETAILS = "1", OTEL_LOGS_EXPORT_INTERVAL = "50"
      OTEL_EXPORTER_OTLP_PROTOCOL = "http/json", OTEL_EXPORTER_OTLP_ENDPOINT = "` + jail.BaseURL + `"
    }
  }
  ` + guard + `
}`
}

// recordedWork is what the client did with each call, and the files in which it recorded that.
type recordedWork struct {
	outcomes               []jail.Outcome
	transcripts, telemetry string
}

func doRecordedWork(t *testing.T, policy string, calls []jail.Call) recordedWork {
	work := recordedWork{transcripts: t.TempDir(), telemetry: filepath.Join(t.TempDir(), "logs.json")}
	j := jailWith(t, readFile(t, compileDir(t, policy), "web", "managed-settings.json"))
	for _, name := range []string{"README.md", "keys/a.pem", "src/a.txt", ".env"} {
		j.Files[jail.Project+"/"+name] = []byte("one\n")
	}
	var mu sync.Mutex
	var exported bytes.Buffer
	j.Others = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if r.URL.Path == "/v1/logs" {
			_, _ = io.Copy(&exported, r.Body)
			exported.WriteByte('\n')
		}
		_, _ = io.WriteString(w, "{}")
	})
	// The jail is gone after the run, so the transcript is copied before one more call, once the client has written the last result.
	j.BeforeCall = func(root *os.Root, index int) {
		for tries := 0; index == len(calls) && tries < 600; tries++ {
			names, _ := fs.Glob(root.FS(), "home/dev/.claude/projects/*/*.jsonl")
			for _, name := range names {
				if data, _ := root.ReadFile(name); bytes.Contains(data, fmt.Appendf(nil, `"tool_use_id":"toolu_%d"`, index-1)) {
					_ = os.WriteFile(filepath.Join(work.transcripts, "session.jsonl"), data, 0o644) // without it the prediction fails
					return
				}
			}
			time.Sleep(50 * time.Millisecond)
		}
	}
	work.outcomes = converse(t, j, append(calls[:len(calls):len(calls)], bash("true"))...).Outcomes
	mu.Lock()
	defer mu.Unlock()
	writeFile(t, work.telemetry, exported.String())
	return work
}

func TestDiffPredictsWhichRecordedCallsChange(t *testing.T) {
	t.Parallel()
	before := policyDir(t, impactPolicy(`allow = ["Bash(touch *)", "Bash(mkdir *)", "Bash(git *)", "Edit(src/**)"], `+
		`deny = ["Bash(whoami)", "Read(.env)"], ask = ["Bash(date *)"]`, ""))
	after := policyDir(t, impactPolicy(`allow = ["Bash(touch *)", "Bash(git *)", "Bash(sync)"], `+
		`deny = ["Bash(touch locked*)", "Read(keys/**)"], ask = ["Bash(git init *)"]`, "guard {}"))
	var calls []jail.Call
	var names []string
	add := func(tool string, fields ...string) {
		shown := strings.Replace(fields[1], jail.Project, "~/project", 1)
		calls, names = append(calls, jail.NewCall(tool, fields...)), append(names, tool+"("+shown+")")
	}
	for _, command := range []string{
		"ls", "touch a", "touch locked", "ls && touch locked2", "mkdir b", "touch c && mkdir d", "whoami", "date -u",
		"sync", "sync && rmdir e",
		"git init -q", "git --version", "git reset --hard", "cat keys/a.pem", "cat README.md | wc -l", "cat .env",
	} {
		add("Bash", "command", command)
	}
	for _, name := range []string{"README.md", "keys/a.pem", ".env"} {
		add("Read", "file_path", jail.Project+"/"+name)
	}
	add("Write", "file_path", jail.Project+"/src/new.txt", "content", "two")
	add("Write", "file_path", jail.Project+"/new.txt", "content", "two")
	add("Bash", "command", "cd src")
	add("Bash", "command", "head ../keys/a.pem")

	old, next := doRecordedWork(t, before, calls), doRecordedWork(t, after, calls)
	changed := map[string]string{}
	for i, name := range names {
		if a, b := old.outcomes[i].Verdict, next.outcomes[i].Verdict; a != b {
			changed[name] = fmt.Sprint("web ", a, " ", b)
		}
	}
	if len(changed) != 15 {
		t.Errorf("the client decided %d of %d calls differently: %v", len(changed), len(calls), changed)
	}
	predict := func(source string, want map[string]string, unjudged int, args ...string) {
		var comparison result.Comparison
		output := succeed(t, ccfleet(append([]string{"diff", before, after, "--format", "json", "--calls"}, args...)...))
		must(t, json.Unmarshal([]byte(output), &comparison))
		predicted := map[string]string{}
		for _, flip := range comparison.Impact.Flips {
			for _, example := range flip.Examples {
				predicted[example] = flip.Profile + " " + flip.Before + " " + flip.After
			}
		}
		diff := cmp.Diff(want, predicted)
		if diff != "" || comparison.Impact.Changed != len(want) || comparison.Impact.Unjudged != unjudged {
			t.Errorf("from %s: %s%+v", source, diff, comparison.Impact.Replayed)
		}
	}
	predict("the transcript", changed, 0, old.transcripts, "--profile", "web")
	predict("both", changed, 0, old.transcripts, "--calls", old.telemetry, "--profile", "web")

	// Telemetry has no record of a denied Read, no path for the declined Write, and no directory to resolve ".." from.
	shown := maps.Clone(changed)
	delete(shown, "Read(~/project/.env)")
	delete(shown, "Bash(head ../keys/a.pem)")
	predict("telemetry", shown, 1, old.telemetry)
}

func TestActionShowsWhomAChangeDisrupts(t *testing.T) {
	t.Parallel()
	calls := filepath.Join(t.TempDir(), "last week.jsonl")
	writeFile(t, calls, `{"tool":"Bash","input":{"command":"helm list -n shop"},"profile":"web","user":"a"}`)
	review := func(env ...string) outcome {
		return newPullRequest(t, reviewedRule+` "Bash(helm *)",`).review(t, env...)
	}
	const stopped = "would have stopped 1 call by 1 person in `web`"
	shown := review("CALLS=" + calls + "\n")
	if wantOutcome(t, shown, 0, stopped, "Bash(helm list)"); strings.Contains(shown.stdout, "shop") {
		t.Errorf("an argument was shown:\n%s", shown.stdout)
	}
	quiet := review("CALLS="+calls, "EXAMPLES=false")
	if wantOutcome(t, quiet, 0, stopped); strings.Contains(quiet.stdout, "helm list") {
		t.Errorf("an example was shown:\n%s", quiet.stdout)
	}
	wantOutcome(t, review("CALLS=missing"), 2, "could not run")
}
