//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// A runner plays GitHub's for one job. It runs the scripts of the workflow and of ccfleet's action as they are written,
// and stands in for GitHub's own actions. It fails the test on anything else that it does not know.
type runner struct {
	*testing.T
	origin                     string // the repository
	workspace, temp, artifacts string
	context                    map[string]string // by the names that expressions use
	path, log                  string
	failed                     bool
}

type workflowStep struct {
	ID, If, Uses, Run string
	Env, With         map[string]any
}

// runWorkflow runs a workflow's only job, for an event on a branch of origin. context adds to what expressions can read.
func runWorkflow(t *testing.T, file, origin string, context map[string]string) *runner {
	t.Helper()
	r := &runner{T: t, origin: origin, workspace: t.TempDir(), temp: t.TempDir(), artifacts: t.TempDir()}
	r.path = context["PATH"] + os.Getenv("PATH")
	r.context = map[string]string{"github.ref_name": "trunk", "github.event.repository.default_branch": "trunk", "runner.temp": r.temp}
	maps.Copy(r.context, context)
	r.context["github.sha"] = git(t, origin, "rev-parse", r.context["github.ref_name"])
	var workflow struct {
		Jobs map[string]struct {
			If    string
			Steps []workflowStep
		}
	}
	must(t, yaml.Unmarshal(readFile(t, file), &workflow))
	for _, job := range workflow.Jobs {
		if job.If == "" || r.evaluate(job.If) != "" {
			r.steps(job.Steps)
		}
	}
	return r
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	as := []string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}
	return strings.TrimSpace(succeed(t, exec.Command("git", append(as, args...)...)))
}

// evaluate knows names, strings, ==, && and ||. What is false is empty.
func (r *runner) evaluate(expression string) string {
	expression = strings.TrimSpace(expression)
	if left, right, found := strings.Cut(expression, " || "); found {
		return cmp.Or(r.evaluate(left), r.evaluate(right))
	}
	truth := map[bool]string{true: "true"}
	if left, right, found := strings.Cut(expression, " && "); found {
		return map[bool]string{true: r.evaluate(right)}[r.evaluate(left) != ""]
	}
	if left, right, found := strings.Cut(expression, " == "); found {
		return truth[r.evaluate(left) == r.evaluate(right)]
	}
	if text, quoted := strings.CutPrefix(expression, "'"); quoted || expression == "!cancelled()" {
		return strings.TrimSuffix(text, "'")
	}
	if !regexp.MustCompile(`^(github|inputs|steps|runner|secrets)\.[\w.-]+$`).MatchString(expression) {
		r.Fatalf("unknown expression %q", expression)
	}
	return r.context[expression]
}

func (r *runner) expand(value any) string {
	return regexp.MustCompile(`\$\{\{.*?\}\}`).ReplaceAllStringFunc(fmt.Sprint(value), func(expression string) string {
		return r.evaluate(expression[3 : len(expression)-2])
	})
}

func (r *runner) steps(steps []workflowStep) {
	for _, step := range steps {
		if r.failed && !strings.Contains(step.If, "!cancelled()") || step.If != "" && r.expand(step.If) == "" {
			continue
		}
		switch action, _, _ := strings.Cut(step.Uses, "@"); action {
		case "":
			r.script(step)
		case "actions/checkout":
			git(r.T, r.workspace, "clone", "--quiet", "--branch", r.context["github.ref_name"], r.origin, ".")
		case "actions/setup-go":
		case "actions/upload-artifact":
			r.upload(r.expand(step.With["name"]), r.expand(step.With["path"]))
		case "ccfleet/ccfleet":
			r.action(step)
		default:
			r.Fatalf("unknown action %s", step.Uses)
		}
	}
}

func (r *runner) action(step workflowStep) {
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct{ Steps []workflowStep }
	}
	must(r, yaml.Unmarshal(readFile(r, repository, "action.yml"), &action))
	inputs := map[string]string{}
	for name, input := range action.Inputs {
		inputs["inputs."+name] = input.Default
	}
	for name, value := range step.With {
		if _, known := action.Inputs[name]; !known {
			r.Fatalf("the action has no input %s", name)
		}
		inputs["inputs."+name] = r.expand(value)
	}
	maps.Copy(r.context, inputs)
	r.steps(action.Runs.Steps)
}

func (r *runner) script(step workflowStep) {
	files := r.TempDir()
	writeFile(r, files+"/output", "")
	writeFile(r, files+"/path", "")
	actionPath, _ := filepath.Abs(repository)
	cmd := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", r.expand(step.Run))
	cmd.Dir, cmd.Env = r.workspace, append(os.Environ(), "PATH="+r.path, "RUNNER_TEMP="+r.temp, "GITHUB_ACTION_PATH="+actionPath,
		"GITHUB_OUTPUT="+files+"/output", "GITHUB_PATH="+files+"/path", "GITHUB_STEP_SUMMARY="+r.temp+"/summary",
		"GITHUB_EVENT_NAME="+r.context["github.event_name"], "GITHUB_SHA="+r.context["github.sha"],
		"GITHUB_REF=refs/heads/"+r.context["github.ref_name"])
	for name, value := range step.Env {
		cmd.Env = append(cmd.Env, name+"="+r.expand(value))
	}
	done := run(r, cmd)
	r.log, r.failed = r.log+done.stdout+done.stderr, r.failed || done.status != 0
	for line := range strings.Lines(string(readFile(r, files, "output"))) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		r.context["steps."+step.ID+".outputs."+name] = value
	}
	r.path = strings.ReplaceAll(string(readFile(r, files, "path")), "\n", ":") + r.path
}

// upload loses the files' modes, as GitHub does.
func (r *runner) upload(name, path string) {
	must(r, filepath.WalkDir(path, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			below := cmp.Or(strings.TrimPrefix(file, path), entry.Name())
			writeFile(r, filepath.Join(r.artifacts, name, below), string(readFile(r, file)))
		}
		return err
	}))
}

// want requires the job to have succeeded or failed, with that text in its log.
func (r *runner) want(success bool, text string) {
	r.Helper()
	if r.failed == success || !strings.Contains(r.log, text) {
		r.Fatalf("want success %t and %q, got:\n%s", success, text, r.log)
	}
}
