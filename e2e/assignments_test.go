//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/live/jail"
)

// askGateway appends a build's block to a gateway's configuration, and signs the users in at the real gateway.
func askGateway(t *testing.T, build string, users ...gatewayUser) []gatewayUser {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	lab := jail.Jail{
		Client: self, Mounts: map[string]string{labClient: clientBinary(t), filepath.Dir(guardPath): binDir},
		Files: map[string][]byte{
			labConfig:            append([]byte(gatewayFrame), readFile(t, build, "_fleet/gateway.yaml")...),
			jail.ManagedSettings: []byte(`{"forceLoginMethod": "gateway", "forceLoginGatewayUrl": "` + gatewayURL + `"}`),
		},
	}
	request, _ := json.Marshal(users)
	output, err := lab.Command(deadline(t), labArgument, string(request))
	if err != nil || json.Unmarshal([]byte(output), &users) != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return users
}

func TestGatewayServesEachGroupItsProfile(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "profiles")
	succeed(t, ccfleet("init", dir))
	writeFile(t, filepath.Join(dir, "web.hcl"), `profile "web" {
  extends = "team"
  managed = {
    permissions = { deny = ["Bash(echo = << yes 1e3 # é😀 $HOME $${X:-y} *)"] }
    autoMode    = { environment = ["one\n  two: three\u0085\u2028"] }
  }
}`)
	writeFile(t, filepath.Join(dir, "approved", "assignments.hcl"), `assignments {
  assign "locked-down" { groups = ["contractors"] }
  assign "web" { groups = ["eng-web", "yes"] }
  assign "team" {}
  gateway {
    email_domains = ["example.com", "example.org"]
    system        = "linux"
  }
}`)
	build := compileDir(t, dir)
	want := []string{"locked-down", "web", "locked-down", "team", "team", ""}
	users := askGateway(t, build,
		gatewayUser{Email: "one@example.net", Groups: []string{"contractors"}},
		gatewayUser{Email: "two@example.com", Groups: []string{"eng-web"}},
		gatewayUser{Email: "both@example.com", Groups: []string{"eng-web", "contractors"}},
		gatewayUser{Email: "none@example.com"}, gatewayUser{Email: "other@example.org", Groups: []string{"sales"}},
		gatewayUser{Email: "guest@example.net"})
	for i, user := range users {
		if want[i] == "" {
			if user.Status != 404 {
				t.Errorf("%s is of no group and no domain, and got %d", user.Email, user.Status)
			}
			continue
		}
		wantSameJSON(t, user.Email, readFile(t, build, want[i], "managed-settings.json"), string(user.Settings))
		if hash := strings.TrimPrefix(user.Checksum, "sha256:"); hash == "" ||
			!strings.Contains(string(readFile(t, build, "manifest.json")), hash) {
			t.Errorf("%s: the manifest does not predict the checksum %s", user.Email, user.Checksum)
		}
	}
}

func TestGatewayLocksOutWhomCompileSays(t *testing.T) {
	t.Parallel()
	policy := policyDir(t, `
profile "pinned" { managed = { allowedProviders = ["anthropic"] } }
profile "signed-in" {
  seal    = true
  managed = {
    forceLoginMethod = "gateway", forceLoginGatewayUrl = "`+gatewayURL+`"
    env              = { CLAUDE_CODE_GATEWAY_HINT_HEADERS = "1" }
  }
}
assignments {
  assign "pinned" { groups = ["a"] }
  assign "signed-in" { groups = ["b"] }
  gateway { require_loaded_settings = true }
}`)
	findings := run(t, ccfleet("validate", policy)).stderr
	if !strings.Contains(findings, `serves with "pinned" will refuse`) || strings.Count(findings, "[gateway-locks-out]") != 1 {
		t.Errorf("want one warning, about pinned:\n%s", findings)
	}
	build := compileDir(t, policy)
	users := askGateway(t, build,
		gatewayUser{Email: "a@example.com", Groups: []string{"a"}, RunClient: true},
		gatewayUser{Email: "b@example.com", Groups: []string{"b"}, RunClient: true})
	if users[0].Started || !strings.Contains(users[0].Said, "allowedProviders") || !users[1].Started {
		t.Errorf("only the second client should start:\n%s\n%s", users[0].Said, users[1].Said)
	}
	wantSameJSON(t, "with the gateway's own variable", readFile(t, build, "signed-in", "managed-settings.json"), string(users[1].Settings))
}

func TestAnsibleInstallsOneRingFromTheInventory(t *testing.T) {
	t.Parallel()
	policy, roots := policyDir(t, `
profile "strict" {
  targets = ["ansible"]
  managed = { permissions = { deny = ["WebFetch"] } }
}
profile "team" { targets = ["ansible", "windows"] }
assignments {
  inventory = "hosts.csv"
  assign "strict" { groups = ["contractors"] }
  assign "team" {}
  ring "pilot" { groups = ["platform"] }
  ring "early-birds" { hosts = ["yes"] }
}`), scratchRoot(t)
	marker := filepath.Join(t.TempDir(), "ran")
	awkward := []string{"yes", "=", "<<", "007", "1e3", "~", "Front desk's Mac: é😀 #2", "fe80::1"}
	writeFile(t, filepath.Join(policy, "hosts.csv"), "Device name,Groups,OS\none,platform;contractors,Linux\ntwo,platform,Linux\n"+
		"three,contractors,Linux\npc,platform,Windows\nrange[1:3],platform,\nport:22,platform,\n"+
		"\"{{ lookup('pipe', 'touch "+marker+"') }}\",platform,\n"+strings.Join(awkward, ",,\n")+",,\n")
	build := compileDir(t, policy)
	inventory, own := filepath.Join(build, "ansible", "inventory.yml"), filepath.Join(t.TempDir(), "own")
	// A second inventory says how to reach the hosts, as a company's own would.
	var addresses string
	for _, host := range []string{"one", "two", "three"} {
		must(t, os.Mkdir(filepath.Join(roots, host), 0o755))
		addresses += fmt.Sprintf("%s ccfleet_prefix=%s/%[1]s\n", host, roots)
	}
	writeFile(t, own, addresses)
	succeed(t, ansiblePlaybook(t, build, "-i", inventory, "-i", own, "--limit", "ccfleet_ring_pilot"))
	for host, profile := range map[string]string{"one": "strict", "two": "team"} {
		wantSameJSON(t, host, readFile(t, build, profile, "managed-settings.json"), string(readFile(t, roots, host, jail.ManagedSettings)))
	}
	if left, _ := os.ReadDir(filepath.Join(roots, "three")); len(left) > 0 {
		t.Errorf("a host of a later ring was touched: %v", left)
	}
	if _, err := os.Stat(marker); err == nil {
		t.Error("Ansible ran a host's name as a template")
	}

	list := exec.Command("ansible-inventory", "-i", inventory, "--list")
	list.Env = ansiblePlaybook(t, build).Env
	var groups map[string]struct{ Hosts []string }
	listed := run(t, list)
	must(t, json.Unmarshal([]byte(listed.stdout), &groups))
	got := slices.Concat(groups["ccfleet_ring_early_birds"].Hosts, groups["ccfleet_ring_rest"].Hosts)
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(append(awkward, "three")))) || listed.stderr != "" {
		t.Errorf("Ansible read the names as %q\n%s", got, listed.stderr)
	}
}
