package check_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

func TestFaultsThatOnlyARunShows(t *testing.T) {
	for name, want := range map[string]string{
		"hook-bash-syntax.managed":             "warning hook-needs-bash .*/bin/sh",
		"hook-decision-at-top-level.managed":   "warning hook-output-ignored .*hookSpecificOutput",
		"managed-hook-in-home.managed":         "warning hook-replaceable",
		"login-method-with-key-helper.managed": "error client-cannot-start .*apiKeyHelper",
		"otel-helper-with-grpc.managed":        "warning contradictory-settings .*grpc",
		"mcp-lock-without-list.managed":        "warning contradictory-settings .*allowedMcpServers",
		"empty-marketplace-list.managed":       "warning plugin-cannot-load",
		"sandbox-allows-localhost.user":        "note sandbox-loopback",
		"credential-file-without-rule.managed": "warning sandbox-deny-without-rule",
		"denyread-root.user":                   "warning sandbox-path .*No shell command can start",
		"webfetch-apex-only.managed":           "note narrow-rule",
		"rule-flag-order.managed":              "note narrow-rule .*ccfleet-guard",
		"path-prefix-under-write.project":      `warning dead-rule .*Write Edit\(keep/\*\*\)`,
	} {
		var got string
		for _, d := range lint(t, sample(t, "testdata/faults/"+name+".json")) {
			got += fmt.Sprintln(d.Severity, d.Check, d.Summary, d.Detail)
		}
		if !regexp.MustCompile(want).MatchString(got) || strings.Contains(got, "Read(//**)") {
			t.Errorf("%s: want %q, got:\n%s", name, want, got)
		}
	}
}

func TestConflicts(t *testing.T) {
	const grpc = `"otelHeadersHelper":"/a","env":{"OTEL_EXPORTER_OTLP_PROTOCOL":"grpc"`
	cases{
		"": {
			`"forceLoginMethod":"console","apiKeyHelper":"","env":{"ANTHROPIC_API_KEY":""}`, `"apiKeyHelper":"/a"`,
			grpc + `,"OTEL_EXPORTER_OTLP_LOGS_PROTOCOL":"http/json"}`, `"allowManagedMcpServersOnly":true,"allowedMcpServers":[]`,
			`"allowManagedMcpServersOnly":false`, `"strictKnownMarketplaces":[],"enabledPlugins":{"a@builtin":true,"b@c":false}`,
			`"allowManagedHooksOnly":true,"statusLine":{"type":"command","command":"/a"}`, `"model":"a","env":{"ANTHROPIC_MODEL":"a"}`,
			`"env":{"CLAUDE_CODE_USE_BEDROCK":"0","CLAUDE_CODE_USE_VERTEX":"1"}`,
			`"allowedProviders":["customEndpoint"],"env":{"ANTHROPIC_BASE_URL":"https://llm.example.com"}`,
			`"strictKnownMarketplaces":[{"source":"github","repo":"anthropics/*"}],"enabledPlugins":{"a@claude-plugins-official":true}`,
		},
		"error client-cannot-start": {`"forceLoginOrgUUID":["a"],"env":{"ANTHROPIC_AUTH_TOKEN":"a"}`},
		"warning contradictory-settings": {
			grpc + `}`, `"allowedProviders":[]`, `"enforceAvailableModels":true`,
			`"allowedMcpServers":[{"serverName":"a"},{"serverName":"b"},{"serverUrl":"https://a.example.com/*"}]`,
			`"disableAllHooks":true,"statusLine":{"type":"command","command":"/a"}`,
		},
		"warning plugin-cannot-load": {
			`"allowedMarketplaces":[],"enabledPlugins":{"a@claude-community":true}`,
			`"strictKnownMarketplaces":[{"source":"github","repo":"acme/a"}],"enabledPlugins":{"a@claude-plugins-official":true}`,
		},
	}.hold(t, "managed", `{%s}`)
	cases{"": {`"forceLoginMethod":"console","apiKeyHelper":"/a"`}}.hold(t, "user", `{%s}`)
}

// A slip in the table would leave a line that never holds.
func TestConflictsNameKnownKeysAndChecks(t *testing.T) {
	for _, c := range catalog.Conflicts() {
		if diag.Lookup(c.Check) == nil || !slices.Contains([]string{"note", string(diag.Lookup(c.Check).Severity)}, c.Severity) {
			t.Errorf("%s: %s %s", c.Summary, c.Severity, c.Check)
		}
		for _, term := range slices.Concat(append(slices.Clone(c.Beside), c.Settings)...) {
			variable, isVariable := strings.CutPrefix(term.Key, "env.")
			isKnown := !isVariable && catalog.Lookup(term.Key) != nil || catalog.LookupVariable(variable) != nil
			if !isKnown && !strings.Contains(term.Key, "*") && term.Where != "servers" ||
				!slices.Contains([]string{"", "managed", "user", "own", "repo", "servers"}, term.Where) {
				t.Errorf("%s: %+v", c.Summary, term)
			}
		}
	}
}

