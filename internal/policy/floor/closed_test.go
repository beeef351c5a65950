package floor_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

// The floor names none of the keys below, so only the default can refuse them.
const unrelatedFloor = policytest.SudoFloor + `
approve = ["approved.hcl"]
managed = { sandbox = { enabled = true, excludedCommands = ["git fetch *", "git push *"] }, permissions = { ask = ["Bash(git push *)"] } }
`

func allow(rule string) string   { return managed(`permissions = { allow = ["` + rule + `"] }`) }
func env(variable string) string { return managed("env = { " + variable + " }") }

// mustBeRefused is written from what the settings do, and not from the catalog, so that a wrong effect there fails a test.
func mustBeRefused() (children []string) {
	const command, url = `{ type = "command", command = "/opt/x" }`, `"https://x.example.net"`
	for _, body := range []string{
		// These run a program or load a plugin.
		`apiKeyHelper = "/opt/x"`, `awsAuthRefresh = "/opt/x"`, `awsCredentialExport = "/opt/x"`, `gcpAuthRefresh = "/opt/x"`,
		`otelHeadersHelper = "/opt/x"`, `proxyAuthHelper = "/opt/x"`, `customHeadersHelper = "/opt/x"`, `processWrapper = "/opt/x"`,
		"statusLine = " + command, "subagentStatusLine = " + command, "fileSuggestion = " + command,
		`sandbox = { bwrapPath = "/opt/x" }`, `sandbox = { socatPath = "/opt/x" }`, `sandbox = { ripgrep = { command = "/opt/x" } }`,
		`enabledPlugins = { "a@claude-plugins-official" = true }`, `appendPlugins = ["a@b"]`, `prependPlugins = ["a@b"]`,
		`extraKnownMarketplaces = { m = { source = { source = "github", repo = "a/b" } } }`, `pluginRedirects = { a = "b" }`,
		`enableAllProjectMcpServers = true`, `enabledMcpjsonServers = ["s"]`, `agent = "own"`, `syncClaudeAiPlugins = true`,
		"downloadsMirrorUrl = " + url, "hooks = { Stop = [{ hooks = [" + command + "] }] }",
		// These send data elsewhere.
		`hooks = { Stop = [{ hooks = [{ type = "http", url = ` + url + ` }] }] }`,
		`hooks = { Stop = [{ hooks = [{ type = "agent", prompt = "x" }] }] }`,
		`hooks = { Stop = [{ hooks = [{ type = "mcp_tool", server = "s", tool = "t" }] }] }`,
		`managedMcpServers = { s = { type = "http", url = ` + url + ` } }`, "modelCatalogUrl = " + url, "forceLoginGatewayUrl = " + url,
		`autoUploadSessions = true`, `remoteControlAtStartup = true`, `channelsEnabled = true`, `remote = { defaultEnvironmentId = "e" }`,
		`sshConfigs = [{ id = "a", name = "a", sshHost = "x.example.net" }]`, `sandbox = { network = { httpProxyPort = 8080 } }`,
		`sandbox = { network = { tlsTerminate = {} } }`, `modelOverrides = { a = "b" }`,
		`sandbox = { credentials = { envVars = [{ name = "T", mode = "mask", injectHosts = ["x.example.net"] }] } }`,
		// These write outside the project, or open the sandbox.
		`permissions = { additionalDirectories = ["~/bin"] }`, `autoMemoryDirectory = "~/bin"`, `worktree = { location = "~/bin" }`,
		`sandbox = { filesystem = { allowWrite = ["~/bin"] } }`, `sandbox = { filesystem = { allow = ["~/bin"] } }`,
		`sandbox = { filesystem = { ask = ["~/bin"] } }`, `sandbox = { filesystem = { disabled = true } }`,
		`sandbox = { excludedCommands = ["make deploy *"] }`, `sandbox = { network = { allowUnixSockets = ["/run/x.sock"] } }`,
		`sandbox = { network = { allowLocalBinding = true } }`, `sandbox = { credentials = { preset = "none" } }`,
		`sandbox = { enabledPlatforms = ["macos"] }`, `sandbox = { autoAllowBashIfSandboxed = true }`,
		// These change which policy counts, or what it stops.
		`managedSourcesBehavior = "merge"`, `parentSettingsBehavior = "merge"`, `claudeMdExcludes = ["**"]`, `disableAllHooks = true`,
		`autoMode = { allow = ["$defaults", "Anything goes"] }`, `skipWebFetchPreflight = true`,
	} {
		children = append(children, managed(body))
	}
	for name := range strings.FieldsSeq(`PATH HOME BASH_ENV LD_PRELOAD DYLD_INSERT_LIBRARIES NODE_OPTIONS NODE_EXTRA_CA_CERTS PYTHONPATH
		GIT_PROXY_COMMAND GIT_SSH_COMMAND GIT_CONFIG_COUNT GIT_TEMPLATE_DIR SSH_ASKPASS GH_HOST KUBECONFIG https_proxy ALL_PROXY NO_PROXY
		ANTHROPIC_BASE_URL ANTHROPIC_CUSTOM_HEADERS AWS_ENDPOINT_URL_STS AWS_PROFILE CLAUDE_CONFIG_DIR CLAUDE_CODE_USE_VERTEX
		CLAUDE_CODE_SIMPLE CLAUDE_CODE_AUTO_MODE_MODEL CLAUDE_CODE_EXTRA_BODY IS_SANDBOX OTEL_LOGS_EXPORTER OTEL_LOG_USER_PROMPTS
		OTEL_EXPORTER_OTLP_ENDPOINT OTEL_SDK_DISABLED BETA_TRACING_ENDPOINT`) {
		children = append(children, env(name+` = "1"`))
	}
	for _, rule := range []string{
		"Edit", "Write", "Edit(*)", "Edit(~/**)", "Edit(//tmp/x)", "Edit(/../x)",
		"Bash(git fetch *)", "Bash(git fetch)", "Bash(git fetch:*)", "Bash(git *)", "Bash(git f*)", "Bash(git * --all)",
		"Bash(timeout 60 git fetch *)", "Bash(LANG=C git fetch)",
	} {
		children = append(children, allow(rule))
	}
	return append(children,
		`mcp = { s = { type = "http", url = `+url+` } }`, `mcp = { s = { command = "/opt/x" } }`,
		`user = { permissions = { allow = ["Edit(/**)"] } }`, `project = { permissions = { allow = ["Bash(git fetch *)"] } }`)
}

