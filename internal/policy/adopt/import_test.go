package adopt_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
)

func imported(t testing.TB, options compiler.ImportOptions, files ...compiler.SettingsFile) (string, []result.Diagnostic) {
	t.Helper()
	hcl, findings, err := compiler.Import(files, options)
	if err != nil {
		t.Fatal(err)
	}
	return string(hcl), findings
}

var awkwardText = rapid.OneOf(rapid.String(), rapid.Custom(func(t *rapid.T) string {
	pieces := []string{"${", "%{", "$", "%", "$${", "}", `\`, `"`, "\n", "\r", "é", "e\u0301", "😀", "for", "#", "//", " ", `C:\temp`}
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6).Draw(t, "pieces"), "")
}))

func drawSettings(t *rapid.T) map[string]any {
	rules := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{
		"Bash(a *)", "Bash(echo ${X} %{y})", `Read(C\d)`, "Edit(é/**)", "WebSearch",
	}), 0, 4, rapid.ID)
	all := map[string]any{
		"env":                rapid.MapOfN(awkwardText, awkwardText, 0, 3).Draw(t, "env"),
		"language":           awkwardText.Draw(t, "language"),
		"feedbackSurveyRate": rapid.OneOf(rapid.Float64Range(0, 1), rapid.Just(1.0)).Draw(t, "rate"),
		"permissions":        map[string]any{"deny": rules.Draw(t, "deny")},
		"fallbackModel":      rapid.Permutation([]string{"a", "b"}).Draw(t, "models"),
		"hooks": map[string]any{
			"Stop": []any{
				map[string]any{
					"hooks": []any{
						map[string]any{"type": "command", "command": "/a", "args": rapid.SliceOfN(awkwardText, 0, 3).Draw(t, "args")},
					},
				},
			},
		},
		"zzzUnheardOf": map[string]any{"for": []bool{rapid.Bool().Draw(t, "flag")}},
		"//":           "a remark",
	}
	for _, key := range []string{"env", "language", "feedbackSurveyRate", "permissions", "fallbackModel", "hooks", "zzzUnheardOf", "//"} {
		if rapid.IntRange(0, 3).Draw(t, "omit") == 0 {
			delete(all, key)
		}
	}
	return all
}

func TestImportThenCompileGivesTheSameSettings(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		var files []compiler.SettingsFile
		for _, name := range []string{"a", "b", "c"}[:rapid.IntRange(1, 3).Draw(r, "files")] {
			data, _ := json.Marshal(drawSettings(r))
			files = append(files, compiler.SettingsFile{Source: compiler.Source{Path: name + ".json", Data: data}, Scope: "user"})
		}
		hcl, _ := imported(t, compiler.ImportOptions{}, files...)
		compiled := policytest.Compile(t, hcl)
		if formatted, _ := syntax.Format(policytest.Sources(hcl)[0]); string(formatted) != hcl || compiled.Files == nil {
			r.Fatalf("not formatted, or does not compile: %+v\n%s", compiled.Diagnostics, hcl)
		}
		for _, file := range files {
			var want, got any
			if json.Unmarshal(file.Data, &want) != nil ||
				json.Unmarshal(policytest.FileOf(t, compiled, file.Path[:1]+"/user-settings.json"), &got) != nil {
				r.Fatal("not JSON")
			}
			// A shared parent's rules come first.
			anyOrder := cmp.FilterPath(func(p cmp.Path) bool { return len(files) > 1 && strings.Contains(p.GoString(), `["deny"]`) },
				cmpopts.SortSlices(func(a, b any) bool { return a.(string) < b.(string) }))
			if diff := cmp.Diff(want, got, anyOrder); diff != "" {
				r.Fatalf("%s\n%s", diff, hcl)
			}
		}
	})
}

func TestImportCarriesFaultsOverUnlessAskedToFix(t *testing.T) {
	file := policytest.Settings("managed", `{"autoMode": {"hardDeny": ["x"]}, "zzzUnheardOf": 1}`)
	hcl, findings := imported(t, compiler.ImportOptions{Name: "p"}, file)
	if policytest.WantErrors(t, policytest.Compile(t, hcl), "unknown-key"); policytest.FaultsOf(findings) != "unknown-key unknown-key" ||
		!strings.Contains(hcl, `extra_keys = ["zzzUnheardOf"]`) {
		t.Errorf("%+v\n%s", findings, hcl)
	}
	hcl, _ = imported(t, compiler.ImportOptions{Name: "p", Fix: true, NoFleet: true}, file)
	policytest.WantValue(t, policytest.Compile(t, hcl, `fleet { extra_keys = ["zzzUnheardOf"] }`),
		"p/managed-settings.json", "autoMode.hard_deny", `["$defaults", "x"]`)
}

func TestImportNotesEachRepair(t *testing.T) {
	file := policytest.Settings("managed",
		`{"permissions": {"deny": ["bash(a *)"], "deny": ["Bash(b)"],}, "autoMode": {"hardDeny": ["x"]}}`)
	_, findings := imported(t, compiler.ImportOptions{Fix: true}, file)
	var mended []string
	for _, d := range findings {
		if d.Severity != "note" || !strings.HasPrefix(d.Summary, "mended: ") {
			t.Errorf("not a repair: %+v", d)
		}
		mended = append(mended, d.Check)
	}
	if got, want := strings.Join(mended, " "), "invalid-rule duplicate-key invalid-json unknown-key hard-deny-keeps-defaults"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestImportOfBypassNeedsIsolationDeclared(t *testing.T) {
	file := policytest.Settings("managed", `{"permissions": {"defaultMode": "bypassPermissions"}}`)
	for isolated, want := range map[bool]string{false: "bypass-needs-isolation", true: ""} {
		hcl, findings := imported(t, compiler.ImportOptions{Isolated: isolated}, file)
		if policytest.WantErrors(t, policytest.Compile(t, hcl), want); policytest.FaultsOf(findings) != want {
			t.Errorf("isolated %t: %+v", isolated, findings)
		}
	}
}

func TestImportReadsWhatMDMTargetsWrite(t *testing.T) {
	built := policytest.Compile(t, `profile "p" {
  targets = ["macos", "windows"]
  managed = { cleanupPeriodDays = 7, language = "\"a\\b\" é <&>", permissions = { deny = ["Read(.env)"] } }
}`)
	read := 0
	for _, file := range built.Files {
		if slices.ContainsFunc([]string{".plist", ".mobileconfig", ".reg"}, func(suffix string) bool {
			return strings.HasSuffix(file.Path, suffix)
		}) {
			read++
			hcl, _ := imported(t, compiler.ImportOptions{Name: "p"},
				compiler.SettingsFile{Source: compiler.Source{Path: file.Path, Data: file.Data}, Scope: "managed"})
			if diff := cmp.Diff(policytest.FileOf(t, built, "p/managed-settings.json"),
				policytest.FileOf(t, policytest.Compile(t, hcl), "p/managed-settings.json")); diff != "" {
				t.Errorf("%s: %s", file.Path, diff)
			}
		}
	}
	if read < 3 {
		t.Errorf("only %d formats were read", read)
	}
}

func TestMain(m *testing.M) { policytest.Main(m) }
