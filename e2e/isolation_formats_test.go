//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestComposeAndDevContainerAreRead(t *testing.T) {
	t.Parallel()
	project, compose := t.TempDir(), tool(t, "compose/bin/docker-compose")
	dir := filepath.Join(project, ".devcontainer")
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join(compileDir(t, filepath.Join(repository, "profiles")), "ci", "container"))))
	var config struct {
		Services map[string]struct {
			Networks map[string]any
			ReadOnly bool `json:"read_only"`
		}
		Networks map[string]struct{ Internal bool }
	}
	must(t, json.Unmarshal([]byte(succeed(t,
		exec.Command(compose, "-f", filepath.Join(dir, "compose.yaml"), "config", "--format", "json"))), &config))
	agent := config.Services["agent"]
	if _, inside := agent.Networks["inside"]; !inside || len(agent.Networks) != 1 ||
		!agent.ReadOnly || !config.Networks["inside"].Internal {
		t.Errorf("%+v", config)
	}
	// The CLI first asks the engine for running containers. This one has none.
	engine := filepath.Join(t.TempDir(), "docker")
	must(t, os.WriteFile(engine, []byte("#!/bin/sh\n[ \"$1\" = compose ] || exit 0\nshift\nexec '"+compose+"' \"$@\"\n"), 0o755))
	read := exec.Command(tool(t, "node/bin/node"), tool(t, "isolation/node_modules/.bin/devcontainer"),
		"read-configuration", "--workspace-folder", project, "--docker-path", engine)
	wantOutcome(t, run(t, read), 0, `"service":"agent"`, `"remoteUser":"agent"`)
}

func TestKubernetesManifests(t *testing.T) {
	t.Parallel()
	out := compileHCL(t, `profile "ci" {
  targets = ["kubernetes"]
  isolation {
    egress        = ["api.anthropic.com"]
    bypass        = true
    env           = ["ON"]
    runtime_class = "gvisor"
  }
  managed = {`+awkwardSettings+`}
}`)
	manifests := succeed(t, exec.Command(tool(t, "compose/bin/kustomize"), "build", filepath.Join(out, "ci", "kubernetes")))
	check := func(manifests string) outcome {
		cmd := exec.Command("go", "run", "-C", "kubecheck", ".")
		cmd.Stdin = strings.NewReader(manifests)
		return run(t, cmd)
	}
	checked := check(manifests)
	wantOutcome(t, checked, 0, `"NetworkPolicy/default-deny"`, `"automountServiceAccountToken":false`, `"runtimeClassName":"gvisor"`)
	var objects map[string]struct{ Data map[string]string }
	must(t, json.Unmarshal([]byte(checked.stdout), &objects))
	policy := ""
	for _, object := range objects {
		policy += object.Data["managed-settings.json"]
	}
	wantSameJSON(t, "the ConfigMap", readFile(t, out, "ci", "managed-settings.json"), policy)
	wantOutcome(t, check(strings.ReplaceAll(manifests, "allowPrivilegeEscalation: false", "allowPrivilegeEscalation: true")), 1,
		"allowPrivilegeEscalation")
	wantOutcome(t, check(strings.ReplaceAll(manifests, "backoffLimit", "backOffLimit")), 1, "unknown field")
}
