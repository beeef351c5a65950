package check_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/policy/adopt"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
)

// sample reads a file whose name ends in its scope.
func sample(t testing.TB, path string) compiler.SettingsFile {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return policytest.Settings(filepath.Ext(strings.TrimSuffix(path, ".json"))[1:], string(data))
}

func lint(t testing.TB, files ...compiler.SettingsFile) []result.Diagnostic {
	t.Helper()
	findings, err := compiler.Lint(files, compiler.LintOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return findings
}

func TestEveryMistakeIsNamed(t *testing.T) {
	index, err := os.ReadFile("testdata/mistakes/index.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range strings.Split(strings.TrimSpace(string(index)), "\n")[1:] {
		fields := strings.Split(row, "\t")
		findings := lint(t, sample(t, "testdata/mistakes/"+fields[0]))
		if !slices.ContainsFunc(findings, func(d result.Diagnostic) bool {
			return d.Check == fields[1] && d.Line > 0 && d.Detail != ""
		}) {
			t.Errorf("%s: no %s in %+v", fields[0], fields[1], findings)
		}
	}
}

func TestCleanFilesHaveNoFaultHoweverSaved(t *testing.T) {
	paths, _ := filepath.Glob("testdata/clean/*.json")
	if len(paths) == 0 {
		t.Fatal("no clean files")
	}
	for _, path := range paths {
		file := sample(t, path)
		text := strings.TrimPrefix(string(file.Data), "\ufeff")
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		annotated := strings.Replace(text, "{", `{"$schema": "https://example.com/s.json", "//": "a", "//": "b", "_comment": ["c"],`, 1)
		for _, saved := range []string{text, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), wide, annotated} {
			file.Data = []byte(saved)
			if faults := policytest.FaultsOf(lint(t, file)); faults != "" || string(compiler.Fix(file, compiler.LintOptions{})) != saved {
				t.Errorf("%s as %.30q: %s, or --fix changed it", path, saved, faults)
			}
		}
	}
}

func TestRuleFaults(t *testing.T) {
	for want, rules := range map[string][]string{
		"": {
			`"deny":["Read(.env*)","Read(!.env.example)"],"allow":["Read(.env.example)"]`,
			`"deny":["Bash(git push *)"],"allow":["Bash(git *)"]`,
			`"deny":["Edit(/config/**)","Edit(/var/cache/**)","Bash(grep \"a|b\" *)","Bash(* | sh)"]`, `"deny":["Edit","Write"]`,
			`"allow":["Bash(make a && make b)","Bash(npm run build)","Bash(python3 tool.py *)","mcp__tracker__get_*"]`,
			`"deny":["Bash(ls)"],"allow":["Bash(ls *)"]`, `"deny":["Bash(git *)"],"allow":["Bash(gitleaks *)"]`,
		},
		"invalid-rule": {
			`"deny":["Bash()"]`, `"allow":["mcp__*"]`, `"allow":["*"]`,
			`"deny":["Read(.env:*)"]`, `"ask":["WebFetch(example.com)"]`, `"deny":[""]`,
		},
		"dead-rule": {
			`"deny":["Bash (pwd)"]`, `"deny":["Read ~/.ssh"]`, `"deny":["Bash(git * push:*)"]`,
			`"deny":["Bash(echo * > *)"]`, `"allow":["Bash(cd src && make *)"]`,
			`"deny":["Read($HOME/.aws)"]`, `"deny":["Read(../x)"]`, `"deny":["Read(*.{key,pem})"]`,
			`"deny":["Grep(secrets/**)"]`, `"deny":["mcp__db.prod"]`,
			`"deny":["WebFetch(domain:example.com/a)"]`, `"ask":["Agent(Explore)"]`,
			`"deny":["Skill(deploy*)"]`, `"deny":["Bash(command:rm *)"]`,
			`"deny":["Read(!a)","Read(*.x)"]`, `"deny":["Read(secrets/**)","Read(!secrets/public.txt)"]`, `"deny":["MultiEdit"]`,
		},
		"narrow-rule":       {`"deny":["Bash(curl * | sh)"]`, `"deny":["Edit"]`},
		"single-slash-path": {`"deny":["Read(/etc/shadow)"]`, `"allow":["Edit(/Users/me/notes/**)"]`},
		"broad-allow":       {`"allow":["Bash(node:*)"]`, `"allow":["Bash(* --version)"]`, `"allow":["Bash(python3 -c *)"]`},
		"ask-softens-deny":  {`"deny":["Bash(git:*)"],"ask":["Bash(git push)"]`, `"deny":["Bash(git *)"],"ask":["Bash(git push:*)"]`},
		"shadowed-rule": {
			`"deny":["Bash(git push:*)"],"ask":["Bash(git push)"]`,
			`"deny":["Bash(git:*)"],"ask":["Bash(git push *)"]`, `"deny":["Bash(terra*)"],"allow":["Bash(terraform plan *)"]`,
			`"deny":["WebFetch"],"allow":["WebFetch(domain:a.example.com)"]`,
			`"ask":["Edit(src/**)"],"allow":["Edit(src/gen/*.go)"]`,
			`"deny":["mcp__tracker"],"allow":["mcp__tracker__get_issue"]`, `"deny":["Bash(make)"],"allow":["Bash(make)"]`,
		},
	} {
		for _, lists := range rules {
			if got := policytest.FaultsOf(lint(t, policytest.Settings("project", `{"permissions":{`+lists+`}}`))); got != want {
				t.Errorf("%s: %q, want %q", lists, got, want)
			}
		}
	}
}