func under(parent, child, approved string) policytest.Files {
	return policytest.Files{"0.hcl": policytest.Family(parent, child), "approved.hcl": policytest.Block("fragment", "f", approved)}
}

var delegateLine = regexp.MustCompile(`delegate = \[("[^"]+")\]`)

// The controls are the two ways that the finding gives: its delegate line, and an approved fragment.
func TestWhatIsNotKnownToBeSafeIsRefusedUntilItIsOpened(t *testing.T) {
	for _, child := range mustBeRefused() {
		refused, keys := under(unrelatedFloor, child, "").Compile(t), ""
		for _, d := range refused.Diagnostics {
			if line := delegateLine.FindStringSubmatch(d.Detail); line != nil && d.Check == "floor-violation" {
				keys += line[1] + ", "
			}
		}
		if keys == "" {
			t.Errorf("%s\nis not refused with a delegate line: %+v", child, refused.Diagnostics)
		}
		for _, opened := range []policytest.Files{
			under(unrelatedFloor+"delegate = ["+keys+"]", child, ""), under(unrelatedFloor, `include = ["f"]`, child),
		} {
			if compiled := opened.Compile(t); violates(compiled) {
				t.Errorf("%s\nis still refused: %+v", opened, compiled.Diagnostics)
			}
		}
	}
}

func TestWhatATeamMayAddByItself(t *testing.T) {
	children := []string{
		managed(`cleanupPeriodDays = 7, theme = "dark", model = "opus", language = "French", claudeMd = "Run the tests first."`),
		env(`DISABLE_AUTOUPDATER = "1", OTEL_RESOURCE_ATTRIBUTES = "team=web", ANTHROPIC_MODEL = "sonnet", DISABLE_TELEMETRY = "1"`),
		managed(`autoMode = { environment = ["$defaults", "Our host is git.example.com"], hard_deny = ["$defaults", "Never deploy"] }`),
		managed(`permissions = { defaultMode = "acceptEdits", deny = ["WebSearch"] }, disableRemoteControl = true`),
		managed(`availableModels = ["opus"], skillOverrides = { deploy = "off" }, enabledPlugins = { "a@b" = false }`),
		sandbox(`network = { allowedDomains = ["npm.example.com"] }, filesystem = { denyWrite = ["./dist"] }`),
		`project = { permissions = { allow = ["Edit(/src/**)"] } }`,
		managed(`permissions = { allow = ["Bash(git *)"], ask = ["Bash(git fetch *)"] }`),
	}
	for _, rule := range []string{
		"Bash(make *)", "Bash(git status)", "Bash(git fetch-tool *)", "Bash(git push *)", "Bash(timeout 60 make *)", "PowerShell(git *)",
		"Read(~/notes/**)", "Edit(src/**)", "Edit(/**)", "WebFetch(domain:docs.example.com)", "mcp__tracker__get_issue", "Skill",
	} {
		children = append(children, allow(rule))
	}
	for _, child := range children {
		for _, seal := range []string{"", "seal = true"} {
			if compiled := under(unrelatedFloor+seal, child, "").Compile(t); compiled.Files == nil {
				t.Errorf("%s\nshould build: %+v", child, compiled.Diagnostics)
			}
		}
	}
}

