package floor_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

func violates(compiled result.Compilation) bool {
	return slices.Contains(policytest.ChecksOf(compiled.Diagnostics, "error"), "floor-violation")
}

// Each floor has children that weaken it, and children that must pass.
func TestFloors(t *testing.T) {
	permissions := func(body string) string { return managed("permissions = { " + body + " }") }
	hook := func(event, hook string) string {
		return managed("hooks = { " + event + " = [{ hooks = [{ " + hook + " }] }] }")
	}
	for _, c := range []route{
		{`floor = { permissions = { deny = ["Bash(sudo *)"] } }`, []string{
			`drop = { permissions = { deny = ["Bash(sudo *)"] } }`, `drop = { permissions = true }`,
			"drop = { permissions = true }\nuser = { permissions = { deny = [\"Bash(sudo *)\"] } }",
			managed(`apiKeyHelper = "/bin/x"`), `user = { statusLine = { type = "command", command = "/bin/x" } }`,
			managed(`enabledPlugins = { "a@b" = true }`), managed(`disableAllHooks = true`),
			hook("PreToolUse", `type = "prompt", prompt = "x"`), hook("PermissionRequest", `type = "prompt", prompt = "x"`),
			hook("SessionStart", `type = "command", command = "/bin/x"`), hook("Stop", `type = "prompt", prompt = "x"`),
			managed(`env = { PATH = "/x" }`), managed(`env = { https_proxy = "x" }`),
			`project = { env = { CLAUDE_CODE_SHELL_PREFIX = "/x" } }`,
			policytest.ExceptionFor(`drop = { permissions = { deny = ["Bash(sudo *)"] } }`),
			"floor = { model = \"x\" }\ndelegate = [\"apiKeyHelper\"]\n" + managed(`apiKeyHelper = "/bin/x"`),
		}, []string{
			permissions(`deny = ["Bash(su *)"], allow = ["Bash(make *)"]`), managed(`env = { TEAM = "x" }`),
			managed(`enabledPlugins = { "a@b" = false }, disableAllHooks = false`),
			"drop = { permissions = true }\n" + permissions(`deny = ["Bash(sudo *)"]`),
		}},
		{"floor = { model = \"a\" }\nmanaged = { env = { HTTPS_PROXY = \"a\" } }\ndelegate = [\"env.NO_PROXY\", \"statusLine\"]",
			[]string{managed(`model = "b"`), `drop = { model = true }`, managed(`env = { HTTPS_PROXY = "b" }`)},
			[]string{
				``, managed(`model = "a", env = { NO_PROXY = "x" }, statusLine = { type = "command", command = "/bin/x" }`),
				`user = { model = "b" }`,
			}},
		{`floor = { permissions = { allow = ["Edit(src/*)", "Edit(!src/keys)", "Bash(make)"] } }`, []string{
			permissions(`allow = ["Bash(ls *)"]`), `user = { permissions = { allow = ["Bash(ls *)"] } }`,
			`drop = { permissions = { allow = ["Edit(!src/keys)"] } }`, permissions(`allow = ["Edit(src/*)"]`),
		}, []string{`drop = { permissions = { allow = ["Bash(make)"] } }`, permissions(`allow = ["Edit(!src/other)"]`)}},
		{
			`floor = { availableModels = ["a"] }`, []string{`drop = { availableModels = true }`},
			[]string{`drop = { availableModels = ["a"] }`},
		},
		{`floor = { autoMode = { allow = ["x", "y"] } }`,
			[]string{`drop = { autoMode = { allow = ["x", "y"] } }`, managed(`autoMode = { allow = ["$defaults"] }`)},
			[]string{`drop = { autoMode = { allow = ["x"] } }`}},
		{`floor = { requiredMinimumVersion = "2.1.345", allowManagedHooksOnly = true, disableRemoteControl = false }`,
			[]string{
				managed(`requiredMinimumVersion = "2.1.99"`),
				managed(`allowManagedHooksOnly = false`), `drop = { allowManagedHooksOnly = true }`,
			},
			[]string{managed(`requiredMinimumVersion = "2.1.1000", disableRemoteControl = true`)}},
		{`floor = { strictPluginOnlyCustomization = ["hooks"] }`,
			[]string{managed(`strictPluginOnlyCustomization = false`)},
			[]string{managed(`strictPluginOnlyCustomization = true`), managed(`strictPluginOnlyCustomization = ["mcp"]`)}},
		{`floor = { permissions = { deny = ["Read(*.pem)", "Read(secrets/*)", "Read(!secrets/README)", "Read(~/.aws)"] } }`, []string{
			permissions(`deny = ["Read(!a.PEM)"]`), permissions(`deny = ["Read(!public/*)"]`), permissions(`deny = ["Read(!secrets/key)"]`),
		}, []string{
			permissions(`deny = ["Read(logs/*)", "Read(!logs/keep.txt)"]`),
			permissions(`deny = ["Read(!a.pem)", "Read(*.pem)", "Read(secrets/*)"]`),
			`user = { permissions = { deny = ["Read(*.key)", "Read(!a.pem)"] } }`,
		}},
		{`protect { read = [".env", "~/.aws"] }`, []string{
			`drop = { protect = { read = [".env"] } }`, `drop = { protect = true }`,
			permissions(`deny = ["Read(!app/.env)"]`), managed(`apiKeyHelper = "/bin/x"`),
			sandbox(`filesystem = { allowRead = ["~/.aws/config"] }`), sandbox(`filesystem = { allowRead = ["/home/dev/.aws"] }`),
			sandbox(`filesystem = { allowRead = ["~"] }`), sandbox(`filesystem = { allowRead = ["."] }`),
			sandbox(`filesystem = { allow = [{ path = ["~/.aws"] }] }`),
		}, []string{`protect { read = ["x"] }`, sandbox(`filesystem = { allowRead = ["~/.cache/go-build", "/usr/share"] }`)}},
		{`floor = { sandbox = { enabled = true, filesystem = { denyRead = ["/srv/keys"] } } }`, []string{
			sandbox(`enabled = false`), sandbox(`excludedCommands = ["docker *"]`),
			sandbox(`enabledPlatforms = []`), sandbox(`bwrapPath = "/bin/true"`),
			sandbox(`filesystem = { allowWrite = ["/tmp"] }`),
			sandbox(`filesystem = { disabled = true }`), sandbox(`autoAllowBashIfSandboxed = true`),
			sandbox(`network = { httpProxyPort = 8080 }`), sandbox(`credentials = { preset = "none" }`),
			`user = { sandbox = { excludedCommands = ["x *"] } }`,
		}, []string{
			sandbox(`failIfUnavailable = true, allowUnsandboxedCommands = false, ` +
				`excludedCommands = [], filesystem = { denyRead = ["/x"] }`),
			sandbox(`network = { allowedDomains = ["a.example.com"], deniedDomains = ["b.example.com"] }`), `protect { env = ["TOKEN"] }`,
		}},
		{`floor = { sandbox = { network = { allowedDomains = ["*.example.com"] } } }`,
			[]string{
				permissions(`allow = ["WebFetch(domain:example.org)"]`), permissions(`allow = ["WebFetch(domain:*)"]`),
				sandbox(`network = { allowedDomains = ["example.org"] }`),
			},
			[]string{permissions(`allow = ["WebFetch(domain:docs.example.com)"]`)}},
		{`floor = { autoMode = { soft_deny = ["$defaults", "x"] } }`,
			[]string{managed(`autoMode = { allow = ["$defaults", "y"] }`), `user = { autoMode = { allow = ["y"] } }`},
			[]string{managed(`autoMode = { allow = ["$defaults"] }`)}},
		{`floor = { allowedMcpServers = [] }`,
			[]string{
				`mcp = { s = { command = "/bin/s" } }`,
				managed(`managedMcpServers = { s = { type = "http", url = "https://example.com" } }`),
			}, []string{`mcp = {}`}},
		{`floor = { permissions = { blockReadsOutsideWorkingDirectories = true } }`,
			[]string{`project = { permissions = { additionalDirectories = ["/"] } }`}, []string{permissions(`additionalDirectories = []`)}},
		{
			`forbid = ["env.DEBUG", "mcp"]`, []string{`user = { env = { DEBUG = "1" } }`, `mcp = {}`},
			[]string{managed(`env = { OTHER = "1" }`)},
		},
	} {
		c.check(t)
	}
}