func TestHookCommands(t *testing.T) {
	for command, starts := range map[string]bool{
		`"/opt/hooks/check"`: true, `"\"$CLAUDE_PROJECT_DIR\"/.claude/check.sh"`: true,
		`"python3 ~/check.py"`: true, `"jq -r .cwd >> log/a.txt"`: true,
		`"\"C:\\Tools\\check.exe\""`: true, `"C:\\Tools\\check.exe","args":[]`: true,
		`"npx prettier --check src/a.ts"`: true, `"bash -c 'a/b'"`: true,
		`"./check.sh"`: false, `"python3 .claude/hooks/check.py"`: false,
		`"node check.js"`: false, `"node","args":["hooks/check.js"]`: false,
		`"node C:\\Tools\\check.js"`: false, `"~/check","args":[]`: false, `"/opt/check --strict","args":[]`: false,
	} {
		file := policytest.Settings("project", `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":`+command+`}]}]}}`)
		if got := policytest.FaultsOf(lint(t, file)); (got == "") != starts {
			t.Errorf("%s: %q", command, got)
		}
	}
}

func TestFix(t *testing.T) {
	for _, c := range []struct{ before, after string }{
		{
			`{"permissions": {"deny": ["bash(a *)",  "Write(b)", "Bash(c *",]}}`,
			`{"permissions": {"deny": ["Bash(a *)",  "Edit(b)", "Bash(c *)"]}}`,
		},
		{"{\r\n\t\"disableAutoMode\": true // off\r\n}\r\n", "{\r\n\t\"disableAutoMode\": \"disable\"\r\n}\r\n"},
		{`{"autoMode": {"hardDeny": ["a", "b"]}}`, `{"autoMode": {"hard_deny": ["$defaults", "a", "b"]}}`},
		{`{"permissions": {}, "disableBypassPermissionsMode": true}`, `{"permissions": {"disableBypassPermissionsMode": "disable"}}`},
		{`{"permissions": {"deny": ["Bash(a)"], "deny": ["Bash(b)"]}}`, `{"permissions": {"deny": ["Bash(a)", "Bash(b)"]}}`},
		{`{"permissions": {"deny": ["Read(/etc/a)"]}}`, `{"permissions": {"deny": ["Read(/etc/a)", "Read(//etc/a)"]}}`},
		{`{"permissions": {"deny": ["Bash(git * push:*)"]}}`, `{"permissions": {"deny": ["Bash(git * push)", "Bash(git * push *)"]}}`},
		{`{"permissions": {"deny": ["WebFetch(https://example.com/*)"]}}`, `{"permissions": {"deny": ["WebFetch(domain:example.com)"]}}`},
		{
			`{"permissions": {"deny": ["Bash(git\u00a0push *)", "Read(~/.aws\u200b/**)", "Bash(rm –f *)", "Bash(a –force)"]}}`,
			`{"permissions": {"deny": ["Bash(git push *)", "Read(~/.aws/**)", "Bash(rm -f *)", "Bash(a -force)", "Bash(a --force)"]}}`,
		},
		{`{"sandbox": {"filesystem": {"denyRead": ["～/.ssh"]}}}`, `{"sandbox": {"filesystem": {"denyRead": ["~/.ssh"]}}}`},
		{`{"permissions": {"allow": ["Bash(git\u00a0push *)"], "deny": ["Read(a–b)"]}}`, ""},
		{`{"permissions": {"deny": ["“Bash(sudo *)”"]}}`, `{"permissions": {"deny": ["Bash(sudo *)"]}}`},
		{`{"deniedMcpServers": [{"serverName": "a\u200b"}]}`, `{"deniedMcpServers": [{"serverName": "a"}]}`},
		{`{"sandbox": {"credentials": {"envVars": [{"name": "A", "mode": "mask", "injectHosts": ["example.com\u200b"]}]}}}`, ""},
		{`{"requiredMinimumVersion": ">=2.1.300"}`, `{"requiredMinimumVersion": "2.1.300"}`},
		// Mending any of these would loosen the policy.
		{
			`{"permissions": {"allow": ["bash(a *)", "Write(b)", "Edit(/etc/a)"], ` +
				`"alow": ["Bash(c)"], "deny": ["Read(*.a)", "read(!b.a)"]}}`, "",
		},
		{
			`{"allowManagedPermissionRuleOnly": true, "sandbox": {"enabled": ` +
				`"false"}, "autoMode": {"allow": ["$default"], "environment": ["a"]}}`, "",
		},
		{
			`{"permissions": {"allow": ["Bash(a)"], "allow": ["Bash(b)"]}, ` +
				`"sandbox": {"network": {"allowedDomains": ["https://example.com"]}}}`, "",
		},
		{"{\"model\": \"\xe9\",}", ""},
		// Mending any of these would be a guess, or would stop more than was written.
		{`{"permissions": {"deny": ["Bash(git push * :*)", "Bash(git push :*)", "Bash(scp *:*)", "Bash(git push origin :* -f)"]}}`, ""},
		{`{"permissions": {"deny": ["WebFetch(https://example.com/a)", "WebFetch(domain:example.com:8080)", "WebFetch(url:a)"]}}`, ""},
		{`{"permissions": {"deny": ["Glob(**)", "NotebookEdit(src/**)", "Edit", "sudo", ".env"]}}`, ""},
		{`{"permissions": {"deny": ["Write(src/**)"], "allow": ["Edit(src/**)"]}}`, ""},
		{`{"permissions": {"deny": ["Write(a)", "Edit(a)"]}}`, ""},
		{`{"disableAllTools": true, "sandbox": {"network": {"deniedDomains": ["https://example.com/a", "a.test, b.test"]}}}`, ""},
	} {
		if c.after == "" {
			c.after = c.before
		}
		got := compiler.Fix(policytest.Settings("managed", c.before), compiler.LintOptions{})
		if again := compiler.Fix(policytest.Settings("managed", string(got)), compiler.LintOptions{}); string(got) != c.after ||
			string(again) != c.after {
			t.Errorf("%q became %q and then %q, want %q", c.before, got, again, c.after)
		}
	}
}

