package check_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

func TestAFaultOfShapeHasOneFindingThatSaysWhatItCosts(t *testing.T) {
	for _, c := range []struct{ scope, text, check, says string }{
		{"project", `{"statusLine":{"command":"date"}}`, "missing-field", "voids the whole file"},
		{"managed", `{"statusLine":{"command":"date"}}`, "missing-field", "drops statusLine, and keeps the rest"},
		{"user", `{"subagentStatusLine":{"command":"date"}}`, "missing-field", "drops subagentStatusLine,"},
		{"user", `{"spinnerVerbs":{"verbs":["a"]}}`, "missing-field", `"append" or "replace"`},
		{"user", `{"voice":{"mode":"push"}}`, "invalid-value", "voids the whole file"},
		{"user", `{"cleanupPeriodDays":0}`, "invalid-value", "a whole number that is at least 1."},
		{"user", `{"enabledPlugins":{"a@claude-plugins-official":"true"}}`, "wrong-type", "voids the whole file"},
		{"user", `{"sandbox":{"enabled":false,"network":{"httpProxyPort":null}}}`, "wrong-type", "voids the whole file"},
		{"user", `{"hook":{"PreToolUse":[{"hooks":[]}]}}`, "unknown-key", `voids the whole file, denies included. Did you mean "hooks"?`},
		{"user", `{"extraKnownMarketplaces":{"a":{"source":{"source":"git"}}}}`, "missing-field", "drops extraKnownMarketplaces.a,"},
		{"user", `{"extraKnownMarketplaces":{"a":{"source":{"source":"gti"}}}}`, "invalid-value", "voids the whole file"},
		{"user", `{"hooks":{"Stop":[{"hooks":[{"type":"prompt","prompt":"a","async":true}]}]}}`, "unknown-key", `where type is "prompt"`},
		{"managed", `{"blockedMarketplaces":[{"source":"github","repository":"a/b"}]}`, "missing-field", `Did you mean "repo"?`},
		{"managed", `{"strictKnownMarketplaces":[{"source":"hostPattern","hostPattern":"example.com/a"}]}`, "dead-entry", "only the host"},
		{"managed", `{"blockedMarketplaces":[{"source":"hostPattern","hostPattern":"*.example.com"}]}`, "dead-entry", "regular expression"},
		{"managed", `{"deniedMcpServers":[{"serverUrll":"https://example.com"}]}`, "incomplete-mcp-server", "entry of deniedMcpServers"},
		{"managed", `{"managedMcpServers":{"a":{"type":"http","url":"http://example.com"}}}`, "invalid-value", "drops managedMcpServers.a"},
		{"managed", `{"permissions":{"allow":["Read"],"deny":"Edit"}}`, "wrong-type", "also withholds permissions.allow"},
		{"managed", `{"allowManagedHooksOnly":"yes"}`, "wrong-type", "reads allowManagedHooksOnly as true"},
		{"managed", `{"policyHelpers":{"default":{"statusLine":{"command":"date"}}}}`, "missing-field", "does not start"},
		{"managed", `{"policyHelpers":{"default":{"allowManagedHooksOnly":"true"}}}`, "wrong-type", "does not start"},
		{"managed", `{"policyHelpers":{"macos":{"path":"/a","defaultSettings":{"model":7}}}}`, "wrong-type", "does not start"},
		{"managed", `{"policyHelpers":{"default":{"theme":7}}}`, "wrong-type", "drops policyHelpers.default.theme,"},
		{"user", `{"spinnerTipsOverride":{"tips":["Rest",{"text":"Rest"}]}}`, "dead-entry", `has no "id"`},
		{"managed", `{"permissions":{"deny":null}}`, "converted-value", "as no value"},
	} {
		findings := lint(t, policytest.Settings(c.scope, c.text))
		findings = slices.DeleteFunc(findings, func(d result.Diagnostic) bool { return d.Severity == "note" || d.Check == "policy-helper" })
		if len(findings) != 1 || findings[0].Check != c.check || !strings.Contains(findings[0].Summary+findings[0].Detail, c.says) {
			t.Errorf("%s %s: want one %s that says %q, got %+v", c.scope, c.text, c.check, c.says, findings)
		}
	}
}

