package check_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

// cases are texts by the findings that they get, such as "warning env-value".
type cases map[string][]string

// hold puts each text into the format. It leaves out the advice that any small managed file gets.
func (c cases) hold(t *testing.T, scope, format string) {
	t.Helper()
	advice := []string{"bypass-available", "defaults-removable", "not-locked", "mcp-server-by-name", "unsealed", "left-open"}
	for want, texts := range c {
		for _, text := range texts {
			var got []string
			findings := lint(t, policytest.Settings(scope, fmt.Sprintf(format, text)))
			for _, d := range findings {
				if !slices.Contains(advice, d.Check) {
					got = append(got, string(d.Severity)+" "+d.Check)
				}
			}
			if strings.Join(got, ", ") != want {
				t.Errorf("%s: want %q, got %+v", text, want, findings)
			}
		}
	}
}

func TestVariables(t *testing.T) {
	cases{
		"": {
			`"DISABLE_AUTOUPDATER":"0"`, `"DISABLE_TELEMETRY":""`, `"DISABLE_TELEMETRY":"1"`, `"CLAUDE_CODE_USE_BEDROCK":"True"`,
			`"MAX_THINKING_TOKENS":"32k"`, `"API_TIMEOUT_MS":"600,000"`, `"ANTHROPIC_BASE_URL":"https://example.com/llm"`,
			`"CLAUDE_CODE_ENABLE_TELEMETRY":"1","OTEL_METRICS_EXPORTER":"otlp, console"`, `"OTEL_LOGS_EXPORTER":"none"`,
			`"MAX_RETRIES":"3"`, `"API_KEY":""`, `"GOFLAGS":"-mod=mod"`, `"https_proxy":"proxy:80"`, `"CLAUDE_HOOKS_DIR":"/a"`,
			`"VERTEX_REGION_CLAUDE_9_OPUS":"a"`, `"DISABLE_AUTOUPDATE":"1","DISABLE_AUTOUPDATER":"1"`,
			`"CLAUDE_CODE_EFFORT_LEVEL":"High"`, `"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE":"80"`, `"OTEL_RESOURCE_ATTRIBUTES":"a=b, c=d,"`,
			`"ANTHROPIC_CUSTOM_HEADERS":"A: b=c\nD: e"`, `"OTEL_EXPORTER_OTLP_ENDPOINT":"collector:4318"`, `"GREETING":"a\u00a0b"`,
		},
		"warning env-value": {
			`"DISABLE_TELEMETRY":"0"`, `"DISABLE_ERROR_REPORTING":"False"`, `"CLAUDE_CODE_USE_BEDROCK":"enabled"`,
			`"BASH_DEFAULT_TIMEOUT_MS":"5m"`, `"MAX_THINKING_TOKENS":"max"`, `"OTEL_EXPORTER_OTLP_PROTOCOL":"http"`,
			`"CLAUDE_CODE_ENABLE_TELEMETRY":"1","OTEL_LOGS_EXPORTER":"otlp,prometheus"`, `"ANTHROPIC_BASE_URL":"llm.example.com"`,
			`"CLAUDE_CODE_EFFORT_LEVEL":"maximum"`, `"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE":"0.8"`, `"OTEL_RESOURCE_ATTRIBUTES":"a=b,c:d"`,
			`"OTEL_EXPORTER_OTLP_HEADERS":"Team: a"`, `"ANTHROPIC_CUSTOM_HEADERS":"A=b"`,
		},
		"warning look-alike-character": {`"ANTHROPIC_BASE_URL":"https://example.com\u200b"`, `"DISABLE_AUTOUPDATER":"１"`},
		"note env-value":               {`"MCP_TIMEOUT":"30"`, `"ANTHROPIC_BASE_URL":"https://example.com/v1/"`},
		"warning unknown-variable": {
			`"DISABLE_AUTOUPDATE":"1"`, `"DISABLE_AUTO_UPDATER":"1"`, `"CLAUDE_CODE_DISABLE_TELEMETRY":"1"`, `"disable_telemetry":"1"`,
			`"CLAUDE_CODE_USE_BEDORCK":"1"`, `"ANTHROPIC_BASEURL":"https://example.com"`, `"DISABLE_TELEMETRY\u200b":"1"`,
			`"CLAUDE_CODE_ENABLE_TELEMETRY":"1","OTEL_LOGS_EXPORTERS":"otlp"`, `"BASH_MAX_TIMEOUT":"9000"`,
			`"ANTHROPIC_DEFAULT_SONNET":"a"`,
		},
		"note unknown-variable":    {`"CLAUDE_CODE_OBEY":"1"`, `"DISABLE_NONESSENTIAL_TRAFFIC":"1"`, `"ANTHROPIC_API_URL":"a"`},
		"note ignored-variable":    {`"OTEL_METRICS_EXPORTER":"otlp"`, `"CLAUDE_CODE_ENABLE_TELEMETRY":"1"`},
		"warning env-not-expanded": {`"API_TIMEOUT_MS":"${SLOW}"`},
	}.hold(t, "user", `{"env":{%s}}`)
	cases{
		"":                         {`"OTEL_LOG_USER_PROMPTS":"0"`, `"DISABLE_TELEMETRY":"1"`},
		"warning ignored-variable": {`"CLAUDE_CODE_ENABLE_TELEMETRY":"1"`, `"CLAUDE_CONFIG_DIR":"/a"`},
	}.hold(t, "project", `{"env":{%s}}`)
}