func TestFixMendsWhatItPromises(t *testing.T) {
	paths, _ := filepath.Glob("testdata/mistakes/*.json")
	promised := 0
	for _, path := range paths {
		file := sample(t, path)
		isFixable := func(d result.Diagnostic) bool { return d.Fixable }
		if slices.ContainsFunc(lint(t, file), isFixable) {
			promised++
		}
		if file.Data = compiler.Fix(file, compiler.LintOptions{}); !json.Valid(file.Data) || slices.ContainsFunc(lint(t, file), isFixable) {
			t.Errorf("%s became %s", path, file.Data)
		}
	}
	if promised < 10 {
		t.Errorf("only %d mistakes can be mended", promised)
	}
}

func TestSecretsAreNeverPrintedInFull(t *testing.T) {
	const token = "ghp_0123456789abcdefghijABCDEFGHIJ012345"
	for _, text := range []string{
		`{"env":{"A":%q}}`, `{"permissions":{"allow":["bash(curl -H 'Authorization: Bearer %s' *)"]}}`,
		`{"statusLine":{"type":"command","command":"x --token %s"}}`,
	} {
		findings := lint(t, policytest.Settings("user", fmt.Sprintf(text, token)))
		if !strings.Contains(policytest.FaultsOf(findings), "literal-secret") || strings.Contains(fmt.Sprint(findings), token) {
			t.Errorf("%s: %+v", text, findings)
		}
	}
}

