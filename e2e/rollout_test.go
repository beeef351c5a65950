//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/ccfleet/ccfleet/internal/client/live/jail"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
)

// awkwardDirectory has what YAML, a shell, GitHub's expressions and ccfleet's own flags would each take for their own.
const awkwardDirectory = `-it's "é": #1 $(echo x) ${{ github.sha }} \n*`

// A policyRepository is what init wrote into an empty directory, on a default branch that is not called main.
type policyRepository struct {
	*testing.T
	dir, policy string
}

func newPolicyRepository(t *testing.T, service, policy string) policyRepository {
	p := policyRepository{t, t.TempDir(), policy}
	initialise := ccfleet("init", "--ci", service, "--", policy)
	initialise.Dir = p.dir
	succeed(t, initialise)
	git(t, p.dir, "init", "--quiet", "--initial-branch", "trunk")
	return p
}

func (p policyRepository) edit(file, pattern, replacement string) {
	p.Helper()
	before := readFile(p, p.dir, file)
	after := regexp.MustCompile(pattern).ReplaceAllString(string(before), replacement)
	if after == string(before) {
		p.Fatalf("%s lacks %s", file, pattern)
	}
	writeFile(p, filepath.Join(p.dir, file), after)
}

func (p policyRepository) commit() string {
	git(p.T, p.dir, "add", "--all")
	git(p.T, p.dir, "commit", "--quiet", "--allow-empty", "--message", "change")
	return git(p.T, p.dir, "rev-parse", "HEAD")
}

// run takes the event, and then names and values for the workflow's expressions.
func (p policyRepository) run(workflow, event string, more ...string) *runner {
	p.Helper()
	context := map[string]string{"github.event_name": event}
	for pair := range slices.Chunk(more, 2) {
		context[pair[0]] = pair[1]
	}
	return runWorkflow(p.T, filepath.Join(p.dir, ".github/workflows/policy-"+workflow+".yml"), p.dir, context)
}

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
		kept := filepath.Join(release.want(true, "").artifacts, "policy-release")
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
	if banned && (got[0].Verdict != jail.Denied || !strings.Contains(got[0].Output, "compromised") || !strings.Contains(got[1].Output, "403")) {
		t.Errorf("the ban is not what stopped them: %+v", got[:2])
	}
}

func standIn(t *testing.T, dir, name, script string) {
	writeFile(t, filepath.Join(dir, name), "#!/bin/sh\nset -e\n"+script)
	must(t, os.Chmod(filepath.Join(dir, name), 0o755))
}

// wantUnattendedJob runs an application's workflow on a release, with stand-ins for gh and for Docker.
func wantUnattendedJob(t *testing.T, application, artifacts string) {
	t.Helper()
	tools := t.TempDir()
	standIn(t, tools, "gh", `case $2 in
		list) echo '[{"databaseId":3,"event":"pull_request","updatedAt":"3"},{"databaseId":1,"event":"push","updatedAt":"1"},
			{"databaseId":2,"event":"workflow_dispatch","updatedAt":"2"}]' ;;
		download) [ "$3" = 2 ]; cp -R `+dist.ShellWord(artifacts)+`/"$5"/. "$7" ;;
	esac`)
	standIn(t, tools, "docker", `"$CCFLEET_PROGRAMS"/linux-*/ccfleet-guard --version >/dev/null; echo "$*"`)
	standIn(t, tools, "id", "echo 1001")
	runWorkflow(t, filepath.Join(repository, "examples/unattended-job/.github/workflows/agent.yml"), application,
		map[string]string{"PATH": tools + ":", "inputs.task": "Fix it"}).want(true, "agent claude --print -- Fix it")
}

func TestGitHubWorkflowsGuardTheDefaultBranch(t *testing.T) {
	t.Parallel()
	p := newPolicyRepository(t, "github", awkwardDirectory)
	p.commit()
	git(t, p.dir, "checkout", "--quiet", "-b", "topic")
	p.edit(p.policy+"/base.hcl", `"terraform destroy \*"\]\)\n`, "])\n")
	unreviewed := p.commit()
	p.run("review", "pull_request", "github.ref_name", "topic").want(false, "needs approval")
	p.run("expiry", "schedule").want(true, "")
	if skipped := p.run("release", "push", "github.ref_name", "topic"); skipped.log != "" {
		t.Errorf("a push to another branch ran:\n%s", skipped.log)
	}
	p.run("release", "workflow_dispatch", "github.ref_name", "topic").want(false, "from the default branch")

	git(t, p.dir, "checkout", "--quiet", "trunk")
	git(t, p.dir, "merge", "--quiet", "--no-ff", "--message", "merge", "topic")
	for _, commit := range []string{unreviewed, "--all", "$(echo HEAD)"} {
		p.run("release", "workflow_dispatch", "inputs.commit", commit).want(false, "never at that commit")
	}
}

func TestGitLabJobs(t *testing.T) {
	t.Parallel()
	p, gopath, tools := newPolicyRepository(t, "gitlab", awkwardDirectory), t.TempDir(), t.TempDir()
	// This go installs the programs where the real one does. The other machines' are stand-ins.
	standIn(t, tools, "go", `[ "$1" = install ] || exec echo "$GOPATH"
		if [ -z "$GOOS" ] || [ "$GOOS/$GOARCH" = linux/`+runtime.GOARCH+` ]; then mkdir -p "$GOPATH/bin"; exec cp "$BUILT"/* "$GOPATH/bin"; fi
		[ "$GOOS" != windows ] || suffix=.exe
		mkdir -p "$GOPATH/bin/${GOOS}_$GOARCH"; echo "$GOOS" >"$GOPATH/bin/${GOOS}_$GOARCH/ccfleet-guard$suffix"`)
	var jobs map[string]struct {
		Before []string `json:"before_script"`
		Script []string
	}
	must(t, yaml.Unmarshal(readFile(t, p.dir, ".gitlab-ci.yml"), &jobs))
	job := func(name string, env ...string) outcome {
		cmd := exec.Command("bash", "-eo", "pipefail", "-c", strings.Join(append(jobs[".ccfleet"].Before, jobs[name].Script...), "\n"))
		cmd.Dir, cmd.Env = p.dir, append(env, "PATH="+tools+":"+gopath+"/bin:/usr/bin:/bin", "GOPATH="+gopath, "BUILT="+binDir)
		return run(t, cmd)
	}
	first := p.commit()
	p.edit(p.policy+"/base.hcl", `"terraform destroy \*"\]\)\n`, "])\n")
	second := p.commit()

	wantOutcome(t, job("policy-review", "CI_MERGE_REQUEST_DIFF_BASE_SHA="+first), 1, "looser")
	wantOutcome(t, job("policy-review", "CI_MERGE_REQUEST_DIFF_BASE_SHA="+second), 0, "Valid")
	wantOutcome(t, job("policy-expiry"), 0, "Valid")
	wantOutcome(t, job("policy-release", "POLICY_COMMIT=nonsense"), 1, "never at that commit")
	wantOutcome(t, job("policy-release", "POLICY_COMMIT="+first), 0, "_amd64.deb", "_arm64.deb", "-arm64-pkg", "-amd64-intune")
	if stamp := string(readFile(t, p.dir, "policy-release/dist/team/build.json")); !strings.Contains(stamp, first) ||
		!strings.Contains(stamp, "Bash(terraform destroy") {
		t.Errorf("the rollback is not of the first commit:\n%s", stamp)
	}
}