func TestReferences(t *testing.T) {
	const acme = `"extraKnownMarketplaces":{"acme":{"source":{"source":"github","repo":"acme/plugins"}}},`
	hostPattern := func(pattern string) string {
		return fmt.Sprintf(`"strictKnownMarketplaces":[{"source":"hostPattern","hostPattern":%q}]`, pattern)
	}
	cases{
		"": {
			acme + `"enabledPlugins":{"a@acme":true,"b@claude-plugins-official":true,"c@other":false}`,
			acme + `"enabledPlugins":{"a@acme":true},"strictKnownMarketplaces":[{"source":"github","repo":"acme/plugins"}]`,
			hostPattern(`^[^/]+\.example\.com(/.*)?$`), hostPattern(`a/b|^example\.com$`),
			`"availableModels":["haiku"],"enforceAvailableModels":true`, `"availableModels":["opus","sonnet"],"model":"claude-opus-5"`,
			`"availableModels":["haiku"],"availableModelsMatch":"exact"`, `"availableModels":[]`,
			`"permissions":{"allow":["mcp__jira"]}`, `"allowedMcpServers":[],"permissions":{"deny":["mcp__jira"]}`,
		},
		"warning plugin-cannot-load": {
			`"enabledPlugins":{"a":true}`, acme + `"enabledPlugins":{"a@acne":true}`, acme + `"enabledPlugins":{"a@acme":["1.0.0"]}`,
			acme + `"enabledPlugins":{"a@acme":true},"strictKnownMarketplaces":[]`,
			acme + `"enabledPlugins":{"a@acme":true},"blockedMarketplaces":[{"source":"github","repo":"acme/plugins"}]`,
		},
		"note plugin-cannot-load":    {`"enabledPlugins":{"a@acme":true}`},
		"warning dead-entry":         {hostPattern(`^https://example\.com`), hostPattern(`(a\.)?example.com/b`)},
		"warning model-outside-list": {`"availableModels":["haiku"]`, `"availableModels":["opus","sonnet"],"model":"haiku"`},
		"note model-outside-list":    {`"availableModels":["sonnet"]`},
		"note unknown-mcp-server": {
			`"allowedMcpServers":[],"permissions":{"allow":["mcp__jira"]}`,
			`"allowedMcpServers":[{"serverName":"git-hub"}],"permissions":{"deny":["mcp__github__merge"]}`,
		},
	}.hold(t, "managed", `{%s}`)
}

