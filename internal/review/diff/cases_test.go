package diff_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

const releasedStarters = "../../cli/testdata/released/a18cd82/starters/profiles/*.hcl"

// textOf joins the files that the patterns match.
func textOf(t *testing.T, patterns ...string) (text string) {
	t.Helper()
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern)
		if len(paths) == 0 {
			t.Fatalf("no file matches %s", pattern)
		}
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			text += string(data) + "\n"
		}
	}
	return text
}

func TestLooseningsBesideTheStarters(t *testing.T) {
	for name, want := range map[string]result.Direction{
		"webfetch": result.Looser, "mcp-allowlist": result.Mixed, "autoallow": result.Mixed, "prose": result.Unclassified,
	} {
		path := "testdata/diff-" + name
		c := diffOf(t, textOf(t, releasedStarters, path+".old.hcl"), textOf(t, releasedStarters, path+".new.hcl"))
		if c.Direction != want || len(c.Diagnostics) > 0 {
			t.Errorf("%s is %s, want %s: %v %v", name, c.Direction, want, headlines(c), c.Diagnostics)
		}
	}
}

func TestTheWitnessIsTheLoosest(t *testing.T) {
	var shown string
	c := diffOf(t, textOf(t, "testdata/diff-exception.old.hcl"), textOf(t, "testdata/diff-exception.new.hcl"))
	for _, change := range allChanges(c) {
		if shown += change.Detail + "\n"; change.Witness != nil {
			shown += change.Witness.Call + " " + change.Witness.Before + " " + change.Witness.After + "\n"
		}
	}
	if !strings.Contains(shown, "Bash(terraform -chdir=x destroy) deny classifier") || strings.Contains(shown, "covers it") {
		t.Error(shown)
	}
}

func TestEachSecretIsMaskedAndFound(t *testing.T) {
	policies := []string{textOf(t, "testdata/secrets-in-diff.hcl")}
	for _, setting := range []string{
		`apiKeyHelper = "echo LEAK1234"`, `apiKeyHelper = "printf '%s' 'LEAK-a1b2'"`, `apiKeyHelper = "echo $KEY"`,
		`allowedMcpServers = [{ serverCommand = ["npx", "server", "--api-key", "LEAK1234", "--port", "8080"] }]`,
		`pluginConfigs = { "a@b" = { options = { apiToken = "LEAK1234" } } }`, `skillOverrides = { rotate-token = "name-only" }`,
	} {
		policies = append(policies, fmt.Sprintf(managedFrame, setting))
	}
	for _, policy := range policies {
		added, removed := diffOf(t, `profile "p" {}`, policy), diffOf(t, policy, `profile "p" {}`)
		printed, err := json.Marshal([]any{added, removed, policytest.Compile(t, policy).Diagnostics})
		if err != nil || strings.Contains(string(printed), "LEAK") || !added.Changed() {
			t.Errorf("%v: %s", err, printed)
		}
		if found, want := strings.Count(string(printed), `"check":"literal-secret"`), strings.Count(policy, "LEAK"); found != want {
			t.Errorf("%s: %d findings, want %d", policy, found, want)
		}
	}
}
