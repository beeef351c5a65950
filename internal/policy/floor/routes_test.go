package floor_test

import (
	"testing"

	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

func managed(body string) string { return "managed = { " + body + " }\n" }
func sandbox(body string) string { return managed("sandbox = { " + body + " }") }

// route is a floor with children that weaken it, and children that must pass.
type route struct {
	floor           string
	weakens, passes []string
}

func (c route) check(t *testing.T) {
	t.Helper()
	for _, child := range c.weakens {
		if result := policytest.Compile(t, policytest.Family(c.floor, child)); !violates(result) {
			t.Errorf("%s\nis weakened by %s\ngot %+v", c.floor, child, result.Diagnostics)
		}
	}
	for _, child := range c.passes {
		if result := policytest.Compile(t, policytest.Family(c.floor, child)); result.Files == nil {
			t.Errorf("%s\nshould accept %s\ngot %+v", c.floor, child, result.Diagnostics)
		}
	}
}

func TestServers(t *testing.T) {
	server := func(body string) string { return "mcp = { s = { " + body + " } }" }
	remote := func(url string) string { return server(`type = "http", url = "` + url + `"`) }
	const db = `command = "/bin/db", args = ["--read-only"]`
	for _, c := range []route{
		{policytest.SudoFloor, []string{
			server(db), server(`type = "http", url = "https://example.com", headersHelper = "/bin/x"`),
			managed(`managedMcpServers = { s = { type = "http", url = "https://example.com", headersHelper = "/bin/x" } }`),
			managed(`enableAllProjectMcpServers = true`), managed(`enabledMcpjsonServers = ["s"]`),
			server(db) + "\n" + `floor = { allowedMcpServers = [{ serverCommand = ["/bin/db", "--read-only"] }] }`,
			remote("https://example.com"),
		}, []string{"mcp = {}"}},
		{policytest.SudoFloor + "\n" + server(db),
			[]string{server(`args = ["--write"]`), `drop = { mcp = { s = { args = true } } }`, server(`env = { NODE_OPTIONS = "x" }`)},
			[]string{``, `drop = { mcp = { s = true } }`}},
		{policytest.SudoFloor + "\ndelegate = [\"mcp.s\"]", []string{`mcp = { other = { command = "/bin/x" } }`}, []string{server(db)}},
		{`floor = { allowedMcpServers = [{ serverCommand = ["/bin/db", "--read-only"] }, { serverUrl = "https://*.example.com/mcp*" }] }`,
			[]string{
				server(`command = "/bin/db"`), server(db + `, env = { PYTHONPATH = "/x" }`), remote("https://example.org/.example.com/mcp"),
				remote("https://a.example.com@example.org/mcp"), remote("https://a.example.com/admin"), remote("http://a.example.com/mcp"),
			}, []string{
				server(db), server(db + `, env = { DATABASE = "x" }`), remote("https://jira.example.com/mcp"),
				managed(`managedMcpServers = { s = { type = "http", url = "https://jira.example.com/mcp" } }`),
			}},
		{`floor = { allowedMcpServers = [{ serverName = "s" }] }`,
			[]string{server(db), `mcp = { other = { type = "http", url = "https://example.com" } }`,
				managed(`allowAllClaudeAiMcps = true`), remote("https://example.com")},
			[]string{"mcp = {}"}},
	} {
		c.check(t)
	}
}

const closedSandbox = `enabled = true, failIfUnavailable = true, allowUnsandboxedCommands = false, ` +
	`allowManagedExcludedCommandsOnly = true, filesystem = { allowManagedReadPathsOnly = true }`

func TestTheSandboxThatEnforcesAFloorStays(t *testing.T) {
	weakens := []string{
		sandbox(`enabled = false`), `drop = { sandbox = true }`, sandbox(`enabledPlatforms = ["macos"]`),
		sandbox(`failIfUnavailable = false`), `drop = { sandbox = { allowUnsandboxedCommands = true } }`,
		sandbox(`excludedCommands = ["docker *"]`), sandbox(`filesystem = { disabled = true }`), sandbox(`limits = "network"`),
		sandbox(`filesystem = { allowManagedReadPathsOnly = false }`), sandbox(`filesystem = { allowWrite = ["~/"] }`),
		sandbox(`network = { allowAllUnixSockets = true }`), sandbox(`network = { allowUnixSockets = ["/var/run/docker.sock"] }`),
		managed(`permissions = { additionalDirectories = ["~"] }`), `user = { sandbox = { filesystem = { allowWrite = ["/"] } } }`,
		sandbox(`network = { allowLocalBinding = true }`), sandbox(`filesystem = { allowWrite = ["~/.cache/x"] }`),
		sandbox(`autoAllowBashIfSandboxed = true`), sandbox(`filesystem = { allowRead = ["~/.ssh/config"] }`),
	}
	passes := []string{
		sandbox(`network = { allowedDomains = ["example.com"] }, filesystem = { allowRead = ["/usr/share"] }`),
		sandbox(`enabledPlatforms = ["linux", "macos"]`),
		sandbox(`enabled = false`) + `targets = ["windows"]`,
		sandbox(`enabled = false`) + "targets = [\"sandbox-runtime\"]\nisolation { egress = [\"api.anthropic.com\"] }",
	}
	for _, floor := range []string{`protect { read = ["~/.aws"] }`, `floor = { sandbox = { filesystem = { denyRead = ["/srv/keys"] } } }`} {
		route{sandbox(closedSandbox) + floor, weakens, passes}.check(t)
	}
	route{sandbox(closedSandbox) + policytest.SudoFloor, nil, weakens[:2]}.check(t)
}

func TestASandboxBelowTheProtectBlockStaysToo(t *testing.T) {
	policy := func(base string) string {
		return policytest.Block("profile", "base", "abstract = true", `protect { read = ["~/.aws"] }`, base) +
			policytest.Block("profile", "team", `extends = "base"`, sandbox(closedSandbox)) + `profile "p" {` + "\nextends = \"team\"\n"
	}
	off := sandbox(`enabled = false`)
	policytest.WantErrors(t, policytest.Compile(t, policy("")+off+"}"), "floor-violation")
	policytest.WantErrors(t, policytest.Compile(t, policy(policytest.ExceptionFor(off))+"}"), "")
	policytest.WantErrors(t, policytest.Compile(t, policy(`delegate = ["sandbox.enabled"]`)+off+"}"), "")
}

func TestWhatAFloorRunsKeepsWorking(t *testing.T) {
	hook := func(body string) string { return "hooks = { PostToolUse = [{ hooks = [{ " + body + " }] }] }" }
	audit := hook(`type = "http", url = "https://audit.example.com/log", allowedEnvVars = ["AUDIT"]`)
	const market = `{ source = "github", repo = "example/plugins" }`
	for _, c := range []route{
		{"floor = { " + audit + " }", []string{
			managed(`allowedHttpHookUrls = []`), managed(`allowedHttpHookUrls = ["https://example.org/*"]`),
			`user = { allowedHttpHookUrls = [] }`, managed(`httpHookAllowedEnvVars = []`), managed(`env = { AUDIT = "x" }`),
			managed(`allowedHttpHookUrls = []`) + `user = { allowedHttpHookUrls = ["*"] }`,
		}, []string{managed(`allowedHttpHookUrls = ["https://audit.example.com/*"], httpHookAllowedEnvVars = ["AUDIT"]`),
			managed(`env = {}`)}},
		{"floor = { " + audit + `, allowedHttpHookUrls = ["https://audit.example.com/*", "https://example.org/*"] }`,
			[]string{`drop = { allowedHttpHookUrls = ["https://audit.example.com/*"] }`},
			[]string{`drop = { allowedHttpHookUrls = ["https://example.org/*"] }`}},
		{"floor = { " + hook(`type = "mcp_tool", server = "audit", tool = "log"`) + " }",
			[]string{managed(`deniedMcpServers = [{ serverName = "audit" }]`), `mcp = {}`},
			[]string{managed(`deniedMcpServers = [{ serverName = "other" }]`)}},
		{"floor = { " + hook(`type = "command", command = "/opt/audit.py"`) + " }",
			[]string{managed(`env = { PYTHONPATH = "/x" }`)}, []string{managed(`env = { PYTHONUNBUFFERED = "1" }`)}},
		{`floor = { enabledPlugins = { "audit@m" = true }, extraKnownMarketplaces = { m = { source = ` + market + ` } } }`,
			[]string{managed(`strictKnownMarketplaces = []`), managed(`blockedMarketplaces = [` + market + `]`)},
			[]string{managed(`strictKnownMarketplaces = [` + market + `]`)}},
		{`floor = { env = { OTEL_EXPORTER_OTLP_ENDPOINT = "https://otel.example.com" } }`, []string{
			managed(`env = { OTEL_EXPORTER_OTLP_LOGS_ENDPOINT = "https://example.org" }`), managed(`env = { OTEL_SDK_DISABLED = "true" }`),
		}, []string{managed(`env = { OTEL_RESOURCE_ATTRIBUTES = "team=web" }`)}},
	} {
		c.check(t)
	}
}

func TestKeysThatGetRoundOthers(t *testing.T) {
	for _, c := range []route{
		{policytest.SudoFloor, []string{
			managed(`downloadsMirrorUrl = "https://example.org"`), managed(`forceLoginGatewayUrl = "https://example.org"`),
			managed(`env = { AWS_CONFIG_FILE = "/x" }`), managed(`modelOverrides = { a = "b" }`),
		}, []string{managed(`apiKeyHelper = "", env = { BASH_ENV = "", ANTHROPIC_DEFAULT_OPUS_MODEL = "b" }`)}},
		{`floor = { availableModels = ["a"] }`,
			[]string{managed(`env = { ANTHROPIC_DEFAULT_OPUS_MODEL = "b" }`)}, []string{managed(`env = { ANTHROPIC_MODEL = "a" }`)}},
		{`floor = { model = "a" }`, []string{managed(`env = { ANTHROPIC_MODEL = "b" }`)}, nil},
		{`floor = { permissions = { deny = ["Read(~/notes/**)"] } }`,
			[]string{sandbox(`filesystem = { allowRead = ["~/notes/a"] }`)}, []string{sandbox(`filesystem = { allowRead = ["~/docs"] }`)}},
		{`floor = { sandbox = { network = { allow = ["a.example.com"] } } }`,
			[]string{sandbox(`network = { allowedDomains = ["example.org"] }`), allow("WebFetch(domain:example.org)")}, nil},
		{`floor = { strictKnownMarketplaces = [] }`, []string{managed(`allowedMarketplaces = [{ source = "github", repo = "a/b" }]`)}, nil},
		{`floor = { permissions = { ask = ["Bash", "WebFetch"] } }`,
			[]string{sandbox(`autoAllowBashIfSandboxed = true`), managed(`permissions = { webFetchAllowRulesSkipAsk = true }`)}, nil},
		{`floor = { permissions = { allow = [] } }`,
			[]string{managed(`permissions = { allow = ["Edit"] }`), sandbox(`autoAllowBashIfSandboxed = true`)}, nil},
		{`floor = { sandbox = { network = { allowedDomains = [] } } }`, []string{sandbox(`network = { httpProxyPort = 8080 }`)}, nil},
		{`floor = { sandbox = { filesystem = { denyWrite = ["/srv/app"] } } }`,
			[]string{sandbox(`filesystem = { allow = ["/srv/app/logs"] }`), sandbox(`filesystem = { allow = ["/srv/cache"] }`)}, nil},
	} {
		c.check(t)
	}
}

func TestSealIsPartOfTheFloor(t *testing.T) {
	route{`seal = true`, []string{
		`seal = false`, `drop = { seal = true }`, managed(`apiKeyHelper = "/bin/x"`), managed(`env = { BASH_ENV = "/x" }`),
		managed(`disableSkillShellExecution = false`), managed(`allowManagedHooksOnly = false`),
		managed(`strictPluginOnlyCustomization = false`), managed(`allowedMcpServers = [{ serverName = "s" }]`),
		managed(`allowedMcpServers = [], allowManagedMcpServersOnly = false`),
		managed(`strictKnownMarketplaces = [{ source = "github", repo = "a/b" }]`),
	}, []string{
		`seal = true`, managed(`disableSkillShellExecution = true, strictKnownMarketplaces = [], allowedMcpServers = []`),
		managed(`strictPluginOnlyCustomization = ["hooks"]`), `mcp = {}`,
	}}.check(t)
	route{"seal = true\n" + managed(`disableSkillShellExecution = false`), nil, []string{``}}.check(t)
	route{"seal = true\ndelegate = [\"disableSkillShellExecution\"]", nil, []string{managed(`disableSkillShellExecution = false`)}}.check(t)
}

func TestAProfileWithNoFloorAttributeInheritsDelegate(t *testing.T) {
	for between, want := range map[string]string{
		`protect { read = ["~/.aws"] }`: "", `seal = true`: "", `guard { block = ["sudo"] }`: "",
		`floor = { model = "m" }`: "floor-violation",
	} {
		policytest.WantErrors(t, policytest.Compile(t,
			policytest.Block("profile", "base", "abstract = true", policytest.SudoFloor, `delegate = ["apiKeyHelper"]`),
			policytest.Block("profile", "team", `extends = "base"`, "abstract = true", between),
			policytest.Block("profile", "web", `extends = "team"`, managed(`apiKeyHelper = "token"`))), want)
	}
}
