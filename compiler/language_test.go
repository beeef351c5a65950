package compiler_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/ccfleet/ccfleet/compiler"
)

const managedOfP = "p/managed-settings.json"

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
			result := compile(t, "locals {\nletters = [\"a\", \"b\"]\nhosts = { git = \"g\" }\n}",
				"profile \"p\" {\nmanaged = { companyAnnouncements = "+c.expression+" }\n}")
			wantValue(t, result, managedOfP, "companyAnnouncements", c.want)
		})
	}
}

func TestMerging(t *testing.T) {
	for _, c := range []struct{ name, parent, child, file, key, want string }{
		{"scalar", `managed = { model = "a" }`, `managed = { model = "b" }`, "managed-settings", "model", `"b"`},
		{"numbers", ``, `managed = { pluginConfigs = { x = { a = -2, b = 0.25, c = 1e3 } } }`, "managed-settings", "pluginConfigs.x", `{"a":-2,"b":0.25,"c":1000}`},
		{"object", `managed = { env = { A = "1" } }`, `managed = { env = { B = "2" } }`, "managed-settings", "env", `{"A":"1","B":"2"}`},
		{"list", `managed = { availableModels = ["b", "a"] }`, `managed = { availableModels = ["c", "b", "c"] }`, "managed-settings", "availableModels", `["b","a","c"]`},
		{"repeat after a negation", `managed = { permissions = { deny = ["Read(s/*)", "Read(!s/x)"] } }`, `managed = { permissions = { deny = ["Read(s/*)"] } }`,
			"managed-settings", "permissions.deny", `["Read(s/*)","Read(!s/x)","Read(s/*)"]`},
		{"opaque entries", `managed = { deniedMcpServers = [{ serverCommand = ["x", "x"] }] }`, `managed = { deniedMcpServers = [{ serverCommand = ["x", "x"] }, { serverName = "y" }] }`,
			"managed-settings", "deniedMcpServers", `[{"serverCommand":["x","x"]},{"serverName":"y"}]`},
		{"sequence", `managed = { fallbackModel = ["a", "b"] }`, `managed = { fallbackModel = ["c"] }`, "managed-settings", "fallbackModel", `["c"]`},
		{"arguments", `mcp = { s = { command = "/bin/s", args = ["a"] } }`, `mcp = { s = { args = ["-v", "-v"] } }`, "managed-mcp", "mcpServers.s", `{"command":"/bin/s","args":["-v","-v"]}`},
		{"emptied list stays", `managed = { availableModels = ["a"] }`, `drop = { availableModels = ["a"] }`, "managed-settings", "availableModels", `[]`},
		{"dropped key", `managed = { availableModels = ["a"] }`, `drop = { availableModels = true }`, "managed-settings", "availableModels", `null`},
		{"drop then set", `managed = { availableModels = ["a"] }`, "managed = { availableModels = [\"b\"] }\ndrop = { availableModels = true }", "managed-settings", "availableModels", `["b"]`},
		{"drop in a snippet", `user = { env = { A = "1", B = "2" } }`, `drop = { user = { env = { A = true } } }`, "user-settings", "env", `{"B":"2"}`},
		{"order of parts", ``, "managed = { companyAnnouncements = [\"m\"] }\ninclude = [\"g\", \"f\"]\nfloor = { model = \"x\" }", "managed-settings", "companyAnnouncements", `["g","f","m"]`},
		{"fragment's snippet", `include = ["f"]`, ``, "project-settings", "model", `"f"`},
		{"derived defaults", `managed = { autoMode = { soft_deny = [] } }`, ``, "managed-settings", "autoMode", `{"hard_deny":["$defaults"],"soft_deny":["$defaults"],"environment":["$defaults"]}`},
		{"derived lock", ``, ``, "managed-settings", "permissions.disableBypassPermissionsMode", `"disable"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := compile(t, family(c.parent, c.child), `fragment "f" {
				managed = { companyAnnouncements = ["f"] }
				project = { model = "f" }
			}
			fragment "g" { managed = { companyAnnouncements = ["g"] } }`)
			wantValue(t, result, "p/"+c.file+".json", c.key, c.want)
		})
	}
}

// family returns an abstract profile "base" and its child "p".
func family(parent, child string) string {
	return fmt.Sprintf("profile \"base\" {\nabstract = true\n%s\n}\nprofile \"p\" {\nextends = \"base\"\n%s\n}\n", parent, child)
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
		{family(`managed = { model = ‸1 }`, `managed = { model = "x" }`), "wrong-type", "string"},
		{"locals { rules = [‸7] }\n" + `profile "a" { managed = { permissions = { deny = concat([], local.rules) } } }`, "wrong-type", "string"},
		{family(`managed = { availableModels = ["opus"] }`, `drop = { availableModels = [‸"opsu"] }`), "invalid-drop", `"opus"`},
		{family(``, `drop = { ‸model = true }`), "invalid-drop", "no model"},
		{family(`managed = { model = "a" }`, `drop = { model = ‸false }`), "invalid-drop", "true"},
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
			result := compile(t, strings.Replace(c.policy, "‸", "", 1))
			if result.Files != nil {
				t.Error("files were returned")
			}
			for _, d := range result.Diagnostics {
				if d.Check == c.check && d.Severity == "error" && d.Line == line && d.Column == column && strings.Contains(d.Summary+d.Detail, c.says) {
					return
				}
			}
			t.Errorf("want %s at %d:%d saying %q, got %+v", c.check, line, column, c.says, result.Diagnostics)
		})
	}
}

func TestEveryFaultIsReportedOnce(t *testing.T) {
	result := compile(t, family(`managed = { modell = "x" }`, `managed = { model = null }`),
		`profile "q" { extends = "base" }`, `profile "r" { extends = "nobody" }`, `profile "s" {`)
	wantErrors(t, result, "invalid-hcl null-value unknown-key")
	for _, d := range result.Diagnostics {
		if d.Check == "unknown-key" && strings.Join(d.Profiles, " ") != "p q" {
			t.Errorf("%+v, want one finding for p and q", d)
		}
	}
}

func TestExtraKeysPassThrough(t *testing.T) {
	const profile = `profile "p" { managed = { sandbox = { enabled = false, brandNewThing = [1] } } }`
	wantErrors(t, compile(t, profile), "unknown-key")
	wantValue(t, compile(t, profile, `fleet { extra_keys = ["sandbox.brandNewThing"] }`), managedOfP, "sandbox.brandNewThing", "[1]")
}

func TestHowAFileIsSavedChangesNothing(t *testing.T) {
	const clean = "profile \"p\" {\n  managed = { claudeMd = <<EOT\nnaïve\ntext\nEOT\n  }\n}\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	want := fileOf(t, compile(t, clean), managedOfP)
	for _, saved := range []string{crlf, "\ufeff" + clean, wide, strings.TrimSpace(clean)} {
		if got := fileOf(t, compile(t, saved), managedOfP); !bytes.Equal(got, want) {
			t.Errorf("%q gives %s", saved, got)
		}
	}
}

func TestOneTeamsFaultDoesNotBlockAnother(t *testing.T) {
	for other, blocks := range map[string]bool{
		`profile "q" { managed = { modell = 1 } }`: false,
		`profile "q" { extend = "x" }`:             false,
		`profile "q" {`:                            false,
		`locals { x = local.nothing }`:             false,
		`profile "base" {}`:                        true,
		"fleet {\n  root = \n":                     true,
	} {
		all := sources(family("", ""), other)
		whole, _ := compiler.Compile(all, compiler.Options{})
		one, err := compiler.Compile(all, compiler.Options{Profiles: []string{"p"}})
		if err != nil || whole.Files != nil || (one.Files == nil) != blocks {
			t.Errorf("%s: error %v, findings %+v", other, err, one.Diagnostics)
		}
	}
}

func TestProtectSpelling(t *testing.T) {
	const protect = "protect {\nread = [\"~/.aws\", \"/etc/shadow\", \".env\"]\nwrite = [\"config/prod/**\", \"./Makefile\"]\nenv = [\"TOKEN\"]\n}"
	result := compile(t, family(protect, `managed = { sandbox = { enabled = true } }`))
	wantValue(t, result, managedOfP, "permissions.deny",
		`["Read(~/.aws)","Edit(~/.aws)","Read(//etc/shadow)","Edit(//etc/shadow)","Read(.env)","Edit(.env)","Edit(/config/prod/**)","Edit(/Makefile)"]`)
	wantValue(t, result, managedOfP, "sandbox.filesystem",
		`{"denyRead":["~/.aws","/etc/shadow","./**/.env"],"denyWrite":["~/.aws","/etc/shadow","./**/.env","./.env","./config/prod","./Makefile"]}`)
	wantValue(t, result, managedOfP, "sandbox.credentials.envVars", `[{"name":"TOKEN","mode":"deny"}]`)

	bare := compile(t, family(protect, ""))
	wantValue(t, bare, managedOfP, "sandbox", "null")
	if got := checksOf(bare.Diagnostics, "warning"); fmt.Sprint(got) != "[protect-unenforced]" {
		t.Errorf("warnings %v", got)
	}
	ignored := compile(t, family(protect+"\nignore \"protect-unenforced\" { reason = \"never set here\" }", ""))
	if got := checksOf(ignored.Diagnostics, "warning"); got != nil {
		t.Errorf("warnings %v despite an inherited ignore", got)
	}
}

func TestInvisibleFaultsAreNamed(t *testing.T) {
	for policy, cause := range map[string]string{
		"profile \"p\" {\ndescription = <<EOT \nx\nEOT\n}\n": "not even a space",
		"profile \"p\" {\r}\r":                               "carriage return",
		"profile \"p\" {\n\u00a0abstract = true\n}\n":        "no-break space",
	} {
		if findings := compile(t, policy).Diagnostics; len(findings) != 1 || !strings.Contains(findings[0].Detail, cause) {
			t.Errorf("%q: want %q, got %+v", policy, cause, findings)
		}
	}
}
