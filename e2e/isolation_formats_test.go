//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestComposeAndDevContainerAreRead(t *testing.T) {
	t.Parallel()
	project, compose := t.TempDir(), tool(t, "compose/bin/docker-compose")
	dir := filepath.Join(project, ".devcontainer")
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join(compileDir(t, filepath.Join(repository, "profiles")), "ci", "container"))))
	var config struct {
		Name     string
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
	if config.Name != "devcontainer" {
		t.Errorf("the project's name %q does not come from its place, so all projects would share one container", config.Name)
	}
	// The CLI first asks the engine for running containers. This one has none.
	engine := filepath.Join(t.TempDir(), "docker")
	must(t, os.WriteFile(engine, []byte("#!/bin/sh\n[ \"$1\" = compose ] || exit 0\nshift\nexec '"+compose+"' \"$@\"\n"), 0o755))
	read := exec.Command(tool(t, "node/bin/node"), tool(t, "isolation/node_modules/.bin/devcontainer"),
		"read-configuration", "--workspace-folder", project, "--docker-path", engine)
	wantOutcome(t, run(t, read), 0, `"service":"agent"`, `"remoteUser":"agent"`)
}

func kustomize(t *testing.T, profileDir string) string {
	t.Helper()
	return succeed(t, exec.Command(tool(t, "compose/bin/kustomize"), "build", filepath.Join(profileDir, "kubernetes")))
}

func kubecheck(t *testing.T, manifests string) outcome {
	t.Helper()
	cmd := exec.Command("go", "run", "-C", "kubecheck", ".")
	cmd.Stdin = strings.NewReader(manifests)
	return run(t, cmd)
}

func TestKubernetesManifests(t *testing.T) {
	t.Parallel()
	out := compileHCL(t, `profile "ci" {
  targets = ["kubernetes"]
  isolation {
    egress        = ["api.anthropic.com"]
    bypass        = true
    env           = ["ON", "GOOGLE_APPLICATION_CREDENTIALS"]
    proxy         = "http://proxy.example.com:8080"
    runtime_class = "gvisor"
  }
  managed = {`+awkwardSettings+`}
}`)
	manifests := kustomize(t, filepath.Join(out, "ci"))
	checked := kubecheck(t, manifests)
	wantOutcome(t, checked, 0, `"NetworkPolicy/default-deny"`, `"automountServiceAccountToken":false`, `"runtimeClassName":"gvisor"`,
		`"secretName":"credentials"`, `"value":"/opt/ccfleet/credentials/GOOGLE_APPLICATION_CREDENTIALS"`)
	var objects map[string]struct{ Data map[string]string }
	must(t, json.Unmarshal([]byte(checked.stdout), &objects))
	policy := ""
	for _, object := range objects {
		policy += object.Data["managed-settings.json"]
	}
	wantSameJSON(t, "the ConfigMap", readFile(t, out, "ci", "managed-settings.json"), policy)
	wantOutcome(t, kubecheck(t, strings.ReplaceAll(manifests, "allowPrivilegeEscalation: false", "allowPrivilegeEscalation: true")), 1,
		"allowPrivilegeEscalation")
	wantOutcome(t, kubecheck(t, strings.ReplaceAll(manifests, "backoffLimit", "backOffLimit")), 1, "unknown field")
}