func TestViolationShowsBothPlaces(t *testing.T) {
	compiled := policytest.Compile(t, policytest.Family(policytest.SudoFloor, policytest.DropSudo))
	i := slices.IndexFunc(compiled.Diagnostics, func(d result.Diagnostic) bool { return d.Check == "floor-violation" })
	if d := compiled.Diagnostics[i]; d.Line != 7 || d.Column != 34 || d.Related[0].Line != 3 || d.Related[0].Column != 35 {
		t.Errorf("%+v", d)
	}
}

func TestFloorUsesOnlyItsOwnFilesLocals(t *testing.T) {
	const rules, floor = `locals { rules = ["Bash(sudo *)"] }` + "\n", `floor = { permissions = { deny = local.mine } }`
	policy := "locals { mine = local.rules }\n" + policytest.Family(floor, "")
	policytest.WantErrors(t, policytest.Compile(t, policy, rules), "floor-uses-foreign-local")
	policytest.WantErrors(t, policytest.Compile(t, policy+rules), "")
}

func TestReopenableFloorNamesItsLock(t *testing.T) {
	for child, want := range map[string]bool{``: true, `managed = { allowManagedMcpServersOnly = true }`: false} {
		noted := slices.ContainsFunc(policytest.Compile(t, policytest.Family(`floor = { allowedMcpServers = [] }`, child)).Diagnostics,
			func(d result.Diagnostic) bool {
				return d.Check == "floor-can-be-reopened" && strings.Contains(d.Detail, "allowManagedMcpServersOnly")
			})
		if noted != want {
			t.Errorf("%q: noted %v", child, noted)
		}
	}
}
