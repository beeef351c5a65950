//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/live/jail"
)

// exportAs starts a client as a host with those managed settings, and appends what it exports to a file, as a collector would.
func exportAs(t *testing.T, host string, managed []byte, collected string) {
	t.Helper()
	j := jailWith(t, managed)
	delete(j.Files, jail.NestedSandboxPath) // a drop-in is part of the hash
	delete(j.Files, scriptedAPIPath)
	if managed == nil {
		delete(j.Files, jail.ManagedSettings)
	}
	j.Env = []string{
		"CLAUDE_CODE_ENABLE_TELEMETRY=1", "OTEL_LOGS_EXPORTER=otlp", "OTEL_EXPORTER_OTLP_PROTOCOL=http/json",
		"OTEL_EXPORTER_OTLP_ENDPOINT=" + jail.BaseURL, "OTEL_LOG_MANAGED_SETTINGS=1", "OTEL_RESOURCE_ATTRIBUTES=host.name=" + host,
	}
	file, err := os.Create(filepath.Join(collected, host+".jsonl"))
	must(t, err)
	defer file.Close()
	var writing sync.Mutex
	j.Others = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil && r.URL.Path == "/v1/logs" {
			writing.Lock()
			defer writing.Unlock()
			fmt.Fprintf(file, "%s\n", body)
		}
		fmt.Fprint(w, "{}")
	})
	converse(t, j)
}

// wantStates holds status to "PROFILE STATE" for each host.
func wantStates(t *testing.T, want map[string]string, args ...string) {
	t.Helper()
	done := run(t, ccfleet(append([]string{"status", "--format", "json"}, args...)...))
	var report struct {
		Hosts []struct{ Name, Profile, State, Client string }
	}
	must(t, json.Unmarshal([]byte(done.stdout), &report))
	got := map[string]string{}
	for _, host := range report.Hosts {
		got[host.Name] = host.Profile + " " + host.State
		if host.Client != catalog.Version {
			t.Errorf("%s runs client %s, and status says %q", host.Name, catalog.Version, host.Client)
		}
	}
	if !maps.Equal(got, want) || done.stderr != "" {
		t.Errorf("want %v, got:\n%s%s", want, done.stdout, done.stderr)
	}
}

func TestStatusOfRealClients(t *testing.T) {
	t.Parallel()
	// Beside <&> and accents, these are the things that the client spells or orders in its own way.
	const policy = `profile "web" {
  managed = {
    cleanupPeriodDays   = %d
    claudeMd            = "<b>R&D</b> à Zürich \u2028 \u007f \t \\u2028 😀"
    feedbackSurveyRate  = 0.0000001
    allowedMarketplaces = [{ source = "github", repo = "example/plugins" }]
    permissions         = { defaultMode = "manual", deny = ["Bash(make a && make b > é)"] }
    skillOverrides      = { "10" = "off", "9" = "off", "-" = "off", "😀" = "off", "\uffee" = "off" }
    env                 = {}
  }
}`
	now, before, collected := compileHCL(t, fmt.Sprintf(policy, 7)), compileHCL(t, fmt.Sprintf(policy, 30)), t.TempDir()
	current := readFile(t, now, "web", "managed-settings.json")
	exportAs(t, "new", current, collected)
	exportAs(t, "old", readFile(t, before, "web", "managed-settings.json"), collected)
	exportAs(t, "edited", []byte(strings.Replace(string(current), "make a", "make c", 1)), collected)
	exportAs(t, "bare", nil, collected)
	wantStates(t, map[string]string{"new": "web current", "old": "web stale", "edited": " unrecognised", "bare": " unmanaged"},
		"--dist", now, "--previous", before, collected)
}

func TestPredictedHashOfEveryStarter(t *testing.T) {
	t.Parallel()
	policy := policyDir(t, "")
	must(t, os.CopyFS(policy, os.DirFS(filepath.Join(repository, "profiles"))))
	writeFile(t, filepath.Join(policy, "base.hcl"), strings.Replace(string(readFile(t, repository, "profiles", "base.hcl")),
		`allowedProviders = ["anthropic"]`, `env = { ANTHROPIC_BASE_URL = "`+jail.BaseURL+`" }`, 1))
	out, collected, want := compileDir(t, policy), t.TempDir(), map[string]string{}
	found, _ := filepath.Glob(filepath.Join(out, "*", "managed-settings.json"))
	if len(found) < 3 {
		t.Fatalf("only %v were compiled", found)
	}
	for _, settings := range found {
		name := filepath.Base(filepath.Dir(settings))
		exportAs(t, name, readFile(t, settings), collected)
		want[name] = strings.TrimSuffix(name, "-windows") + " current" // team-windows has the very settings of team
	}
	wantStates(t, want, "--dist", out, collected)
}