func TestWhatTheClientHonoursIsNoFault(t *testing.T) {
	for text, scope := range map[string]string{
		`{"env":{"MCP_TIMEOUT":30000,"TEAM_DEBUG":true}}`:                                          "user",
		`{"sandbox":{"enabled":false,"network":{"httpProxyPort":null,"socksProxyPort":null}}}`:     "managed",
		`{"skipWorkflowUsageWarning":true,"keepAwakeWhileWorking":true}`:                           "user",
		`{"strictKnownMarketplaces":[{"source":"hostPattern","hostPattern":"^(?!a)[^/]+\\.com"}]}`: "managed",
	} {
		if faults := policytest.FaultsOf(lint(t, policytest.Settings(scope, text))); faults != "" {
			t.Errorf("%s: %s", text, faults)
		}
	}
}

func TestAKeyIsMovedOnlyOnEvidence(t *testing.T) {
	for _, c := range []struct{ text, place, mended string }{
		{`{"statusLine":{"type":"command","command":"date","enabled":true}}`, "", ""},
		{`{"statusLine":{"type":"command","command":"date","failIfUnavailable":true}}`, "", ""},
		{`{"enabled":true}`, "", ""},
		{`{"sandbox":{"network":{"enabled":true}}}`, "", ""},
		{`{"sandbox":{"disabled":true}}`, "", ""},
		{`{"voice":{"deny":["Read"]}}`, "", ""},
		{`{"deny":["Read"]}`, "permissions.deny", ""},
		{`{"permissions":{"sandbox":{"enabled":true}}}`, "sandbox", ""},
		{`{"sandbox":{"denyRead":["/a"]}}`, "sandbox.filesystem.denyRead", `"filesystem"`},
		{`{"permissions":{"dney":["Read"]}}`, "", `"deny"`},
	} {
		file := policytest.Settings("user", c.text)
		said, fixed := fmt.Sprint(lint(t, file)), string(compiler.Fix(file, compiler.LintOptions{}))
		if !strings.Contains(said, "unknown-key") || strings.Contains(said, "Its place is "+c.place) != (c.place != "") {
			t.Errorf("%s: want the place %q, got %s", c.text, c.place, said)
		}
		if (fixed == c.text) != (c.mended == "") || !strings.Contains(fixed, c.mended) {
			t.Errorf("%s became %s", c.text, fixed)
		}
	}
}

func TestAKeyIsNotMovedOutOfAHelpersDefaults(t *testing.T) {
	file := policytest.Settings("managed", `{"policyHelpers":{"default":{"disableBypassPermissionsMode":"disable"}}}`)
	if said := fmt.Sprint(lint(t, file)); !strings.Contains(said, "unknown-key") {
		t.Error(said)
	}
	if fixed := compiler.Fix(file, compiler.LintOptions{}); !strings.Contains(string(fixed), `"default":{"disableBypass`) {
		t.Errorf("it became %s", fixed)
	}
}

func TestAnObjectMayBeCompletedByADescendant(t *testing.T) {
	const base = `profile "base" {
  abstract = true
  managed  = { statusLine = { type = "command" } }
}
profile "team" {
  extends = "base"
  managed = %s
}`
	for own, want := range map[string][]string{`{ statusLine = { command = "date" } }`: nil, `{}`: {"missing-field"}} {
		if got := policytest.ChecksOf(policytest.Compile(t, fmt.Sprintf(base, own)).Diagnostics, "error"); !slices.Equal(got, want) {
			t.Errorf("%s: %q, want %q", own, got, want)
		}
	}
}

func TestEachTypoInANestedValueIsNamed(t *testing.T) {
	findings := policytest.Compile(t, `profile "t" {
  managed = {
    extraKnownMarketplaces = { acme = { source = { source = "gti", urll = "https://git.example.com/p.git" } } }
    enabledPlugins         = { "standards@acmee" = true }
    env                    = { OTEL_METRIC_EXPORTER = "otlp", OTEL_EXPORTER_OTLP_PROTOCOL = "grcp" }
    permissions            = { allow = ["mcp__jirra__search"] }
  }
  mcp = { jira = { type = "http", url = "https://jira.example.com/mcp" } }
}`).Diagnostics
	for typo, meant := range map[string]string{
		"gti": `"git"`, "urll": `"url"`, "acmee": `"acme"`, "OTEL_METRIC_EXPORTER": "OTEL_METRICS_EXPORTER",
		"grcp": "grpc", "jirra": "mcp__jira__",
	} {
		isNamed := func(d result.Diagnostic) bool {
			return strings.Contains(d.Summary, typo) && strings.Contains(d.Detail, meant)
		}
		if !slices.ContainsFunc(findings, isNamed) {
			t.Errorf("no finding leads from %s to %s in %+v", typo, meant, findings)
		}
	}
}
