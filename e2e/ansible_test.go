//go:build e2e

package e2e

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/live/jail"
)

// awkwardSettings hold the text that some format or template would take for its own syntax.
const awkwardSettings = `
  cleanupPeriodDays = 7
  permissions = { deny = ["Bash(echo \"a\\\\b\" '@ ]]> {{ x }} {% y %} $defaults é😀 *)", "PowerShell"] }
  autoMode    = { hard_deny = ["$defaults", "one\n'@\nEND_OF_JSON\n\"two\" <&> $${x} \u2019@ \u00e9"] }
`

func ansiblePlaybook(t *testing.T, build string, args ...string) *exec.Cmd {
	cmd, scratch := exec.Command("ansible-playbook", append([]string{
		"-c", "local", filepath.Join(build, "ansible", "playbook.yml"), "-e", "ansible_python_interpreter=/usr/bin/python3",
	}, args...)...), t.TempDir()
	cmd.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + scratch, "LC_ALL=C.UTF-8", "ANSIBLE_REMOTE_TEMP=" + scratch, "ANSIBLE_PIPELINING=1"}
	return cmd
}

func TestAnsibleShipsAReleaseAndCollectsResults(t *testing.T) {
	t.Parallel()
	first, second := compileRelease(t, shippingPolicy, "r1"), compileRelease(t, barePolicy, "r2")
	linux, mac, results, inventory := scratchRoot(t), scratchRoot(t), t.TempDir(), filepath.Join(t.TempDir(), "hosts")
	writeFile(t, filepath.Join(linux, "etc/os-release"), ubuntu)
	writeFile(t, inventory, "laptop ccfleet_prefix="+linux+"\nmac ccfleet_prefix="+mac+" ccfleet_system=Darwin ccfleet_arch=arm64\n")
	playbook := func(build string, args ...string) *exec.Cmd {
		return ansiblePlaybook(t, build, append([]string{"-i", inventory, "-e", "ccfleet_profile=team.eu"}, args...)...)
	}

	// The Mac's ccfleet is a stand-in, which gives no result.
	wantOutcome(t, run(t, playbook(first, "-e", "ccfleet_results_dir="+results)), 0, "No result from mac")
	for _, root := range []string{linux, mac} {
		wantOutcome(t, run(t, ccfleet("verify", "--strict", "--root", root, "--dist", first)), 0, "revision r1")
	}
	wantSameJSON(t, "the Mac's settings", readFile(t, first, "team.eu/macos/managed-settings.json"),
		string(readFile(t, mac, "Library/Application Support/ClaudeCode/managed-settings.json")))
	wantOutcome(t, run(t, ccfleet("status", "--dist", first, "--format", "json", results)), 0, `"laptop"`, `"current"`)
	wantOutcome(t, run(t, ccfleet("status", "--dist", second, "--format", "json", results)), 1, `"stale"`)

	succeed(t, playbook(second, "--limit", "laptop"))
	wantTree(t, linux, linuxDirs, append([]string{"etc/claude-code/.ccfleet-installed"}, bareLinux...)...)
	succeed(t, playbook(first, "-e", "ccfleet_state=absent"))
	wantTree(t, linux, linuxDirs)
	wantTree(t, mac, macDirs)

	writeFile(t, filepath.Join(first, "_programs/darwin-arm64/ccfleet-guard"), "exit 0")
	wantOutcome(t, run(t, playbook(first, "--limit", "mac")), 2, "ccfleet-guard is not what ccfleet wrote")
}

func TestAnsibleBringsTheStampOfARenewedException(t *testing.T) {
	t.Parallel()
	root := scratchRoot(t)
	for _, step := range []struct {
		expires, says string
		status        int
	}{{"2020-06-30", "exception-ended", 1}, {"2999-06-30", "revision r1", 0}} {
		policy, build := filepath.Join(t.TempDir(), "policy.hcl"), t.TempDir()
		writeFile(t, policy, `profile "base" {
  abstract = true
  floor    = { permissions = { deny = ["WebFetch", "WebSearch"] } }
  exception "notes" {
    profiles = ["team"]
    reason   = "The release notes are on the web"
    owner    = "platform"
    expires  = "`+step.expires+`"
    drop     = { permissions = { deny = ["WebFetch"] } }
  }
}
profile "team" {
  extends = "base"
  targets = ["ansible"]
}`)
		succeed(t, ccfleet("compile", policy, "-o", build, "--revision", "r1", "--as-of", "2020-01-01"))
		succeed(t, ansiblePlaybook(t, build, "-i", "laptop,", "-e", "ccfleet_profile=team", "-e", "ccfleet_prefix="+root))
		wantOutcome(t, run(t, ccfleet("verify", "--root", root)), step.status, step.says)
	}
}