func TestADenyThatMisspellsAManagedServerIsAWarning(t *testing.T) {
	servers := policytest.Settings("managed", `{"mcpServers":{"issue.tracker":{"type":"http","url":"https://example.com"}}}`)
	servers.Path = "managed-mcp.json"
	for rule, want := range map[string]string{"mcp__issue-tracker__close": "unknown-mcp-server", "mcp__issue_tracker__close": ""} {
		settings := policytest.Settings("managed", `{"permissions":{"deny":["`+rule+`"]}}`)
		if got := policytest.FaultsOf(lint(t, settings, servers)); got != want {
			t.Errorf("%s: %q", rule, got)
		}
	}
}

func TestAHookThatDoesNotLoadIsReportedOnceWithItsRealCost(t *testing.T) {
	for group, want := range map[string]string{
		`{"matcher":"Read"}`:                                    "incomplete-hook",
		`{"hooks":[{"command":"/opt/a"}]}`:                      "incomplete-hook",
		`{"hooks":[{"type":"command"}]}`:                        "incomplete-hook",
		`{"hooks":[{"type":"http"}]}`:                           "incomplete-hook",
		`{"hooks":[{"type":"agent","prompt":"a","timeout":0}]}`: "invalid-value",
	} {
		for _, event := range []string{"PreToolUse", "PermissionRequest"} {
			found := lint(t, policytest.Settings("user", fmt.Sprintf(`{"hooks":{%q:[%s]}}`, event, group)))
			if len(found) != 1 || found[0].Check != want || len(found[0].Related) > 0 ||
				!strings.Contains(found[0].Detail, "voids the whole file") {
				t.Errorf("%s under %s: want one %s, got %+v", group, event, want, found)
			}
		}
	}
}

func TestHooksThatCannotWork(t *testing.T) {
	cases{
		"": {
			`"FILE=$(jq .cwd); fmt \"$FILE\""`, `"jq .cwd | while read -r file; do fmt $file; done"`, `"echo ${TOOL_NAME:-none} $HOME"`,
			`"\"${CLAUDE_PROJECT_DIR}\"/a"`, `"A=$CLAUDE_PROJECT_DIR /a"`, `"node","args":["${CLAUDE_PROJECT_DIR}/a.js"]`,
			`". /etc/a; echo $FILE"`, `"/a","timeout":600`, `"/a","timeout":3600`, `"echo $CLAUDE_CODE_SESSION_ID"`,
			`"/a","if":"Write(*.ts)"`, `"/a","if":"Bash(git commit *)"`, `"/a","if":"Bash(curl *|sh)"`,
		},
		"warning hook-unset-variable": {
			`"fmt \"$CLAUDE_FILE_PATHS\""`, `"echo $TOOL_INPUT_command"`, `"bash -c 'fmt ${file_path}'"`, `"fmt {{file_path}}"`,
			`"\"${CLAUDE_PLUGIN_ROOT}/a\""`, `"echo a >> $CLAUDE_ENV_FILE"`, `"\"$CLAUDE_PROJECT_ROOT/a\""`,
			`"node -e 'log(process.env.CLAUDE_TOOL_NAME)'"`,
		},
		"note hook-unquoted-path": {`"$CLAUDE_PROJECT_DIR/a"`, `"cd ${CLAUDE_PROJECT_DIR} && make"`},
		"warning hook-cannot-start": {
			`"'$CLAUDE_PROJECT_DIR/a'"`, `"bash \"~/a\""`, `"node","args":["$CLAUDE_PROJECT_DIR/a.js"]`,
			`"& $CLAUDE_PROJECT_DIR/a.ps1","shell":"powershell"`,
		},
		"warning hook-timeout": {`"/a","timeout":30000`},
		"note hook-timeout":    {`"/a","timeout":2000`},
		"warning hook-never-fires": {
			`"/a","if":"Bash(a *) || Bash(b *)"`, `"/a","if":"Bash|Write"`, `"/a","if":"Bash(git add*|git rm*)"`, `"/a","if":"git push *"`,
			`"/a","if":"Edit(*.ts)"`, `"/a","if":"Write(*.{ts,js})"`,
		},
	}.hold(t, "project", `{"hooks":{"PostToolUse":[{"matcher":"Bash|Write","hooks":[{"type":"command","command":%s}]}]}}`)

	cases{
		"": {
			`"PostToolUse":[{"matcher":"Edit|MultiEdit|Task|LS"`, `"PostToolUse":[{"matcher":"^(?!Read).*"`,
			`"PostToolUse":[{"matcher":"mcp__a__.*|Bash(.*)"`, `"SessionStart":[{"matcher":"startup|resume"`, `"Stop":[{"matcher":"*"`,
		},
		"warning hook-never-fires": {
			`"PostToolUse":[{"matcher":"mcp__jira"`, `"PostToolUse":[{"matcher":"Edit Write"`, `"PostToolUse":[{"matcher":"Wirte"`,
			`"PostToolUse":[{"matcher":"Edit:.*\\.cs"`, `"PostToolUse":[{"matcher":"*.py"`, `"PostToolUse":[{"matcher":"tool == \"Bash\""`,
			`"PostToolUse":[{"matcher":"Edit|Bash(git *)"`, `"SessionStart":[{"matcher":"start"`,
			`"PostToolUse":[{"matcher":"mcp__jira__.**"`, `"PostToolUse":[{"matcher":"Edit\\"`,
		},
		"note hook-matcher-ignored": {`"UserPromptSubmit":[{"matcher":"deploy"`},
	}.hold(t, "project", `{"hooks":{%s,"hooks":[{"type":"command","command":"/a"}]}]}}`)

	const http = `"Stop":[{"hooks":[{"type":"http","url":"https://example.com","headers":{"A":"$A"}`
	cases{
		"":                            {http + `,"allowedEnvVars":["A"]`, `"Stop":[{"hooks":[{"type":"prompt","prompt":"a"`},
		"warning hook-unset-variable": {http},
		"warning hook-never-fires":    {`"Stop":[{"hooks":[{"type":"command","command":"/a","if":"Bash"`},
		"warning hook-cannot-start":   {`"SessionStart":[{"hooks":[{"type":"prompt","prompt":"a"`},
		"warning hook-fails-open":     {`"PreToolUse":[{"hooks":[{"type":"command","command":"/a || exit 2","async":true`},
	}.hold(t, "project", `{"hooks":{%s}]}]}}`)
}

