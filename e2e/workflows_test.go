//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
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

func standIn(t *testing.T, dir, name, script string) {
	writeFile(t, filepath.Join(dir, name), "#!/bin/sh\nset -e\n"+script)
	must(t, os.Chmod(filepath.Join(dir, name), 0o755))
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
		if [ -z "$GOOS" ] || [ "$GOOS/$GOARCH" = linux/`+runtime.GOARCH+` ]; then
			mkdir -p "$GOPATH/bin"; exec cp "$BUILT"/* "$GOPATH/bin"
		fi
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
