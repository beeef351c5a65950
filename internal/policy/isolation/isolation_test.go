package isolation_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

func TestIsolationFaults(t *testing.T) {
	const model = `egress = ["api.anthropic.com"]` + "\n"
	for want, attributes := range map[string][]string{
		"": {
			model, `provider = "bedrock"` + "\nregion = \"us-east-1\"\negress = []", model + `mounts = ["/srv/data", "~/cache:/cache:ro"]`,
			model + `proxy = "HTTP://Proxy.example.com:3128/"`, model + `proxy = "[2001:db8::1]:8080"` + "\ndirect = [\"192.0.2.1\"]",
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
			model + `proxy = ""`, model + `proxy = "https://proxy.example.com"`, model + `proxy = "*.example.com:80"`,
			model + `proxy = "http://proxy.example.com:0"`, model + `proxy = "proxy.example.com\nhttp_access allow all"`,
			model + `proxy = "proxy.example.com"` + "\ndirect = [\"*.example.com\"]",
		},
		"target-refuses":     {model + `proxy = "http://localhost:3128"`},
		"isolation-unused":   {model + `direct = ["example.com"]`},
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

func TestProxyIsHeldToTheFleetsLimit(t *testing.T) {
	for allowed, want := range map[string]string{"*.example.com": "", "proxy.example.com:8080": "egress-not-allowed"} {
		policytest.WantErrors(t, policytest.Compile(t, `fleet { allowed_egress = ["api.anthropic.com", "`+allowed+`"] }`,
			policytest.Block("profile", "ci", `targets = ["container"]`,
				"isolation {", `egress = ["api.anthropic.com"]`, `proxy = "http://proxy.example.com:3128"`, "}")), want)
	}
}

func TestAProxysPasswordIsNotRepeated(t *testing.T) {
	result := policytest.Compile(t, policytest.Block("profile", "ci", `isolation { proxy = "http://me:hunter2@proxy.example.com" }`))
	if policytest.WantErrors(t, result, "invalid-isolation"); strings.Contains(fmt.Sprint(result.Diagnostics), "hunter2") {
		t.Error(result.Diagnostics)
	}
}

func TestNoProxyMustNotNameAnEgressHost(t *testing.T) {
	for want, values := range map[string][]string{
		"": {"", "localhost,127.0.0.1", ".corp.example.com", "pic.com", "api.anthropic.com:8443", "10.0.0.0/8", "192.0.2.1:443", "."},
		"target-refuses": {
			"*", "localhost, .anthropic.com", "a.example.org API.anthropic.com:443", "anthropic.com", "*.anthropic.com",
			"192.0.2.0/24", "192.0.2.1", "a.git.example.com", ".git.example.com",
		},
	} {
		for _, value := range values {
			result := policytest.Compile(t, policytest.Block("profile", "ci", `targets = ["sandbox-runtime"]`,
				`isolation { egress = ["api.anthropic.com", "*.git.example.com", "192.0.2.1:8080", "localhost:3000"] }`,
				`managed = { env = { no_proxy = "`+value+`" } }`))
			if got := strings.Join(policytest.ChecksOf(result.Diagnostics, "error"), " "); got != want {
				t.Errorf("%q: %q, want %q", value, got, want)
			}
		}
	}
}

func TestWebFetchNeedsItsCheckOrASetting(t *testing.T) {
	for lines, want := range map[[2]string]bool{
		{`egress = ["docs.example.com"]`}:                                                        true,
		{`egress = ["*.anthropic.com"]`}:                                                         false,
		{`egress = []`, `managed = { skipWebFetchPreflight = true }`}:                            false,
		{`egress = []`, `managed = { permissions = { deny = ["WebFetch"] } }`}:                   false,
		{`egress = []`, `managed = { permissions = { deny = ["WebFetch(domain:a.example)"] } }`}: true,
	} {
		result := policytest.Compile(t, policytest.Block("profile", "ci", `targets = ["container"]`, lines[1],
			"isolation {", `provider = "bedrock"`, `region = "us-east-1"`, lines[0], "}"))
		if got := slices.Contains(policytest.ChecksOf(result.Diagnostics, "note"), "egress-stops-webfetch"); got != want {
			t.Errorf("%s: noted is %t", lines, got)
		}
	}
}

func TestMantleBesideBedrockNeedsBothEndpoints(t *testing.T) {
	for lines, want := range map[[3]string]string{
		{"bedrock", "MANTLE", `"bedrock-mantle.us-east-1.api.aws"`}:        "",
		{"mantle", "BEDROCK", `"bedrock-runtime.us-east-1.amazonaws.com"`}: "",
		{"bedrock", "MANTLE"}:        "egress-lacks-model",
		{"mantle", "BEDROCK"}:        "egress-lacks-model",
		{"bedrock", "ANTHROPIC_AWS"}: "invalid-isolation",
	} {
		result := policytest.Compile(t, policytest.Block("profile", "ci", `targets = ["container"]`,
			`managed = { env = { CLAUDE_CODE_USE_`+lines[1]+` = "1" } }`,
			"isolation {", `provider = "`+lines[0]+`"`, `region = "us-east-1"`, "egress = ["+lines[2]+"]", "}"))
		if got := policytest.FaultsOf(result.Diagnostics); got != want {
			t.Errorf("%s: %q, want %q", lines, got, want)
		}
	}
}

func TestTelemetryNeedsItsCollectorInEgress(t *testing.T) {
	const logs = "LOGS_EXPORTER=otlp ENDPOINT="
	for _, c := range []struct{ target, env, isolation, lacks string }{
		{"container", logs + "https://otel.example.com/v1", `egress = []`, "otel.example.com:443"},
		{"container", logs + "https://OTEL.example.com", `egress = ["*.example.com"]`, ""},
		{"container", logs + "https://example.com", `egress = ["*.example.com"]`, "example.com:443"},
		{"container", logs + "http://otel.example.com:4318", `egress = ["otel.example.com"]`, "otel.example.com:4318"},
		{"sandbox-runtime", logs + "http://otel.example.com:4318", `egress = ["otel.example.com"]`, ""},
		{"kubernetes", logs + "http://[2001:db8::1]:4318", `egress = ["[2001:db8::1]:4318"]`, ""},
		{"container", logs + "http://otel.example.com", `egress = ["otel.example.com:443"]`, "otel.example.com:80"},
		{"container", logs + "http://otel.example.com PROTOCOL=grpc", `egress = ["otel.example.com:80"]`, "otel.example.com:443"},
		{"container", logs + "otel.example.com:4317 LOGS_PROTOCOL=grpc", `egress = []`, "otel.example.com:4317"},
		{"container", logs + "https://me:hunter2@otel.example.com", `egress = []`, "lacks otel.example.com:443"},
		{"sandbox-runtime", logs + "http://localhost:4318", `egress = ["localhost:4318"]`, "localhost:4318"},
		{"container", logs + "https://otel.example.com", "egress = []\nproxy = \"otel.example.com:443\"", "otel.example.com:443"},
		{"container", logs + "https://a.example.com LOGS_ENDPOINT=https://b.example.com", `egress = ["b.example.com"]`, ""},
		{"container", logs + "https://a.example.com TRACES_ENDPOINT=https://b.example.com", `egress = ["a.example.com"]`, ""},
		{"container", "TRACES_EXPORTER=otlp TRACES_ENDPOINT=https://b.example.com", `egress = []`, "b.example.com:443"},
		{"container", "METRICS_EXPORTER=console,otlp METRICS_ENDPOINT= ENDPOINT=https://a.example.com", `egress = []`, "a.example.com:443"},
		{"container", "LOGS_EXPORTER=none ENDPOINT=https://a.example.com", `egress = []`, ""},
	} {
		for on, want := range map[string]string{"1": c.lacks, "0": ""} {
			env := []string{`CLAUDE_CODE_ENABLE_TELEMETRY = "` + on + `"`}
			for pair := range strings.FieldsSeq(c.env) {
				name, value, _ := strings.Cut(pair, "=")
				if !strings.HasSuffix(name, "_EXPORTER") {
					name = "EXPORTER_OTLP_" + name
				}
				env = append(env, fmt.Sprintf("OTEL_%s = %q", name, value))
			}
			result := policytest.Compile(t, policytest.Block("profile", "ci", `targets = ["`+c.target+`"]`,
				"managed = { env = { "+strings.Join(env, ", ")+" } }", "isolation {", `provider = "anthropic"`, c.isolation, "}"))
			got := ""
			for _, d := range result.Diagnostics {
				if d.Check == "egress-lacks-collector" {
					got += d.Summary
				}
			}
			if (got == "") != (want == "") || !strings.Contains(got, want) {
				t.Errorf("%+v, with telemetry %s: %q", c, on, got)
			}
		}
	}
}