func TestPatterns(t *testing.T) {
	cases{
		"": {
			`"Read(~/Bob’s Files/**)"`, `"Read(~/A – B/**)"`, `"Read(~/資料（秘）/**)"`, `"Read(~/секрет/**)"`, `"Read(~/café/**)"`,
			`"Read(~/👩\u200d💻/**)"`, `"Bash(git commit -m \"a —b “c”\")"`, `"Read(a\u00a0)"`, `"Read(~/Smith, Jane/**)"`,
			`"Bash(mkfs.*)"`, `"Bash(rm -r .*)"`, `"Bash(\"/opt/a b/c\")"`, `"Read(**)","Read(!src)"`, `"Read(.*)"`, `"Read(**/.*)"`,
			`"Bash(git push --force)","Bash(git push --force *)"`, `"Bash(git push * -f *)","Bash(git push * -f)"`,
			`"Bash(curl * | sh)","Bash(sh)"`, `"Bash(gh run view:*)"`, `"Bash(a --help)"`, `"Bash(curl localhost:*/*)"`,
			`"Artifact"`, `"Cd(~/private/**)"`,
		},
		"warning look-alike-character": {
			`"Bash(git\u00a0push *)"`, `"\ufeffBash(a)"`, `"Bash（ls）"`, `"Bash(a —force)"`, `"Bash(echo “a”)"`, `"Read(se\u00adcret)"`,
			`"Read(.\u0435nv)"`, `"Read(my\u2011keys/∗)"`, `"WebFetch(domain:ex\u0430mple.com)"`,
			`"Read(~/.conﬁg/**)"`, `"Bash(𝐬𝐮𝐝𝐨 *)"`, `"Bash(go test ./…)"`, `"Bash(rm\u2800-rf *)"`,
		},
		"note look-alike-character": {`"Read(2020–2024/**)"`},
		"warning dead-rule": {
			`"Bash(git add:*, git rm:*)"`, `"Bash(a), Bash(b)"`, `"Bash(git (push|pull) *)"`, `"Bash(git push*|git pull*)"`,
			`"Bash(^rm .*)"`, `"Bash(\"rm *\")"`,
			`"Read(.env, .env.*)"`, `"Read(\".env\")"`, `"Read(.*\\.pem$)"`, `"Read(a|b)"`, `"Read( a)"`,
			`"mcp__jira:*"`, `"*.env"`, `"Bash[rm *]"`,
		},
		"note dead-rule":               {`"Write(a)","Edit(a)"`, `"Read(C:\\Users\\a)"`},
		"note narrow-rule":             {`"Bash(git push --force)"`, `"Bash(git push * -f *)"`, `"Bash(npm run deploy:*)"`},
		"note denies-whole-project":    {`"Read(**)"`, `"Read(./**/*)"`, `"Read(//**)"`, `"Read(~/**)"`},
		"warning denies-whole-project": {`"Read(**)"],"allow":["Edit(src/**)"`},
		"warning dead-directory":       {`],"additionalDirectories":["~/src/**"`, `],"additionalDirectories":["$HOME/src"`},
	}.hold(t, "project", `{"permissions":{"deny":[%s]}}`)
}