func TestOverlaysMayRenameProfilesIntoOneNamespace(t *testing.T) {
	t.Parallel()
	const profile = `profile %q {
  targets = ["kubernetes"]
  isolation { egress = ["api.anthropic.com"] }
}
`
	const dropNamespace = "patches: [{patch: '{$patch: delete, apiVersion: v1, kind: Namespace, metadata: {name: ccfleet-two}}'}]"
	out := compileHCL(t, fmt.Sprintf(profile+profile, "one", "two"))
	for name, text := range map[string]string{
		"a":          "resources: [../one/kubernetes]\nnameSuffix: -a",
		"b":          "resources: [../two/kubernetes]\nnamePrefix: b-\n" + dropNamespace,
		"kubernetes": "resources: [../a, ../b]\nnamespace: agents\nnamePrefix: x-",
	} {
		writeFile(t, filepath.Join(out, name, "kustomization.yaml"), text)
	}
	checked := kubecheck(t, kustomize(t, out))
	wantOutcome(t, checked, 0)
	for pattern, profile := range map[string]string{"x-%s-a": "ccfleet-one", "x-b-%s": "ccfleet-two"} {
		agent, proxy := fmt.Sprintf(pattern, "agent"), fmt.Sprintf(pattern, "proxy")
		for path, want := range map[string]string{
			"Job/" + agent + `.spec.template.spec.containers.0.env.#(name="CCFLEET_PROXY_SERVICE").value`: proxy,
			"Service/" + proxy + ".spec.selector.ccfleet/profile":                                         profile,
			"Deployment/" + proxy + ".spec.template.metadata.labels.ccfleet/profile":                      profile,
			"NetworkPolicy/" + agent + ".spec.egress.0.to.0.podSelector.matchLabels.ccfleet/profile":      profile,
		} {
			if got := gjson.Get(checked.stdout, path).String(); got != want {
				t.Errorf("%s is %q, want %q", path, got, want)
			}
		}
	}
}

const vertexProfile = `profile "ci" {
  targets = ["container", "kubernetes"]
  protect { read = ["~/.config/gcloud"] }
  isolation {
    egress   = []
    provider = "vertex"
    region   = "us-east5"
  }
}`

func TestTheDevContainerMountsVertexsCredentials(t *testing.T) {
	t.Parallel()
	const inside = "/opt/ccfleet/credentials/GOOGLE_APPLICATION_CREDENTIALS"
	dir := filepath.Join(compileHCL(t, vertexProfile), "ci", "container")
	for file, want := range map[string][]string{
		"/srv/key.json": {"source: /srv/key.json", "GOOGLE_APPLICATION_CREDENTIALS: " + inside},
		"":              {"source: /dev/null", `GOOGLE_APPLICATION_CREDENTIALS: ""`},
	} {
		cmd := exec.Command(tool(t, "compose/bin/docker-compose"), "-f", "compose.yaml", "-f", "compose.devcontainer.yaml", "config")
		cmd.Dir, cmd.Env = dir, []string{"GOOGLE_APPLICATION_CREDENTIALS=" + file}
		wantOutcome(t, run(t, cmd), 0, append(want, "target: "+inside)...)
	}
}

func TestAVariantWithFilesAndProgramsIsRead(t *testing.T) {
	t.Parallel()
	policy := policyDir(t, `fragment "on_aws" {}
file "guidance" {
  source = "guidance.md"
  to     = "CLAUDE.md"
}
profile "ci" {
  targets  = ["container", "kubernetes"]
  variants = ["on_aws"]
  files    = ["guidance"]
  isolation { egress = ["api.anthropic.com"] }
  guard {}
}`)
	programs, out := t.TempDir(), filepath.Join(t.TempDir(), "dist")
	writeFile(t, filepath.Join(policy, "guidance.md"), "Be careful.")
	writeFile(t, filepath.Join(programs, "linux-"+runtime.GOARCH, "ccfleet-guard"), string(readFile(t, binDir, "ccfleet-guard")))
	succeed(t, ccfleet("compile", policy, "-o", out, "--programs", programs))

	// The ConfigMap must not hide the image's CLAUDE.md.
	wantOutcome(t, kubecheck(t, kustomize(t, filepath.Join(out, "ci.on_aws"))), 0, `"Namespace/ccfleet-ci-on-aws-`,
		`"mountPath":"/etc/claude-code/managed-settings.json","subPath":"managed-settings.json"`)
	dir := filepath.Join(out, "ci.on_aws", "container")
	for files, programs := range map[string]string{"compose.yaml": out, "compose.yaml:compose.devcontainer.yaml": dir} {
		cmd := exec.Command(tool(t, "compose/bin/docker-compose"), "config", "--format", "json")
		cmd.Dir, cmd.Env = dir, []string{"COMPOSE_FILE=" + files}
		wantOutcome(t, run(t, cmd), 0, `"programs": "`+programs+`/_programs"`, `"dockerfile": "Containerfile"`)
	}
}
