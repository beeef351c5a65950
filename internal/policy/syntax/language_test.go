package syntax_test

import (
	"bytes"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

func TestExpressions(t *testing.T) {
	for _, c := range []struct{ expression, want string }{
		{`[for c in ["a", "b"] : "go ${c} *"]`, `["go a *", "go b *"]`},
		{`[for i, c in local.letters : "${i}${c}" if c != "a"]`, `["1b"]`},
		{`[for k, v in { z = 1, y = true } : "${k}=${v}"]`, `["y=true", "z=1"]`},
		{`[for k, v in { for c in local.letters : c => "x" } : k]`, `["a", "b"]`},
		{`concat(local.letters, ["c"], [])`, `["a", "b", "c"]`},
		{`concat([["a"], ["b"]]...)`, `["a", "b"]`},
		{`flatten([["a", ["b"]], "c"])`, `["a", "b", "c"]`},
		{`[join("-", distinct(["a", "b", "a"]))]`, `["a-b"]`},
		{`[local.hosts.git, local.hosts["git"], local.letters[1]]`, `["g", "b"]`},
		{`["$${HOME} %%{x} \"q\" C:\\dir <&>"]`, `["${HOME} %{x} \"q\" C:\\dir <&>"]`},
		{"[\"cafe\u0301 $${x}\", \"e\\u0301\", \"caf\u00e9\"]", `["cafe\u0301 ${x}", "e\u0301", "caf\u00e9"]`},
		{"[<<EOT\ncafe\u0301 \\n\ntwo\nEOT\n]", `["cafe\u0301 \\n\ntwo\n"]`},
		{"[<<-EOT\n  caf\u00e9\n  two\n  EOT\n]", `["caf\u00e9\ntwo\n"]`},
	} {
		t.Run(c.expression, func(t *testing.T) {
			result := policytest.Compile(t, "locals {\nletters = [\"a\", \"b\"]\nhosts = { git = \"g\" }\n}",
				"profile \"p\" {\nmanaged = { companyAnnouncements = "+c.expression+" }\n}")
			policytest.WantValue(t, result, policytest.ManagedOfP, "companyAnnouncements", c.want)
		})
	}
}

// The caret ‸ marks where the error must point.
func TestBadInput(t *testing.T) {
	for _, c := range []struct{ policy, check, says string }{
		{`profile "a" { extends = "b" }` + "\n" + `profile "b" { extends = ‸"a" }`, "inheritance-cycle", "a -> b -> a"},
		{`profile "a" { extends = ‸"a" }`, "inheritance-cycle", "a -> a"},
		{"profile \"a\" {}\n‸profile \"a\" {}", "duplicate-name", "twice"},
		{"profile \"a\" {}\nfleet {}\n‸fleet {}", "duplicate-name", "twice"},
		{"profile \"a\" {}\nlocals { x = 1 }\nlocals { ‸x = 2 }", "duplicate-name", "local.x"},
		{"profile \"base\" {}\n" + `profile "a" { extends = ‸"bsae" }`, "unknown-name", `"base"`},
		{`profile "a" { include = [‸"go"] }`, "unknown-name", "fragment"},
		{"profile \"a\" {}\nfleet { root = ‸\"b\" }", "unknown-name", `"b"`},
		{"profile \"a\" {}\n‸profile \"b\" {}\nfleet { root = \"a\" }", "outside-root", `extends = "a"`},
		{`profile ‸"../x" {}`, "invalid-name", "directory"},
		{`profile ‸"ansible" {}`, "invalid-name", "reserved"},
		{`profile "a" { ‸extend = "b" }`, "invalid-block", `"extends"`},
		{`profile "a" { ‸permissions = {} }`, "invalid-block", "managed = {"},
		{"profile \"a\" {\n‸managed {}\n}", "invalid-block", "managed = {"},
		{`profile "a" { ‸protect = {} }`, "invalid-block", "no equals sign"},
		{`profile "a" { abstract = ‸"yes" }`, "invalid-block", "boolean"},
		{`profile "a" { targets = [‸"sandbox-runtme"] }`, "unknown-target", `"sandbox-runtime"`},
		{`profile "a" { managed = { model = ‸null } }`, "null-value", "drop"},
		{`profile "a" { managed = { model = "a", ‸"model" = "b" } }`, "duplicate-key", "twice"},
		{`profile "a" { managed = { model = "${‸HOME}" } }`, "invalid-expression", "$${HOME}"},
		{`profile "a" { managed = { model = ‸file("x") } }`, "invalid-expression", "concat"},
		{`profile "a" { managed = { ‸sandbox.enabled = true } }`, "invalid-expression", "Nest"},
		{"profile \"a\" {}\nlocals {\na = local.b\nb = ‸local.a\n}", "invalid-expression", "itself"},
		{`profile "a" { managed = { model = "C:‸\Users" } }`, "invalid-hcl", `\\`},
		{"profile \"a\" { managed = { model = \"‸\xff\" } }", "invalid-hcl", "UTF-8"},
		{`profile "a" { managed = { permissions = { deny = [‸"Read(C:\temp\new)"] } } }`, "control-character", `\\`},
		{`profile "a" { managed = { autoMode = { ‸hardDeny = [] } } }`, "unknown-key", `hard_deny`},
		{`profile "a" { managed = { ‸disableBypassPermissionsMode = "disable" } }`, "unknown-key", "permissions"},
		{`profile "a" { managed = { cleanupPeriodDays = ‸"30" } }`, "wrong-type", "number"},
		{`profile "a" { managed = { requiredMinimumVersion = ‸">=2.1.300" } }`, "invalid-value", `"2.1.300"`},
		{`profile "a" { user = { ‸allowManagedHooksOnly = true } }`, "wrong-scope", "managed"},
		{`profile "a" { project = { permissions = { defaultMode = ‸"auto" } } }`, "wrong-scope", "user"},
		{"profile \"a\" {}\nfragment \"unused\" { managed = { ‸modell = \"x\" } }", "unknown-key", `model`},
		{policytest.Family(`managed = { model = ‸1 }`, `managed = { model = "x" }`), "wrong-type", "string"},
		{
			"locals { rules = [‸7] }\n" + `profile "a" { managed = { permissions = { deny = concat([], local.rules) } } }`,
			"wrong-type", "string",
		},
		{policytest.Family(`managed = { availableModels = ["opus"] }`, `drop = { availableModels = [‸"opsu"] }`), "invalid-drop", `"opus"`},
		{policytest.Family(``, `drop = { ‸model = true }`), "invalid-drop", "no model"},
		{policytest.Family(`managed = { model = "a" }`, `drop = { model = ‸false }`), "invalid-drop", "true"},
		{"profile \"a\" {\nprotect { read = [‸\"$HOME/.ssh\"] }\n}", "invalid-protect", "~/"},
		{"profile \"a\" {\nprotect { env = [‸\"AWS_*\"] }\n}", "invalid-protect", "exact"},
		{"profile \"a\" {\n‸ignore \"no-such-check\" { reason = \"x\" }\n}", "unknown-name", "check"},
		{`profile "a" { forbid = [‸"sandbox.excludedCommand"] }`, "unknown-name", `"excludedCommands"`},
		{`profile "a" { mcp = { ‸s = { type = "http" } } }`, "incomplete-mcp-server", "url"},
		{`‸profile "a" { abstract = true }`, "no-profiles", "abstract"},
	} {
		t.Run(c.policy, func(t *testing.T) {
			before, _, _ := strings.Cut(c.policy, "‸")
			line, column := strings.Count(before, "\n")+1, len(before)-strings.LastIndex(before, "\n")
			result := policytest.Compile(t, strings.Replace(c.policy, "‸", "", 1))
			if result.Files != nil {
				t.Error("files were returned")
			}
			for _, d := range result.Diagnostics {
				if d.Check == c.check && d.Severity == "error" && d.Line == line &&
					d.Column == column && strings.Contains(d.Summary+d.Detail, c.says) {
					return
				}
			}
			t.Errorf("want %s at %d:%d saying %q, got %+v", c.check, line, column, c.says, result.Diagnostics)
		})
	}
}

func TestHowAFileIsSavedChangesNothing(t *testing.T) {
	const clean = "profile \"p\" {\n  managed = { claudeMd = <<EOT\nnaïve\ntext\nEOT\n  }\n}\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	want := policytest.FileOf(t, policytest.Compile(t, clean), policytest.ManagedOfP)
	for _, saved := range []string{crlf, "\ufeff" + clean, wide, strings.TrimSpace(clean)} {
		if got := policytest.FileOf(t, policytest.Compile(t, saved), policytest.ManagedOfP); !bytes.Equal(got, want) {
			t.Errorf("%q gives %s", saved, got)
		}
	}
}

func TestInvisibleFaultsAreNamed(t *testing.T) {
	for policy, cause := range map[string]string{
		"profile \"p\" {\ndescription = <<EOT \nx\nEOT\n}\n": "not even a space",
		"#\n#\rprofile \"p\" {}":                             "one kind of line end",
		"profile \"p\" {\n\u00a0abstract = true\n}\n":        "no-break space",
	} {
		if findings := policytest.Compile(t, policy).Diagnostics; len(findings) != 1 || !strings.Contains(findings[0].Detail, cause) {
			t.Errorf("%q: want %q, got %+v", policy, cause, findings)
		}
	}
}
