package resolve_test

import (
	"fmt"
	"testing"

	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

func TestMerging(t *testing.T) {
	for _, c := range []struct{ name, parent, child, file, key, want string }{
		{"scalar", `managed = { model = "a" }`, `managed = { model = "b" }`, "managed-settings", "model", `"b"`},
		{
			"numbers", ``, `managed = { pluginConfigs = { x = { options = { a = -2, b = 0.25, c = 1e3 } } } }`,
			"managed-settings", "pluginConfigs.x.options", `{"a":-2,"b":0.25,"c":1000}`,
		},
		{"object", `managed = { env = { A = "1" } }`, `managed = { env = { B = "2" } }`, "managed-settings", "env", `{"A":"1","B":"2"}`},
		{
			"list", `managed = { availableModels = ["b", "a"] }`, `managed = { availableModels = ["c", "b", "c"] }`,
			"managed-settings", "availableModels", `["b","a","c"]`,
		},
		{"repeat after a negation", `managed = { permissions = { deny = ["Read(s/*)", ` +
			`"Read(!s/x)"] } }`, `managed = { permissions = { deny = ["Read(s/*)"] } }`,
			"managed-settings", "permissions.deny", `["Read(s/*)","Read(!s/x)","Read(s/*)"]`},
		{"opaque entries", `managed = { deniedMcpServers = [{ serverCommand = ` +
			`["x", "x"] }] }`, `managed = { deniedMcpServers = [{ serverCommand = ["x", "x"] }, { serverName = "y" }] }`,
			"managed-settings", "deniedMcpServers", `[{"serverCommand":["x","x"]},{"serverName":"y"}]`},
		{
			"sequence", `managed = { fallbackModel = ["a", "b"] }`,
			`managed = { fallbackModel = ["c"] }`, "managed-settings", "fallbackModel", `["c"]`,
		},
		{
			"arguments", `mcp = { s = { command = "/bin/s", args = ["a"] } }`, `mcp = { s = { args = ["-v", "-v"] } }`,
			"managed-mcp", "mcpServers.s", `{"command":"/bin/s","args":["-v","-v"]}`,
		},
		{
			"emptied list stays", `managed = { availableModels = ["a"] }`,
			`drop = { availableModels = ["a"] }`, "managed-settings", "availableModels", `[]`,
		},
		{
			"dropped key", `managed = { availableModels = ["a"] }`,
			`drop = { availableModels = true }`, "managed-settings", "availableModels", `null`,
		},
		{
			"drop then set", `managed = { availableModels = ["a"] }`, "managed = { availableModels = [\"b\"] }\n" +
				"drop = { availableModels = true }", "managed-settings", "availableModels", `["b"]`,
		},
		{
			"drop in a snippet", `user = { env = { A = "1", B = "2" } }`,
			`drop = { user = { env = { A = true } } }`, "user-settings", "env", `{"B":"2"}`,
		},
		{
			"order of parts", ``, "managed = { companyAnnouncements = [\"m\"] }\ninclude = [\"g\", \"f\"]\nfloor = { model = \"x\" }",
			"managed-settings", "companyAnnouncements", `["g","f","m"]`,
		},
		{"fragment's snippet", `include = ["f"]`, ``, "project-settings", "model", `"f"`},
		{
			"derived defaults", `managed = { autoMode = { soft_deny = [] } }`, ``, "managed-settings",
			"autoMode", `{"hard_deny":["$defaults"],"soft_deny":["$defaults"],"environment":["$defaults"]}`,
		},
		{"derived lock", ``, ``, "managed-settings", "permissions.disableBypassPermissionsMode", `"disable"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := policytest.Compile(t, policytest.Family(c.parent, c.child), `fragment "f" {
				managed = { companyAnnouncements = ["f"] }
				project = { model = "f" }
			}
			fragment "g" { managed = { companyAnnouncements = ["g"] } }`)
			policytest.WantValue(t, result, "p/"+c.file+".json", c.key, c.want)
		})
	}
}

func TestProtectSpelling(t *testing.T) {
	const protect = "protect {\nread = [\"~/.aws\", \"/etc/shadow\", \".env\"]\n" +
		"write = [\"config/prod/**\", \"./Makefile\"]\nenv = [\"TOKEN\"]\n}"
	result := policytest.Compile(t, policytest.Family(protect, `managed = { sandbox = { enabled = true } }`))
	policytest.WantValue(t, result, policytest.ManagedOfP, "permissions.deny",
		`["Read(~/.aws)","Edit(~/.aws)","Read(//etc/shadow)","Edit(//etc/shadow)",
		  "Read(.env)","Edit(.env)","Edit(/config/prod/**)","Edit(/Makefile)"]`)
	policytest.WantValue(t, result, policytest.ManagedOfP, "sandbox.filesystem",
		`{"denyRead":["~/.aws","/etc/shadow","./**/.env"],
		  "denyWrite":["~/.aws","/etc/shadow","./**/.env","./.env","./config/prod","./Makefile"]}`)
	policytest.WantValue(t, result, policytest.ManagedOfP, "sandbox.credentials.envVars", `[{"name":"TOKEN","mode":"deny"}]`)

	bare := policytest.Compile(t, policytest.Family(protect+"\nseal = false", ""))
	policytest.WantValue(t, bare, policytest.ManagedOfP, "sandbox", "null")
	if got := policytest.ChecksOf(bare.Diagnostics, "warning"); fmt.Sprint(got) != "[protect-unenforced]" {
		t.Errorf("warnings %v", got)
	}
	ignored := policytest.Compile(t,
		policytest.Family(protect+"\nseal = false\nignore \"protect-unenforced\" { reason = \"never set here\" }", ""))
	if got := policytest.ChecksOf(ignored.Diagnostics, "warning"); got != nil {
		t.Errorf("warnings %v despite an inherited ignore", got)
	}
}

func TestMain(m *testing.M) { policytest.Main(m) }
