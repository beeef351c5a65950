package resolve_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

func TestSealDerivesWhatTheProfileLeavesUnset(t *testing.T) {
	const market = `{ source = "github", repo = "example/plugins" }`
	for name, c := range map[string]struct {
		base, child string
		want        map[string]string
	}{
		"inherited": {``, ``, map[string]string{
			"env.BASH_ENV": `""`, "env.SHELL": `""`, "env.PATH": "null", "apiKeyHelper": `""`, "disableSkillShellExecution": "true",
			"allowManagedHooksOnly": "true", "strictPluginOnlyCustomization": `["mcp"]`, "strictKnownMarketplaces": "[]",
		}},
		"own values stay": {`managed = { apiKeyHelper = "token", env = { SHELL = "/bin/bash" }, disableSkillShellExecution = false }`, ``,
			map[string]string{"apiKeyHelper": `"token"`, "env.SHELL": `"/bin/bash"`, "disableSkillShellExecution": "false"}},
		"a list gains an entry": {`managed = { strictPluginOnlyCustomization = ["hooks"] }`, ``,
			map[string]string{"strictPluginOnlyCustomization": `["hooks","mcp"]`}},
		"managed servers shut others out": {``, `mcp = {}`, map[string]string{"strictPluginOnlyCustomization": "null"}},
		"a list of servers is locked": {`managed = { allowedMcpServers = [{ serverUrl = "https://example.com/*" }] }`, ``,
			map[string]string{"strictPluginOnlyCustomization": "null", "allowManagedMcpServersOnly": "true"}},
		"the policy's own plugins load": {
			`managed = { extraKnownMarketplaces = { m = { source = ` + market + ` } }, ` +
				`enabledPlugins = { "a@m" = true, "b@claude-plugins-official" = true } }`, ``,
			map[string]string{"strictKnownMarketplaces": `[{"source":"github","repo":"example/plugins"},` +
				`{"source":"github","repo":"anthropics/claude-plugins-official"}]`}},
		"trust and deep links": {``, ``, map[string]string{
			"env.NODE_EXTRA_CA_CERTS": `""`, "env.NODE_TLS_REJECT_UNAUTHORIZED": `"1"`, "disableDeepLinkRegistration": `"disable"`,
			"env.HTTPS_PROXY": "null", "sandbox": "null",
		}},
		"each proxy in both cases": {`managed = { env = { HTTPS_PROXY = "http://a.example.com", no_proxy = "localhost" } }`, ``,
			map[string]string{"env.https_proxy": `"http://a.example.com"`, "env.NO_PROXY": `"localhost"`, "env.http_proxy": "null"}},
		"a repository cannot open the sandbox": {``, `managed = { sandbox = { enabled = true } }`,
			map[string]string{"sandbox.allowUnsandboxedCommands": "false"}},
		"an exception lifts it": {policytest.ExceptionFor(`drop = { seal = true }`), ``, map[string]string{"apiKeyHelper": "null"}},
	} {
		t.Run(name, func(t *testing.T) {
			result := policytest.Compile(t, policytest.Family("seal = true\n"+c.base, c.child))
			for key, want := range c.want {
				policytest.WantValue(t, result, policytest.ManagedOfP, key, want)
			}
		})
	}
}

func TestAMissingSealIsNoted(t *testing.T) {
	const protect = "protect { read = [\".env\"] }\n"
	for body, want := range map[string]bool{
		protect: false, protect + "seal = false": true, `guard { block = ["sudo"] }`: true,
		`managed = { sandbox = { enabled = true } }`:                              true,
		protect + "seal = true\nmanaged = { disableSkillShellExecution = false }": true,
		``: false, protect + "seal = true": false, protect + "seal = true\ntargets = [\"windows\"]": false,
		protect + "targets = [\"container\"]\nisolation { egress = [\"api.anthropic.com\"] }": false,
	} {
		notes := policytest.ChecksOf(policytest.Compile(t, policytest.Block("profile", "p", body)).Diagnostics, "note")
		if slices.Contains(notes, "unsealed") != want {
			t.Errorf("%s\nhas the notes %v", body, notes)
		}
	}
}

func TestProtectImpliesSeal(t *testing.T) {
	const protect, fragment = "protect { read = [\".env\"] }\n", "fragment \"f\" {\nprotect { env = [\"A\"] }\n}"
	for bodies, want := range map[[2]string]string{
		{protect, ``}: `""`, {``, protect}: `""`, {``, `include = ["f"]`}: `""`, {"seal = false", protect}: `""`,
		{protect + "seal = false", ``}: "null", {``, protect + "seal = false"}: "null", {policytest.SudoFloor, ``}: "null",
		{protect + policytest.ExceptionFor(`drop = { seal = true }`), protect}: "null",
	} {
		t.Run(bodies[0]+bodies[1], func(t *testing.T) {
			compiled := policytest.Compile(t, policytest.Family(bodies[0], bodies[1]), fragment)
			policytest.WantValue(t, compiled, policytest.ManagedOfP, "apiKeyHelper", want)
		})
	}
	policytest.WantErrors(t, policytest.Compile(t, policytest.Family(protect, "seal = false")), "floor-violation")
}

