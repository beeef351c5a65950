//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestWorkflowsPassActionlint(t *testing.T) {
	t.Parallel()
	own, _ := filepath.Glob(filepath.Join(repository, ".github/workflows/*.yml"))
	examples, _ := filepath.Glob(filepath.Join(repository, "examples/*/.github/workflows/*.yml"))
	top := t.TempDir()
	succeed(t, ccfleet("init", filepath.Join(top, "plain", "profiles"), "--ci", "github"))
	succeed(t, ccfleet("init", filepath.Join(top, "awkward", awkwardDirectory), "--ci", "github"))
	generated, _ := filepath.Glob(filepath.Join(top, "*/.github/workflows/*.yml"))
	if len(own) == 0 || len(examples) == 0 || len(generated) != 6 {
		t.Fatalf("only %v, %v and %v", own, examples, generated)
	}
	succeed(t, exec.Command("actionlint", slices.Concat(own, examples, generated)...))
	succeed(t, exec.Command("shellcheck", filepath.Join(repository, "action/review.sh"), filepath.Join(repository, "action/comment.sh"),
		filepath.Join(repository, ".ci/newest-client")))
}

// pullRequest is a scratch repository, checked out as a runner would have it.
type pullRequest struct{ dir, runner string }

// reviewedRule is the line of the example policy that a pull request replaces.
const reviewedRule = `"Bash(kubectl delete *)",`

func newPullRequest(t *testing.T, replacement string) pullRequest {
	pr := pullRequest{t.TempDir(), t.TempDir()}
	must(t, os.CopyFS(filepath.Join(pr.dir, "profiles"), os.DirFS(filepath.Join(repository, "examples/two-teams/profiles"))))
	const commit = "git add -A && git -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m change"
	succeed(t, pr.command("git init -q && "+commit))
	file := filepath.Join(pr.dir, "profiles/company.hcl")
	writeFile(t, file, strings.Replace(string(readFile(t, file)), reviewedRule, replacement, 1))
	succeed(t, pr.command(commit))
	return pr
}

func (pr pullRequest) command(script string, env ...string) *exec.Cmd {
	action, _ := filepath.Abs(filepath.Join(repository, "action"))
	cmd := exec.Command("bash", "-c", script)
	cmd.Dir, cmd.Env = pr.dir, append([]string{
		"PATH=" + binDir + ":/usr/bin:/bin", "HOME=" + pr.runner, "ACTION=" + action,
		"RUNNER_TEMP=" + pr.runner, "GITHUB_EVENT_NAME=pull_request", "GITHUB_REPOSITORY=acme/policy",
		"GITHUB_OUTPUT=" + pr.runner + "/output", "GITHUB_STEP_SUMMARY=" + pr.runner + "/summary",
		"GITHUB_EVENT_PATH=" + pr.runner + "/event",
		"DIRECTORY=profiles", "BASE=", "FAIL_ON=looser", "STRICT=false",
	}, env...)
	return cmd
}

func (pr pullRequest) review(t *testing.T, env ...string) outcome {
	return run(t, pr.command(`GITHUB_SHA=$(git rev-parse HEAD) bash "$ACTION/review.sh"; `+
		`status=$?; cat "$GITHUB_OUTPUT" "$GITHUB_STEP_SUMMARY"; exit $status`, env...))
}

func TestActionReviewsAPullRequest(t *testing.T) {
	t.Parallel()
	wantOutcome(t, newPullRequest(t, reviewedRule+` "Bash(helm *)",`).review(t), 0, "direction=stricter", "dist=", "The policy builds")
	looser := newPullRequest(t, "")
	wantOutcome(t, looser.review(t), 1, "direction=looser", "kubectl delete", "needs approval")
	wantOutcome(t, looser.review(t, "FAIL_ON=never"), 0, "direction=looser")
	wantOutcome(t, looser.review(t, "GITHUB_EVENT_NAME=pull_request_target"), 2, "Use the pull_request event")
	broken := newPullRequest(t, `"bash(x\n::set-output name=a::b)",`).review(t)
	if wantOutcome(t, broken, 1, "::error file=profiles/company.hcl,line=",
		"does not build"); strings.Contains(broken.stdout, "\n::set-output") {
		t.Errorf("a rule became a workflow command:\n%s", broken.stdout)
	}
}

func TestActionKeepsOneComment(t *testing.T) {
	t.Parallel()
	var requests []string
	comments := []object{}
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			_ = json.NewEncoder(w).Encode(comments)
			return
		}
		var comment struct{ Body string }
		_ = json.NewDecoder(r.Body).Decode(&comment)
		requests = append(requests, r.Method+" "+r.URL.Path)
		// Somebody else quotes the comment, marker and all, ahead of the action's own.
		comments = []object{
			{"id": 1, "body": comment.Body, "user": object{"login": "other"}},
			{"id": 2, "body": comment.Body, "user": object{"login": "github-actions[bot]"}},
		}
	}))
	defer api.Close()
	pr := pullRequest{t.TempDir(), t.TempDir()}
	writeFile(t, filepath.Join(pr.dir, "summary.md"), "the diff")
	for _, head := range []string{"fork/policy", "acme/policy", "acme/policy"} {
		writeFile(t, pr.runner+"/event", fmt.Sprintf(`{"pull_request":{"number":7,"head":{"sha":"abc","repo":{"full_name":%q}}}}`, head))
		succeed(t, pr.command(`bash "$ACTION/comment.sh"`, "GITHUB_API_URL="+api.URL, "SUMMARY=summary.md", "TOKEN=none"))
	}
	api.Close()
	if want := []string{
		"POST /repos/acme/policy/issues/7/comments", "PATCH /repos/acme/policy/issues/comments/2",
	}; !slices.Equal(requests, want) {
		t.Errorf("%q, want %q", requests, want)
	}
}