func TestConflictsAcrossScopes(t *testing.T) {
	const statusLine, exclusion = `{"statusLine":{"type":"command","command":"a"}}`, `{"sandbox":{"excludedCommands":["a *"]}}`
	const closed = `{"sandbox":{"enabled":true,"failIfUnavailable":true,"allowUnsandboxedCommands":false`
	for _, c := range []struct{ managed, scope, own, want string }{
		{`{"allowManagedHooksOnly":true}`, "user", statusLine, "contradictory-settings"},
		{`{"allowManagedHooksOnly":false}`, "user", statusLine, ""},
		{`{"forceLoginMethod":"claudeai"}`, "local", `{"apiKeyHelper":"a"}`, "client-cannot-start"},
		{closed + `}}`, "project", exclusion, "contradictory-settings"},
		{closed + `}}`, "user", exclusion, ""},
		{closed + `,"allowManagedExcludedCommandsOnly":true}}`, "project", exclusion, "discarded-by-lock"},
	} {
		findings := lint(t, policytest.Settings("managed", c.managed), policytest.Settings(c.scope, c.own))
		if got := policytest.FaultsOf(findings); got != c.want {
			t.Errorf("%+v: %q", c, got)
		}
	}
}

func TestSandboxEntries(t *testing.T) {
	cases{
		"": {
			`"filesystem":{"allowWrite":["~/.claude/plans",".git",".github","~/project/.claude/skills"]}`,
			`"network":{"allowedDomains":["localhost:3000"],"deniedDomains":["a.com","*.a.com","api.b.com","192.0.2.1","*"]}`,
		},
		"warning sandbox-path": {
			`"filesystem":{"allowWrite":["./.claude/skills/a"]}`, `"filesystem":{"allow":[{"path":["~/.claude/hooks/**"]}]}`,
			`"filesystem":{"denyRead":["/**"]}`, `"filesystem":{"denyRead":["/usr"]}`, `"filesystem":{"denyWrite":["~/"]}`,
			`"credentials":{"files":[{"path":"$HOME/a","mode":"deny"}]}`,
		},
		"warning sandbox-deny-without-rule": {
			`"filesystem":{"denyRead":["/"],"allowRead":["/usr","/bin","/lib"]}`, `"filesystem":{"deny":[{"path":"~/a","access":"write"}]}`,
		},
		"note sandbox-loopback": {`"network":{"allowedDomains":["127.0.0.1","[::1]"]}`},
		"note narrow-rule":      {`"network":{"deniedDomains":["a.co.uk"]}`, `"network":{"deniedDomains":["*.a.com"]}`},
	}.hold(t, "managed", `{"sandbox":{"enabled":true,"failIfUnavailable":true,"allowUnsandboxedCommands":false,%s}}`)
}

func TestNarrowRules(t *testing.T) {
	cases{
		"": {
			`"Bash(rm -rf *)","Bash(rm -fr *)"`, `"Bash(rm *)","Bash(rm -rf *)"`, `"Bash(find -exec *)"`, `"Bash(java -jar *)"`,
			`"Bash(rake db:drop *)"`, `"Bash(npm run db:reset)"`, `"Bash(git show HEAD:.env)"`, `"Bash(file:*)"`, `"Bash(scp * host:/a)"`,
			`"Read(a:b)"`, `"WebFetch(domain:a.com)","WebFetch(domain:*.a.com)"`, `"WebFetch(domain:api.a.com)"`,
		},
		"note narrow-rule": {`"Bash(git clean -fdx *)"`, `"Bash(sudo rm -rf:*)"`, `"WebFetch(domain:*.a.com)"`},
		"warning dead-rule": {
			`"Read(path:.env)"`, `"Edit(file: a/**)"`, `"Bash(prefix:git push)"`, `"Bash(regex:rm.*)"`, `"Bash(git:push)"`,
			`"Bash(npm:publish:*)"`, `"Bash(git push:--force*)"`,
		},
	}.hold(t, "project", `{"permissions":{"deny":[%s]}}`)
	cases{"": {`"WebFetch(domain:a.com)"`, `"Bash(rm -rf build)"`}}.hold(t, "project", `{"permissions":{"allow":[%s]}}`)
}

