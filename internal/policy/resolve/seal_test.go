package resolve_test

import (
	"slices"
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
		protect: true, `guard { block = ["sudo"] }`: true, `managed = { sandbox = { enabled = true } }`: true,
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