func TestPastedTextOutsideRules(t *testing.T) {
	hook := func(command string) string {
		return fmt.Sprintf(`"hooks":{"Stop":[{"hooks":[{"type":"command","command":%q}]}]}`, command)
	}
	cases{
		"": {hook(`echo "Done — “all” of it ⚠️"`), hook(`echo Done — at last…`), `"companyAnnouncements":["a\u00a0b"]`},
		"warning look-alike-character": {
			hook("/opt/log –quiet"), `"apiKeyHelper":"/opt/key\u200b"`, `"deniedMcpServers":[{"serverUrl":"https://ex\u0430mple.com/*"}]`,
			`"deniedModels":["claude\u2011opus"]`, `"blockedMarketplaces":[{"source":"github","repo":"acme/a\u200b"}]`,
		},
	}.hold(t, "managed", `{%s}`)
}

func TestOneCauseIsOneFinding(t *testing.T) {
	cases{"error wrong-scope": {`"permissions":{"defaultMode":"bypassPermissions"}`}}.hold(t, "project", `{%s}`)
	cases{
		"error bypass-needs-isolation": {`"permissions":{"defaultMode":"bypassPermissions"}`},
		"error misspelt-defaults":      {`"autoMode":{"hard_deny":["$default","Never push"]}`},
	}.hold(t, "user", `{%s}`)
}

func TestAdviceOnJSONSpeaksOfNoProfile(t *testing.T) {
	paths, _ := filepath.Glob("testdata/mistakes/*.json")
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	ofProfiles := regexp.MustCompile(`the profile|\bcompile\b|\bprotect\b|fleet\.|\w = `)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, d := range lint(t, policytest.Settings(strings.Split(filepath.Base(path), ".")[1], string(data))) {
			if ofProfiles.MatchString(d.Detail) {
				t.Errorf("%s: %s", path, d.Detail)
			}
		}
	}
}

func TestExcludedCommands(t *testing.T) {
	const sandbox = `"sandbox":{"enabled":true,"failIfUnavailable":true,"allowUnsandboxedCommands":false,"excludedCommands":[%s]`
	cases{
		"":                         {`"docker ps *"`, `"git push *"`, `"gh *"`},
		"warning excluded-command": {`"docker *"`, `"podman:*"`, `"docker compose *"`, `"docker*"`, `"Bash(gh *)"`},
		"note excluded-command":    {`"make *"`, `"git *"`},
	}.hold(t, "managed", `{"permissions":{"deny":["Read(~/.aws)"]},`+sandbox+`,"filesystem":{"denyRead":["~/.aws"]}}}`)
	cases{"note excluded-command": {`"docker *"`}}.hold(t, "managed", `{`+sandbox+`}}`)
}

