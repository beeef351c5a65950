package compiler_test

import (
	"bytes"
	"regexp"
	"strings"
	"testing"
)

func TestIsolationFaults(t *testing.T) {
	const model = `egress = ["api.anthropic.com"]` + "\n"
	for want, attributes := range map[string][]string{
		"": {model, `provider = "bedrock"` + "\nregion = \"us-east-1\"\negress = []", model + `mounts = ["/srv/data", "~/cache:/cache:ro"]`},
		"invalid-egress": {
			`egress = ["api.anthropic.com", "*"]`, `egress = ["api.anthropic.com", "*.com"]`, `egress = ["api.anthropic.com", "https://example.com"]`,
			`egress = ["api.anthropic.com", "10.0.0.0/8"]`, `egress = ["api.anthropic.com", "a.example.com\nhttp_access allow all"]`,
		},
		"unsafe-mount": {
			model + `mounts = ["/var/run/docker.sock"]`, model + `mounts = ["/run"]`, model + `mounts = ["/"]`, model + `mounts = ["~"]`,
			model + `mounts = ["/home/dev:/data"]`, model + `mounts = ["/srv:/etc/claude-code"]`,
		},
		"invalid-isolation":  {model + `image = "a\nRUN b"`, model + `packages = ["make; id"]`, model + `client_version = "latest"`, model + `provider = "other"`, model + `resources = { memory = "4" }`},
		"egress-lacks-model": {`egress = ["npm.example.com"]`},
		"egress-shared-host": {`egress = ["api.anthropic.com", "github.com"]`},
	} {
		for _, text := range attributes {
			result := compile(t, block("profile", "ci", `targets = ["container"]`, "isolation {", "bypass = true", text, "}"))
			if got := faultsOf(result.Diagnostics); got != want {
				t.Errorf("%s: %q, want %q", text, got, want)
			}
		}
	}
}

func TestProviderAddsItsHosts(t *testing.T) {
	result := compile(t, block("profile", "ci", `targets = ["sandbox-runtime"]`, "isolation {", `provider = "vertex"`, `region = "global"`, `egress = ["npm.example.com"]`, "}"))
	for _, host := range []string{`"aiplatform.googleapis.com"`, `"oauth2.googleapis.com"`, `"npm.example.com"`} {
		if settings := fileOf(t, result, "ci/sandbox-runtime/srt-settings.json"); !bytes.Contains(settings, []byte(host)) {
			t.Errorf("no %s in %s", host, settings)
		}
	}
}

func TestTargetsRefuseWhatCannotWorkThere(t *testing.T) {
	const (
		sandbox  = `managed = { sandbox = { enabled = true, failIfUnavailable = true, allowUnsandboxedCommands = false } }`
		isolated = `isolation { egress = ["api.anthropic.com"] }`
	)
	for lines, want := range map[[3]string]string{
		{`targets = ["macos", "ansible"]`, sandbox}:    "",
		{`targets = ["windows"]`, sandbox}:             "target-refuses",
		{`targets = ["container"]`, sandbox, isolated}: "target-refuses",
		{`targets = ["kubernetes"]`, "isolation {", `egress = ["api.anthropic.com"]` + "\nmounts = [\"/srv\"]\n}"}: "target-refuses",
		{`targets = ["sandbox-runtime"]`, sandbox, isolated}:                                                       "target-refuses",
		{`targets = ["macos"]`, `managed = { language = "a\u0001" }`}:                                              "target-refuses",
		{`targets = ["windows"]`, `managed = { permissions = { deny = ["Bash(a)"] } }`}:                            "no-powershell-twin",
	} {
		if got := faultsOf(compile(t, block("profile", "p", lines[:]...)).Diagnostics); got != want {
			t.Errorf("%s: %q, want %q", lines, got, want)
		}
	}
}

func TestANewBuildReplacesTheOldConfigurationProfile(t *testing.T) {
	identity := func(name, settings string) string {
		profile := fileOf(t, compile(t, block("profile", name, `targets = ["macos"]`, settings)), name+"/macos/"+name+".mobileconfig")
		return strings.Join(regexp.MustCompile(`Payload(Identifier|UUID)</key>\s*<string>[^<]*`).FindAllString(string(profile), -1), "\n")
	}
	if first := identity("a", ""); first != identity("a", `managed = { model = "m" }`) || first == identity("b", "") {
		t.Errorf("identifiers must follow the name alone:\n%s", first)
	}
}
