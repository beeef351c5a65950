package emit_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

// Each of these means something to YAML, or is no text to it.
const awkwardText = `: #x \"' - {a} [b] *c &d !e % @ | >  é \U0001F600 \u007f \u0085 \u009f \u00a0 \u2028 \ufeff \ufffe \uffff`

func decodeYAML(t *testing.T, document []byte, into any) {
	t.Helper()
	if err := yaml.Unmarshal(document, into); err != nil {
		t.Fatalf("%v:\n%s", err, document)
	}
}

func TestAConfigMapHoldsThePolicyByteForByte(t *testing.T) {
	for _, text := range append(strings.Fields(awkwardText), awkwardText, strings.Repeat("long  ", 100)) {
		result := policytest.Compile(t, policytest.Block("profile", "p", `targets = ["kubernetes"]`, "isolation { egress = [] }",
			`managed = { companyAnnouncements = ["a`+text+`b"] }`))
		first, _, _ := bytes.Cut(policytest.FileOf(t, result, "p/kubernetes/configmap.yaml"), []byte("\n---\n"))
		var policy struct{ Data map[string]string }
		decodeYAML(t, append(first, '\n'), &policy)
		if got, want := policy.Data["managed-settings.json"], policytest.FileOf(t, result, policytest.ManagedOfP); got != string(want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTextInAComposeFileStaysText(t *testing.T) {
	result := policytest.Compile(t, policytest.Block("profile", "p", `targets = ["container"]`, "isolation {", "egress = []",
		`env = ["ON", "null"]`, `runtime = "1e3"`, `mounts = ["~/$HOME #a \u00a0\ufffe:/mnt/$${b}"]`, "}"))
	var file struct {
		Services map[string]struct {
			Runtime     any
			Environment []any
			Volumes     []struct{ Source, Target string }
		}
	}
	decodeYAML(t, policytest.FileOf(t, result, "p/container/compose.yaml"), &file)
	agent := file.Services["agent"]
	if mount := agent.Volumes[1]; mount.Source != "${HOME:?}/$$HOME #a \u00a0\ufffe" || mount.Target != "/mnt/$${b}" {
		t.Errorf("the mount is %q", mount)
	}
	if agent.Runtime != "1e3" || !slices.Contains(agent.Environment, "ON") || !slices.Contains(agent.Environment, "null") {
		t.Errorf("%#v", agent)
	}
}