func TestInlineHooks(t *testing.T) {
	const answer = `"echo '{\"hookSpecificOutput\":{\"hookEventName\":\"PostToolUse\",`
	cases{
		"": {
			`"/opt/check >> ~/log"`, `"python3 /opt/check.py ~/a"`, `"bash -c '[[ -e a ]]'"`, `"echo '[[ a ]]' '<<<'"`,
			`"bash","args":["-c","a <<< b"]`, `"jq .a /etc/b.json"`, `"curl -s localhost | jq .a"`, `"jq -r '.tool_input | .a'"`,
			`"jq -r '.tool_input.file_path // .tool_input.path'"`, `"jq -r '.cwd + \" .a\"'"`, `"jq --arg a b .c < d"`,
			`"echo '{\"decision\":\"yes\"}' >> /var/log/a"`, `"echo '{\"decision\":\"yes\"}' | logger"`,
			answer + `\"additionalContext\":\"a\"}}'"`,
		},
		"warning hook-replaceable": {
			`"python3 -u $HOME/a.py"`, `"true && \"$CLAUDE_PROJECT_DIR\"/a"`, `"/usr/bin/env bash /tmp/a"`, `"/Users/a/b","args":[]`,
			`"bash -c '. ~/a'"`, `"node","args":["${CLAUDE_PROJECT_DIR}/a.js"]`,
		},
		"warning hook-needs-bash": {`"a &>/dev/null"`, `"/bin/sh","args":["-c","source /a"]`, `"[[ a ]]","shell":"bash"`},
		"warning hook-unknown-field": {
			`"jq -r .tool_input.path"`, `"a=$(jq -r '.tool_output // empty')"`, `"cat | jq -r '\"\\(.file_path)\"'"`,
			`"python3 -c 'import json,sys; print(json.load(sys.stdin)[\"path\"])'"`,
		},
		"warning hook-output-ignored": {`"echo '{\"additionalContext\":\"a\"}'"`, answer + `\"permissionDecision\":\"deny\"}}'"`},
	}.hold(t, "managed", `{"hooks":{"PostToolUse":[{"matcher":"Edit|Write","hooks":[{"type":"command","command":%s}]}]}}`)
}

func TestOlderClients(t *testing.T) {
	cases{
		"": {`"permissions":{"defaultMode":"default"}`, `"allowManagedHooksOnly":true`},
		"warning key-newer-than-minimum": {
			`"permissions":{"defaultMode":"manual"}`, `"deniedModels":["haiku"]`, `"hooks":{"PreModelSwitch":[]}`,
			`"permissions":{"blockWritesOutsideWorkingDirectories":true}`,
		},
		"note key-newer-than-minimum": {`"permissions":{"webFetchAllowRulesSkipAsk":true}`, `"keybindingFlavor":"classic"`},
	}.hold(t, "managed", `{"requiredMinimumVersion":"2.1.197",%s}`)
}

func TestNoise(t *testing.T) {
	findings := lint(t, policytest.Settings("managed", `{"deniedModels":["haiku"],"zebra":1,"giraffe":2}`))
	if len(findings) != 2 || findings[0].Check != "left-open" || strings.Count(findings[0].Detail, "\n") != 2 ||
		!strings.Contains(findings[0].Detail, "loses deniedModels") || !strings.Contains(fmt.Sprint(findings[1].Related), "giraffe") {
		t.Errorf("%+v", findings)
	}
}

func TestDesktopFiles(t *testing.T) {
	const profile = `<plist><dict><key>PayloadContent</key><array>` +
		`<dict><key>PayloadType</key><string>%s</string></dict></array></dict></plist>`
	for _, c := range []struct{ name, text, want string }{
		{"claude_desktop_config.json", `{"mcpServers":{},}`, "desktop-file"},
		{"a.json", `{"inferenceProvider":"bedrock","managedMcpServers":"[]"}`, "desktop-file"},
		{"a.mobileconfig", fmt.Sprintf(profile, "com.anthropic.claudefordesktop"), "desktop-file"},
		{"a.reg", "[HKEY_LOCAL_MACHINE\\SOFTWARE\\Policies\\Claude]\n\"disableAutoUpdates\"=dword:1\n", "desktop-file"},
		{"a.mobileconfig", fmt.Sprintf(profile, "com.example"), "invalid-mdm-file"},
		{"a.json", `{"disableAutoUpdates":true,"model":"opus"}`, "unknown-key"},
		{"a.json", `{"forceLoginOrgUUID":"a"}`, ""},
	} {
		file := policytest.Settings("managed", c.text)
		file.Path = c.name
		if got := policytest.FaultsOf(lint(t, file)); got != c.want || string(compiler.Fix(file, compiler.LintOptions{})) != c.text {
			t.Errorf("%+v: %q, or --fix changed it", c, got)
		}
	}
}