func TestSealPinsTheProviderThatTheProfileNames(t *testing.T) {
	const (
		bedrock   = `CLAUDE_CODE_USE_BEDROCK = "1"`
		anthropic = `allowedProviders = ["anthropic"]`
		container = "targets = [\"container\"]\nisolation {\negress = [\"api.anthropic.com\"]\n"
	)
	env := func(variables string) string { return "managed = { env = { " + variables + " } }" }
	for _, c := range []struct{ base, child, want, warning string }{
		{``, ``, `["anthropic"]`, "provider-unnamed"},
		{"managed = { " + anthropic + " }", ``, `["anthropic"]`, ""},
		{``, "managed = { " + anthropic + " }", `["anthropic"]`, ""},
		{env(`ANTHROPIC_BASE_URL = "https://api.anthropic.com"`), ``, `["anthropic"]`, ""},
		{env(`ANTHROPIC_BASE_URL = "https://api.anthropic.com.example.com"`), ``, `["customEndpoint"]`, ""},
		{env(bedrock), ``, `["bedrock"]`, ""},
		{env(bedrock + `, CLAUDE_CODE_USE_MANTLE = "1"`), ``, `["bedrock","mantle"]`, ""},
		{env(bedrock + `, ANTHROPIC_BEDROCK_BASE_URL = "https://llm.example.com"`), ``, `["customEndpoint","bedrock"]`, ""},
		{`managed = { forceLoginGatewayUrl = "https://llm.example.com" }`, ``, `["gateway"]`, ""},
		{``, container + "provider = \"vertex\"\nregion = \"global\"\n}", `["vertex"]`, ""},
		{``, container + "env = [\"ANTHROPIC_BASE_URL\"]\n}", "null", ""},
		{"managed = { " + anthropic + " }", container + "env = [\"ANTHROPIC_BASE_URL\"]\n}", "null", ""},
		{"floor = { " + anthropic + " }", container + "env = [\"ANTHROPIC_BASE_URL\"]\n}", `["anthropic"]`, ""},
		{"delegate = [\"env\"]\nmanaged = { " + anthropic + " }", env(bedrock), `["bedrock"]`, ""},
		{"delegate = [\"env\"]\nfloor = { " + anthropic + " }", env(bedrock), `["anthropic"]`, "contradictory-settings"},
		{"managed = { " + anthropic + ", env = { " + bedrock + " } }", ``, `["anthropic"]`, "contradictory-settings"},
	} {
		t.Run(c.base+c.child, func(t *testing.T) {
			compiled := policytest.Compile(t, policytest.Family("seal = true\n"+c.base, c.child))
			policytest.WantValue(t, compiled, policytest.ManagedOfP, "allowedProviders", c.want)
			if got := policytest.FaultsOf(compiled.Diagnostics); got != c.warning {
				t.Errorf("got %q, want %q", got, c.warning)
			}
		})
	}
}

func TestEachSystemGetsItsOwnSeal(t *testing.T) {
	for targets, blanks := range map[string]map[string]bool{
		`["ansible", "macos", "windows"]`: {"p": true, "p/macos": true, "p/windows": false},
		`["windows"]`:                     {"p": true, "p/windows": false},
	} {
		compiled := policytest.Compile(t, policytest.Block("profile", "p", "seal = true", "targets = "+targets))
		for dir, want := range blanks {
			got := string(policytest.FileOf(t, compiled, dir+"/managed-settings.json"))
			if strings.Contains(got, `"LD_PRELOAD": ""`) != want {
				t.Errorf("with %s, whether %s empties LD_PRELOAD should be %t:\n%s", targets, dir, want, got)
			}
		}
	}
}

func TestASealedGuardWatchesTheRepository(t *testing.T) {
	const policy = `guard { repository_env = ["NODE_ENV", "APP_*"] }
	managed = { sandbox = { enabled = true, excludedCommands = ["git push *"] } }
	targets = ["ansible", "windows"]
	`
	settings := func(seal, path string) string {
		return string(policytest.FileOf(t, policytest.Compile(t, policytest.Block("profile", "p", policy, seal)), path))
	}
	sealed, windows := settings("seal = true", "p/managed-settings.json"), settings("seal = true", "p/windows/managed-settings.json")
	for text, want := range map[string]int{
		`"--seal"`: 4, `"--repository-env=NODE_ENV,APP_*"`: 4, `"--excluded=[\"git push *\"]"`: 2, `"--block=sudo"`: 1,
		`"UserPromptSubmit"`: 1, `"SessionStart"`: 1, `"ConfigChange"`: 1,
	} {
		if got := strings.Count(sealed, text); got != want {
			t.Errorf("%s is there %d times, want %d:\n%s", text, got, want, sealed)
		}
	}
	if strings.Count(windows, "ccfleet-guard.exe") != 5 || strings.Contains(windows, "/opt/") {
		t.Errorf("every hook should have the path on Windows:\n%s", windows)
	}
	unsealed := settings("", "p/managed-settings.json")
	if strings.Count(unsealed, "ccfleet-guard") != 2 || strings.Contains(unsealed, "--seal") {
		t.Errorf("without a seal the guard only judges calls and advises after them:\n%s", unsealed)
	}
}