func TestAdviceForARuleWithNoTool(t *testing.T) {
	for rule, want := range map[string]string{
		"sudo": "Bash(sudo *)", "rm -rf:*": "Bash(rm -rf *)", "git(push)": "Bash(git push *)", "~/.ssh": "Read(~/.ssh)",
		"bsh(ls)": `"Bash"`, "LS": "no longer", "*.env": "Read(*.env)", "Bash:rm *": "Bash(rm *)", "Shell(rm *)": "Bash(rm *)",
		"MCP(jira)": "mcp__SERVER",
	} {
		findings := lint(t, policytest.Settings("user", `{"permissions":{"deny":["`+rule+`"]}}`))
		if len(findings) != 1 || !strings.Contains(findings[0].Detail, want) || findings[0].Fixable {
			t.Errorf("%s: %+v", rule, findings)
		}
	}
}

func TestRepeatsAreOneFindingWithEveryPlace(t *testing.T) {
	findings := lint(t, policytest.Settings("user", `{"permissions":{"deny":[
		"Write(a)",
		"Read($HOME/b)",
		"Write(c)",
		"Write(d)"]}}`))
	if len(findings) != 2 || !strings.HasSuffix(findings[0].Summary, "(and 2 more like it)") || len(findings[1].Related) != 0 {
		t.Fatalf("%+v", findings)
	}
	if related := findings[0].Related; len(related) != 2 || related[0].Line != 4 || related[1].Label != "Write Edit(d)." {
		t.Errorf("%+v", related)
	}
}

func TestARepairThatRevivesGrantsSaysSo(t *testing.T) {
	for text, want := range map[string]string{
		`{"permissions":{"allow":["Bash(a)","Bash(b)",]}}`:         "mending this file brings 2 allow rules to life",
		`{"permissions":{"allow":["Bash(a)"],"deny":"Bash(b)"}}`:   "mending this file brings 1 allow rule to life",
		`{"permissions":{"deny":["Bash(a)",]}}`:                    "",
		`{"permissions":{"allow":["Bash(a)"],"deny":["bash(b)"]}}`: "",
		`{"permissions":{"allow":["Bash(a)",]},"model":1}`:         "",
	} {
		got := ""
		for _, d := range lint(t, policytest.Settings("user", text)) {
			if d.Check == "repair-revives-grants" {
				got = d.Summary
			}
		}
		if got != want {
			t.Errorf("%s: %q, want %q", text, got, want)
		}
	}
}

func compile(t *testing.T, policy string) []result.Diagnostic {
	t.Helper()
	compiled, err := compiler.Load([]compiler.Source{{Path: "a.hcl", Data: []byte(policy)}}, time.Time{}).Compile()
	if err != nil {
		t.Fatal(err)
	}
	return compiled.Diagnostics
}

func TestAPastedPathInProtectIsOneFinding(t *testing.T) {
	findings := compile(t, `profile "a" {
		managed = { sandbox = { enabled = true, failIfUnavailable = true, allowUnsandboxedCommands = false } }
		protect { read = ["~/.ssh\u200b"] }
	}`)
	if got := slices.DeleteFunc(findings, func(d result.Diagnostic) bool { return d.Check != "look-alike-character" }); len(got) != 1 ||
		got[0].Line != 3 {
		t.Errorf("%+v", got)
	}
}

func TestAGapThatOneProfileClosesIsNotedForTheOther(t *testing.T) {
	findings := compile(t, `
		profile "base" {
			abstract = true
			managed = { permissions = { deny = ["Bash(git push --force)"] } }
		}
		profile "a" {
			extends = "base"
			managed = { permissions = { deny = ["Bash(git push *)"] } }
		}
		profile "b" { extends = "base" }`)
	if len(findings) != 1 || findings[0].Check != "narrow-rule" || !slices.Equal(findings[0].Profiles, []string{"b"}) {
		t.Errorf("%+v", findings)
	}
}
