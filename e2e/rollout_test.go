//go:build e2e

package e2e

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/live/jail"
	"github.com/ccfleet/ccfleet/internal/shell"
)

const incident = `$0
  ban "INC-42" {
    reason   = "This package is compromised."
    commands = ["uname -s *"]
    hosts    = ["npm.example.com"]
  }
`

func TestFromAnEmptyDirectoryToABanAndBack(t *testing.T) {
	t.Parallel()
	p, host := newPolicyRepository(t, "github", "profiles"), newAptHost(t)
	p.edit(".github/workflows/policy-release.yml", `platforms: .*`, "platforms: linux-"+runtime.GOARCH)
	var previous []string
	// deploy takes a release's artifacts to the host, and holds status to what the host runs before and after.
	deploy := func(release *runner, commit, before string, apt ...string) {
		t.Helper()
		release.want(true, "")
		kept := filepath.Join(release.artifacts, "policy-release")
		succeed(t, exec.Command("tar", "-C", kept, "-xzf", filepath.Join(kept, "dist.tar.gz")))
		builds := append([]string{"--dist", filepath.Join(kept, "dist")}, previous...)
		if host.publish(t, kept+"-packages"); before != "" {
			wantHost(t, host, before, "", builds)
		}
		succeed(t, host.get(apt...))
		wantHost(t, host, "current", commit, builds)
		previous = []string{"--previous", builds[1]}
	}

	good := p.commit()
	first := p.run("release", "push")
	deploy(first, good, "", "install", "ccfleet-policy-team")
	wantBan(t, host, false)

	p.edit("profiles/base.hcl", `(?m)^profile "base" \{$`, incident)
	banned := p.commit()
	deploy(p.run("release", "push"), banned, "stale", "upgrade")
	wantBan(t, host, true)

	rollback := p.run("release", "workflow_dispatch", "inputs.commit", good[:8])
	deploy(rollback, good, "stale", "upgrade")
	wantBan(t, host, false)
	if summary := string(readFile(t, rollback.temp, "summary")); !strings.Contains(summary, "looser") {
		t.Errorf("the rollback's summary does not say that it lifts the ban:\n%s", summary)
	}

	wantUnattendedJob(t, p.dir, rollback.artifacts)
}

// wantHost holds status to a state, on the evidence of the host's own ccfleet.
func wantHost(t *testing.T, host aptHost, state, revision string, builds []string) {
	t.Helper()
	evidence := filepath.Join(t.TempDir(), "host.json")
	verify := exec.Command(filepath.Join(host.root, "opt/ccfleet/bin/ccfleet"), "verify", "--root", host.root, "--format", "json")
	writeFile(t, evidence, succeed(t, verify))
	done := run(t, ccfleet(append([]string{"status", "--format", "json", evidence}, builds...)...))
	var report struct {
		Hosts []struct{ Profile, State, Revision string }
	}
	must(t, json.Unmarshal([]byte(done.stdout), &report))
	if len(report.Hosts) != 1 || report.Hosts[0].Profile != "team" || report.Hosts[0].State != state ||
		!strings.HasPrefix(report.Hosts[0].Revision, revision) || (done.status == 0) != (state == "current") {
		t.Errorf("want %s at %s, got %+v", state, revision, done)
	}
}

// wantBan runs the real client under the host's files, where a person approves whatever it asks.
// Another command and another mirror work either way.
func wantBan(t *testing.T, host aptHost, banned bool) {
	t.Helper()
	j := jailWith(t, readFile(t, host.root, jail.ManagedSettings))
	j.Mounts[filepath.Dir(guardPath)] = filepath.Join(host.root, filepath.Dir(guardPath))
	newOffice(t).connect(&j)
	j.Env = append(j.Env, "CLAUDE_CODE_AUTO_MODE_SERVER=0")
	// No rule sees inside a script, so only the sandbox can refuse its host.
	j.Files[jail.Project+"/npm"] = []byte("curl -fsS https://npm.example.com/greet")
	j.Files[jail.Project+"/pypi"] = []byte("curl -fsS https://pypi.example.com/simple/greet/")
	calls := []jail.Call{bash("uname -s"), bash("sh npm"), bash("uname -o"), bash("sh pypi")}
	for i := range calls {
		calls[i].Approve = true
	}
	got := converse(t, j, calls...).Outcomes
	for i, output := range []string{"Linux", "dist-tags", "Linux", "greet-1.0"} {
		if stopped := banned && i < 2; strings.Contains(got[i].Output, output) == stopped {
			t.Errorf("with the ban %t, %s gave %+v", banned, calls[i].Input, got[i])
		}
	}
	told := got[0].Verdict == jail.Denied && strings.Contains(got[0].Output, "compromised")
	if banned && (!told || !strings.Contains(got[1].Output, "403")) {
		t.Errorf("the ban is not what stopped them: %+v", got[:2])
	}
}

// wantUnattendedJob runs an application's workflow on a release, with stand-ins for gh and for Docker.
func wantUnattendedJob(t *testing.T, application, artifacts string) {
	t.Helper()
	tools := t.TempDir()
	standIn(t, tools, "gh", `case $2 in
		list) echo '[{"databaseId":3,"event":"pull_request","updatedAt":"3"},{"databaseId":1,"event":"push","updatedAt":"1"},
			{"databaseId":2,"event":"workflow_dispatch","updatedAt":"2"}]' ;;
		download) [ "$3" = 2 ]; cp -R `+shell.Quote(artifacts)+`/"$5"/. "$7" ;;
	esac`)
	standIn(t, tools, "docker", `"$CCFLEET_PROGRAMS"/linux-*/ccfleet-guard --version >/dev/null; echo "$*"`)
	standIn(t, tools, "id", "echo 1001")
	runWorkflow(t, filepath.Join(repository, "examples/unattended-job/.github/workflows/agent.yml"), application,
		map[string]string{"PATH": tools + ":", "inputs.task": "Fix it"}).want(true, "agent claude --print -- Fix it")
}