func FuzzSettings(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*/*.json")
	for _, path := range paths {
		f.Add(sample(f, path).Data, uint8(0))
	}
	f.Add([]byte(`<plist><dict><key>model</key><string>m</string><key>a</key><array><integer>1</integer><true/></array></dict></plist>`),
		uint8(1))
	f.Add([]byte("Windows Registry Editor Version 5.00\n\n[HKEY_LOCAL_MACHINE\\SOFTWARE\\Policies\\ClaudeCode]\n"+
		"\"Settings\"=\"{\\\"model\\\":\\\"m\\\"}\"\n"), uint8(2))
	f.Fuzz(func(t *testing.T, data []byte, kind uint8) {
		file := policytest.Settings([]string{"managed", "user"}[kind/3%2], string(data))
		file.Path = []string{"a.json", "a.plist", "a.reg"}[kind%3]
		unreadable := strings.Contains(policytest.FaultsOf(lint(t, file)), "invalid-json")
		hcl, _, err := compiler.Import([]compiler.SettingsFile{file}, compiler.ImportOptions{Fix: kind > 127})
		if _, faults := syntax.Format(compiler.Source{Path: "a.hcl", Data: hcl}); err != nil ||
			slices.Contains(policytest.ChecksOf(faults, "error"), "invalid-hcl") {
			t.Errorf("%v %+v in\n%s", err, faults, hcl)
		}
		adopt.MergeSnippet(file.Source, file.Source, false)
		if file.Data = compiler.Fix(file, compiler.LintOptions{}); !unreadable &&
			strings.Contains(policytest.FaultsOf(lint(t, file)), "invalid-json") {
			t.Errorf("--fix broke it: %q", file.Data)
		}
	})
}

func TestAskSoftensDenyWhereTheSandboxCanBeLeft(t *testing.T) {
	for hatch, want := range map[bool]string{true: "ask-softens-deny", false: "shadowed-rule"} {
		text := fmt.Sprintf(`{"permissions":{"deny":["Bash(npm *)"],"ask":["Bash(npm `+
			`ci)"]},"sandbox":{"enabled":true,"allowUnsandboxedCommands":%t}}`, hatch)
		if got := policytest.FaultsOf(lint(t, policytest.Settings("managed", text))); !strings.Contains(got, want) {
			t.Errorf("escape hatch %t: %q, want %s", hatch, got, want)
		}
	}
}

func TestAShadowedRuleNamesTheRuleThatWins(t *testing.T) {
	findings := lint(t, policytest.Settings("user",
		`{"permissions":{"deny":["Bash(git push *)"],"ask":["Bash(git *)"],"allow":["Bash(git push origin *)"]}}`))
	if len(findings) != 1 || !strings.Contains(findings[0].Detail, "Narrow Bash(git push *)") {
		t.Errorf("%+v", findings)
	}
}
