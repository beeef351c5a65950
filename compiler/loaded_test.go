package compiler_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

func TestExplainLeavesOutWhatTheClientDiscardsAndSaysSo(t *testing.T) {
	const deny, allow = `"permissions":{"deny":["Bash(make *)"]}`, `"allow":["Bash(make *)"]`
	for _, c := range []struct{ scope, members, verdict, says string }{
		{"project", `"statusLine":{"type":"command","command":"date"},` + deny, "deny", ""},
		{"project", `"statusLine":{"command":"date"},` + deny, "ask", "voids the whole file"},
		{"managed", `"statusLine":{"command":"date"},` + deny, "deny", "drops statusLine"},
		{"managed", `"permissions":{` + allow + `,"deny":["Edit"]}`, "allow", ""},
		{"managed", `"permissions":{` + allow + `,"deny":"Edit"}`, "ask", "withholds permissions.allow"},
		{"user", `"permissions":{` + allow + `,"deny":[7]}`, "allow", "drops this entry of permissions.deny"},
	} {
		files := []compiler.SettingsFile{policytest.Settings(c.scope, "{"+c.members+"}")}
		answer, err := compiler.ExplainSettings(files, compiler.Question{Call: "Bash(make all)", Mode: "default"})
		said := fmt.Sprint(answer.Diagnostics)
		if err != nil || answer.Verdict != c.verdict || (len(answer.Diagnostics) == 0) != (c.says == "") ||
			!strings.Contains(said, c.says) {
			t.Errorf("%s %s: %s, %s, %v; want %s and %q", c.scope, c.members, answer.Verdict, said, err, c.verdict, c.says)
		}
	}
}

func TestExplainListsNoEntryThatTheClientDrops(t *testing.T) {
	file := policytest.Settings("managed", `{"deniedMcpServers":[{"serverName":"kept"},{"name":"lost"}]}`)
	answer, err := compiler.ExplainSettings([]compiler.SettingsFile{file}, compiler.Question{Key: "deniedMcpServers"})
	if said := fmt.Sprint(answer.Reasons); err != nil || !strings.Contains(said, "kept") || strings.Contains(said, "lost") ||
		len(answer.Diagnostics) == 0 {
		t.Errorf("%+v, %v", answer, err)
	}
}

func TestExplainLeavesOutAProfilesVoidSnippet(t *testing.T) {
	for fields, want := range map[string]string{`type = "command", command = "date"`: "deny", `command = "date"`: "ask"} {
		text := `profile "t" { project = { statusLine = { ` + fields + ` }, permissions = { deny = ["Bash(make *)"] } } }`
		question := compiler.Question{Call: "Bash(make all)", Mode: "default", With: []string{"project"}}
		answer, err := policytest.Load(text).Explain("t", question)
		if err != nil || answer.Verdict != want || (len(answer.Diagnostics) == 0) != (want == "deny") {
			t.Errorf("%s: %+v, %v", fields, answer, err)
		}
	}
}

func TestAVoidFileCausesNoFindingInAnother(t *testing.T) {
	user := policytest.Settings("user", `{"permissions":{"allow":["Bash(make all)"]}}`)
	for fault, isVoid := range map[string]bool{``: false, `,"statusLine":{"command":"date"}`: true, `,`: true} {
		project := policytest.Settings("project", `{"permissions":{"deny":["Bash(make *)","bash(ls)"]}`+fault+`}`)
		findings, err := compiler.Lint([]compiler.SettingsFile{user, project}, compiler.LintOptions{})
		said := fmt.Sprint(findings)
		if err != nil || strings.Contains(said, "shadowed-rule") == isVoid || !strings.Contains(said, "bash(ls)") {
			t.Errorf("%q: %s, %v", fault, said, err)
		}
	}
}

func TestLintReadsALockAsTheClientDoes(t *testing.T) {
	user := policytest.Settings("user", `{"permissions":{"deny":["Bash(make *)"]}}`)
	for value, locks := range map[string]bool{`"yes"`: true, `"true"`: true, `"false"`: false} {
		managed := policytest.Settings("managed", `{"allowManagedPermissionRulesOnly":`+value+`}`)
		findings, err := compiler.Lint([]compiler.SettingsFile{user, managed}, compiler.LintOptions{})
		if err != nil || strings.Contains(policytest.FaultsOf(findings), "discarded-by-lock") != locks {
			t.Errorf("%s: %+v, %v", value, findings, err)
		}
	}
}

func TestAProfileSpellsAControlAsPublished(t *testing.T) {
	for managed, refused := range map[string]bool{
		`permissions = { disableBypassPermissionsMode = false }`: true,
		`sandbox = { allowUnsandboxedCommands = "true" }`:        true,
		`env = { MCP_TIMEOUT = 30000 }`:                          false,
	} {
		result := policytest.Compile(t, `profile "t" { managed = { `+managed+` } }`)
		if errors := policytest.ChecksOf(result.Diagnostics, "error"); (len(errors) > 0) != refused {
			t.Errorf("%s: %q", managed, errors)
		}
	}
}