func TestAnsibleInstallsVerifiesAndRollsBack(t *testing.T) {
	t.Parallel()
	earlier := compileHCL(t, `profile "team" {
  targets = ["ansible"]
  managed = { permissions = { deny = ["Bash(date *)"] } }
}`)
	later := compileHCL(t, `profile "team" {
  targets = ["ansible"]
  managed = {`+awkwardSettings+`}
  mcp     = {}
  user    = { model = "{{ x }}" }
  guard { block = ["force-push"] }
}`)
	prefix := t.TempDir()
	must(t, errors.Join(os.Chmod(prefix, 0o755), os.MkdirAll(filepath.Join(prefix, "root"), 0o700)))
	playbook := func(build string, args ...string) *exec.Cmd {
		return ansiblePlaybook(t, build, append(args, "-i", "localhost,", "-e", "ccfleet_profile=team", "-e", "ccfleet_prefix="+prefix)...)
	}
	binaries := []string{
		"-e", "ccfleet_guard_src=" + filepath.Join(binDir, "ccfleet-guard"), "-e",
		"ccfleet_cli_src=" + filepath.Join(binDir, "ccfleet"), "-e", "ccfleet_users=root",
	}
	verify := func(build string) outcome {
		return run(t, ccfleet("verify", "--profile", "team", "--dist", build, "--root", prefix))
	}
	policy := filepath.Join(prefix, jail.ManagedSettings)
	enforced := func(date, push jail.Verdict) {
		t.Helper()
		j := jail.Jail{Client: clientBinary(t), Env: []string{"CLAUDE_CODE_SHELL_PREFIX=/bin/true"}, Mounts: map[string]string{
			jail.ManagedDir: filepath.Dir(policy), filepath.Dir(guardPath): filepath.Join(prefix, filepath.Dir(guardPath)),
		}}
		if got := converse(t, j, bash("date"), bash("git push -f")).Outcomes; got[0].Verdict != date || got[1].Verdict != push {
			t.Errorf("the client: %+v, want %s and %s", got, date, push)
		}
	}

	wantOutcome(t, run(t, playbook(later)), 2, "without its guard")
	wantOutcome(t, run(t, playbook(later, append(binaries, "--check", "--diff")...)), 0, `+  "cleanupPeriodDays": 7`)
	if _, err := os.Stat(policy); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("a refused run or a check installed the policy: %v", err)
	}
	succeed(t, playbook(later, binaries...))
	wantOutcome(t, run(t, playbook(later, binaries...)), 0, "changed=0 ")
	wantOutcome(t, verify(later), 0, "holds this build of team")
	if own := string(readFile(t, prefix, "root", ".claude", "settings.json")); !strings.Contains(own, `"{{ x }}"`) {
		t.Errorf("the account's settings: %s", own)
	}
	enforced(jail.Ran, jail.Denied)

	writeFile(t, policy, strings.Replace(string(readFile(t, policy)), `"cleanupPeriodDays": 7`, `"cleanupPeriodDays": 8`, 1))
	wantOutcome(t, verify(later), 1, "policy-altered", "cleanupPeriodDays")

	succeed(t, playbook(earlier))
	wantOutcome(t, verify(earlier), 0, "holds this build of team")
	enforced(jail.Denied, jail.Asked)

	writeFile(t, filepath.Join(earlier, "ansible/roles/ccfleet/files/team/managed-settings.json"), "{}")
	wantOutcome(t, run(t, playbook(earlier)), 2, "is not what ccfleet wrote")
}
