package isolation_test

import (
	"bytes"
	"testing"

	"github.com/ccfleet/ccfleet/compiler/internal/policytest"
)

func TestIsolationFaults(t *testing.T) {
	const model = `egress = ["api.anthropic.com"]` + "\n"
	for want, attributes := range map[string][]string{
		"": {
			model, `provider = "bedrock"` + "\nregion = \"us-east-1\"\negress = []", model + `mounts = ["/srv/data", "~/cache:/cache:ro"]`,
		},
		"invalid-egress": {
			`egress = ["api.anthropic.com", "*"]`, `egress = ["api.anthropic.com", "*.com"]`,
			`egress = ["api.anthropic.com", "https://example.com"]`,
			`egress = ["api.anthropic.com", "10.0.0.0/8"]`, `egress = ["api.anthropic.com", "a.example.com\nhttp_access allow all"]`,
		},
		"unsafe-mount": {
			model + `mounts = ["/var/run/docker.sock"]`, model + `mounts = ["/run"]`, model + `mounts = ["/"]`, model + `mounts = ["~"]`,
			model + `mounts = ["/home/dev:/data"]`, model + `mounts = ["/srv:/etc/claude-code"]`,
		},
		"invalid-isolation": {
			model + `image = "a\nRUN b"`, model + `packages = ["make; id"]`, model + `client_version = "latest"`,
			model + `provider = "other"`, model + `resources = { memory = "4" }`,
		},
		"egress-lacks-model": {`egress = ["npm.example.com"]`},
		"egress-shared-host": {`egress = ["api.anthropic.com", "github.com"]`},
	} {
		for _, text := range attributes {
			result := policytest.Compile(t,
				policytest.Block("profile", "ci", `targets = ["container"]`, "isolation {", "bypass = true", text, "}"))
			if got := policytest.FaultsOf(result.Diagnostics); got != want {
				t.Errorf("%s: %q, want %q", text, got, want)
			}
		}
	}
}

func TestProviderAddsItsHosts(t *testing.T) {
	result := policytest.Compile(t, policytest.Block("profile", "ci", `targets = ["sandbox-runtime"]`,
		"isolation {", `provider = "vertex"`, `region = "global"`, `egress = ["npm.example.com"]`, "}"))
	for _, host := range []string{`"aiplatform.googleapis.com"`, `"oauth2.googleapis.com"`, `"npm.example.com"`} {
		if settings := policytest.FileOf(t, result, "ci/sandbox-runtime/srt-settings.json"); !bytes.Contains(settings, []byte(host)) {
			t.Errorf("no %s in %s", host, settings)
		}
	}
}