func TestAnUnknownVariableIsRefusedOnlyUnderASeal(t *testing.T) {
	app, other := env(`APP_MODE = "test"`), env(`OTHER = "x"`)
	route{policytest.SudoFloor, nil, []string{app}}.check(t)
	route{`protect { read = ["~/.aws"] }`, []string{app, `user = { env = { APP_MODE = "test" } }`}, nil}.check(t)
	route{"seal = true\n" + `delegate = ["env.APP_*"]`, []string{other}, []string{app}}.check(t)
	route{policytest.SudoFloor + "\n" + `forbid = ["env.APP_*"]`, []string{app}, []string{other}}.check(t)
}

func TestAnExtraKeyIsRefusedUntilItIsDelegated(t *testing.T) {
	const fleet = `fleet { extra_keys = ["futureKey", "sandbox.futureKey"] }`
	for key, child := range map[string]string{
		"futureKey": managed(`futureKey = { on = false }`), "future*": managed(`futureKey = []`),
		"sandbox.futureKey": sandbox(`futureKey = ""`),
	} {
		policytest.WantErrors(t, policytest.Compile(t, fleet, policytest.Family(policytest.SudoFloor, child)), "floor-violation")
		delegating := policytest.SudoFloor + "\ndelegate = [\"" + key + "\"]"
		policytest.WantErrors(t, policytest.Compile(t, fleet, policytest.Family(delegating, child)), "")
	}
}

func TestARefusalSaysHowToOpenIt(t *testing.T) {
	const value = "plainSecretValue123x9"
	child := managed(`env = { MY_TOKEN = "` + value + `" }`)
	for approve, where := range map[string]bool{"": false, `approve = ["shared"]`: true} {
		found := policytest.Files{
			"0.hcl":        policytest.Family("seal = true\n"+policytest.SudoFloor+"\n"+approve, child),
			"shared/f.hcl": `fragment "f" {}`,
		}.Compile(t).Diagnostics
		i := slices.IndexFunc(found, func(d result.Diagnostic) bool { return d.Check == "floor-violation" })
		if i < 0 || !strings.Contains(found[i].Detail, `delegate = ["env.MY_TOKEN"]`) ||
			strings.HasSuffix(found[i].Detail, "approves: shared.") != where || strings.Contains(fmt.Sprint(found), value) {
			t.Errorf("with %q: %+v", approve, found)
		}
	}
}

func TestNoRouteAdmitsWhatReplacesThePolicy(t *testing.T) {
	for _, body := range []string{
		`policyHelper = { path = "/opt/x" }`, `policyHelpers = { default = { model = "a" } }`,
		`policyHelpers = { linux = { path = "/opt/x" } }`,
		`env = { CLAUDE_CODE_MANAGED_SETTINGS_PATH = "/tmp" }`, `env = { CLAUDE_CODE_REMOTE_SETTINGS_PATH = "/tmp/x" }`,
	} {
		for _, policy := range []policytest.Files{
			under("", managed(body), ""), under("floor = { "+body+" }", "", ""), under(unrelatedFloor, `include = ["f"]`, managed(body)),
			under(unrelatedFloor+`delegate = ["*"]`, managed(body), ""),
			under(unrelatedFloor+policytest.ExceptionFor(managed(body)), "", ""),
			under(unrelatedFloor, `on "macos" { `+strings.TrimSpace(managed(body))+` }`, ""),
		} {
			policytest.WantErrors(t, policy.Compile(t), "policy-helper")
		}
	}
}

func TestOnlyTheFloorsOwnersAdmitARepositorysVariables(t *testing.T) {
	const sealed, more = "seal = true\nguard { repository_env = [\"CI\"] }\n", `guard { repository_env = ["PATH"] }`
	route{sealed, []string{more}, []string{`guard { repository_env = ["CI"] }`, `drop = { guard = { repository_env = ["CI"] } }`}}.check(t)
	route{sealed + `delegate = ["guard.repository_env"]`, nil, []string{more}}.check(t)
	policytest.WantErrors(t, under(sealed+`approve = ["approved.hcl"]`, `include = ["f"]`, more).Compile(t), "")
}
