package resolve_test

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

const auditFile = `file "audit" {
  source     = "files/audit.sh"
  executable = true
  on "windows" { source = "files/audit.ps1" }
}
`

func withFiles(policy string, more ...policytest.Files) policytest.Files {
	files := policytest.Files{
		"0.hcl": policy, "files/audit.sh": "#!/bin/sh\necho\n", "files/audit.ps1": "echo\r\n", "files/notes.md": "# Notes\n",
		"files/skill/SKILL.md": "skill\n", "files/skill/run.py": "print()\n", "files/skill/.DS_Store": "x", "files/blob": "\xff\xfd",
		"files/skill/.git/config": "x", "files/skill/__pycache__/run.pyc": "x",
	}
	for _, each := range more {
		maps.Copy(files, each)
	}
	return files
}

func TestAFileHasAPathOnEachSystem(t *testing.T) {
	result := withFiles(auditFile + `locals { audit = file.audit.path }` + "\n" +
		policytest.Family(`managed = { env = { AUDIT = local.audit } }`, everySystem+`drop = { env = true }`) + `
profile "q" {
  extends = "base"
  targets = ["windows", "ansible"]
}`).Compile(t)
	policytest.WantValue(t, result, "q/managed-settings.json", "env.AUDIT", `"/opt/ccfleet/files/audit/audit.sh"`)
	policytest.WantValue(t, result, "q/windows/managed-settings.json", "env.AUDIT", `"C:\\Program Files\\ccfleet\\files\\audit\\audit.ps1"`)
	// p has dropped the value, and still ships the file.
	for path, want := range map[string]string{
		"p/files/opt/ccfleet/files/audit/audit.sh":                    "#!/bin/sh\necho\n",
		"p/macos/files/opt/ccfleet/files/audit/audit.sh":              "#!/bin/sh\necho\n",
		"p/windows/files/Program Files/ccfleet/files/audit/audit.ps1": "echo\r\n",
	} {
		if got := policytest.FileOf(t, result, path); string(got) != want {
			t.Errorf("%s holds %q", path, got)
		}
	}
}

func TestWhatAProfileShips(t *testing.T) {
	const declared = auditFile + `
file "notes" { source = "files/notes.md" }
file "skill" {
  source = "files/skill"
  to     = ".claude/skills/deploy"
}
file "windows" {
  on "windows" { source = "files/audit.ps1" }
}
locals { paths = { audit = file.audit.path, notes = file.notes.path } }
`
	for body, want := range map[string]string{
		`managed = { claudeMd = file.notes.text }`:      "",
		`files = ["windows"]`:                           "",
		`managed = { env = { A = local.paths.notes } }`: "opt/ccfleet/files/notes/notes.md",
		`on "macos" { files = ["notes"] }`:              "",
		`files = ["skill"]`: "etc/claude-code/.claude/skills/deploy/SKILL.md " +
			"etc/claude-code/.claude/skills/deploy/run.py",
		policytest.SudoFloor + policytest.ExceptionFor(`managed = { env = { A = file.audit.path } }`): "opt/ccfleet/files/audit/audit.sh",
	} {
		result := withFiles(declared + policytest.Block("profile", "p", body)).Compile(t)
		policytest.WantErrors(t, result, "")
		var got []string
		for _, path := range policytest.Paths(result) {
			if name, found := strings.CutPrefix(path, "p/files/"); found {
				got = append(got, name)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\nships %v", body, got)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	policy := auditFile + `file "notes" { source = "files/notes.md" }` + "\n" +
		policytest.Block("profile", "p", `files = ["audit", "notes"]`, `managed = { claudeMd = file.notes.text }`)
	clean := withFiles(policy).Compile(t)
	saved := withFiles(policy, policytest.Files{
		"files/audit.sh": "\xef\xbb\xbf#!/bin/sh\r\necho\r\n", "files/notes.md": "\xff\xfe#\x00 \x00N\x00o\x00t\x00e\x00s\x00\r\x00\n\x00",
	}).Compile(t)
	for _, path := range policytest.Paths(clean) {
		if got := policytest.FileOf(t, saved, path); !slices.Equal(got, policytest.FileOf(t, clean, path)) {
			t.Errorf("%s holds %q", path, got)
		}
	}
	policytest.WantValue(t, saved, policytest.ManagedOfP, "claudeMd", `"# Notes\n"`)
}

func TestFaultyFiles(t *testing.T) {
	const listed = `files = ["f"]`
	to := func(source, place string) string { return "source = \"files/" + source + "\"\nto = \"" + place + "\"" }
	for _, c := range []struct{ file, profile, want string }{
		{`source = "files/missing"`, listed, "invalid-file"},
		{`source = "files/missing"`, ``, "invalid-file"},
		{`source = "/etc/passwd"`, listed, "invalid-file"},
		{`source = "files\\audit.sh"`, listed, "invalid-file"},
		{`source = "odd"`, listed, "invalid-file"},
		{`source = "twins"`, listed, "invalid-file"},
		{`source = "large"`, listed, "over-limit"},
		{`executable = true`, listed, "invalid-block"},
		{`source = file.f.path`, listed, "invalid-expression"},
		{`source = "files/blob"`, `managed = { claudeMd = file.f.text }`, "invalid-expression"},
		{`source = "files/skill"`, `managed = { claudeMd = file.f.text }`, "invalid-expression"},
		{`source = "files/blob"`, `managed = { claudeMd = file.f }`, "invalid-expression"},
		{`source = "files/blob"`, `managed = { claudeMd = file.g.path }`, "invalid-expression"},
		{`source = "files/blob"`, `files = ["g"]`, "unknown-name"},
		{`on "linux" { source = "files/blob" }`, `managed = { env = { A = file.f.path } }`, "invalid-file"},
		{`on "linux" { source = "files/blob" }`, `on "linux" { managed = { env = { A = file.f.path } } }`, ""},
		{to("notes.md", "CLAUDE.md"), listed, ""},
		{to("notes.md", "CLAUDE.md"), `files = ["f", "guide"]`, "invalid-file"},
		{to("notes.md", ".claude/rules/go/style.md"), listed, ""},
		{to("notes.md", ".claude/skills/x/SKILL.md"), listed, ""},
		{to("notes.md", ".claude/CLAUDE.md"), listed, "invalid-file"},
		{to("notes.md", "skills/x/SKILL.md"), listed, "invalid-file"},
		{to("notes.md", ".claude/skills/SKILL.md"), listed, "invalid-file"},
		{to("notes.md", ".claude/rules/style.txt"), listed, "invalid-file"},
		{to("notes.md", ".claude/rules/../../../cron.d/x.md"), listed, "invalid-file"},
		{to("notes.md", "managed-settings.d/99.json"), listed, "invalid-file"},
		{to("skill", ".claude/agents"), listed, "invalid-file"},
	} {
		t.Run(c.file+c.profile, func(t *testing.T) {
			policytest.WantErrors(t, withFiles(
				policytest.Block("file", "f", c.file)+policytest.Block("file", "guide", to("notes.md", "CLAUDE.md"))+
					policytest.Block("profile", "p", c.profile),
				policytest.Files{
					"odd/{{ x }}.sh": "", "twins/a": "", "twins/A": "", "large": strings.Repeat("x", 4<<20+1),
				}).Compile(t), c.want)
		})
	}
}

func TestHooksAreHeldToTheFilesThatShip(t *testing.T) {
	const declared = auditFile + `file "plain" { source = "files/audit.sh" }` + "\n"
	for _, c := range []struct{ system, hook, want string }{
		{"linux", `command = file.audit.path`, ""},
		{"linux", `command = "/bin/sh ${file.plain.path} >>/var/log/audit"`, ""},
		{"linux", `command = file.plain.path`, "hook-cannot-start"},
		{"linux", `command = "/opt/acme/audit"`, "hook-file-not-shipped"},
		{"linux", `command = "/usr/bin/python3", args = ["/opt/acme/audit.py"]`, "hook-file-not-shipped"},
		{"windows", `command = file.audit.path`, "hook-cannot-start"},
		{"windows", `command = file.audit.path, args = []`, "hook-cannot-start"},
		{"windows", `command = "powershell.exe", args = ["-File", file.audit.path]`, ""},
		{"windows", `command = "& '${file.audit.path}'", shell = "powershell"`, ""},
	} {
		result := withFiles(declared + policytest.Block("profile", "p", everySystem, policytest.Block("on", c.system,
			`managed = { hooks = { PostToolUse = [{ hooks = [{ type = "command", `+c.hook+` }] }] } }`))).Compile(t)
		got := ""
		for _, d := range result.Diagnostics {
			if strings.HasPrefix(d.Check, "hook-") {
				got += d.Check
			}
		}
		if got != c.want || result.Files == nil {
			t.Errorf("%s on %s: %+v", c.hook, c.system, result.Diagnostics)
		}
	}
}

func TestShippedCommandsThatTheClientDrops(t *testing.T) {
	for place, want := range map[string]string{".claude/commands/x.md": "shipped-file-ignored", ".claude/skills/x/SKILL.md": ""} {
		result := withFiles(policytest.Block("file", "f", `source = "files/notes.md"`, `to = "`+place+`"`) +
			policytest.Block("profile", "p", `files = ["f"]`, `managed = { strictPluginOnlyCustomization = true }`)).Compile(t)
		if got := policytest.FaultsOf(result.Diagnostics); got != want {
			t.Errorf("%s: %+v", place, result.Diagnostics)
		}
	}
}

func TestScriptsAndMarkdownMustBeUTF8(t *testing.T) {
	for _, c := range []struct{ name, saved, want string }{
		{"audit", "#!/bin/sh\r\n# caf\xe9\r\n", "line 2 of audit is not UTF-8"},
		{"audit", "#\x00!\x00/\x00\n\x00", "line 1 of audit is not UTF-8"},
		{"audit.sh", "echo caf\xe9\r\n", "line 1 of audit.sh is not UTF-8"},
		{"CLAUDE.md", "# Rules\n\n\x93No\x94\n", "line 3 of CLAUDE.md is not UTF-8"},
		{"NOTES.MD", "a\x00b\x00", "line 1 of NOTES.MD is not UTF-8"},
	} {
		result := policytest.Files{"0.hcl": `file "f" { source = "` + c.name + `" }`, c.name: c.saved}.Compile(t)
		if d := policytest.Finding(t, result, "invalid-file"); !strings.Contains(d.Summary, c.want) || d.Line != 1 {
			t.Errorf("%q: %+v", c.saved, d)
		}
	}
	for name, c := range map[string]struct{ saved, shipped string }{
		"tool.pyz":  {"#!/usr/bin/python3\nPK\x00\xff\r\n", "#!/usr/bin/python3\nPK\x00\xff\r\n"},
		"audit.ps1": {"echo caf\xe9\r\n", "echo caf\xe9\r\n"},
		"audit.sh":  {"echo café\r\n", "echo café\n"},
		"empty.md":  {"", ""},
	} {
		result := policytest.Files{
			"0.hcl": `file "f" { source = "` + name + `" }` + "\n" + `profile "p" { files = ["f"] }`, name: c.saved,
		}.Compile(t)
		if got := policytest.FileOf(t, result, "p/files/opt/ccfleet/files/f/"+name); string(got) != c.shipped {
			t.Errorf("%s holds %q", name, got)
		}
	}
}

func TestManyBlocksShareOneSource(t *testing.T) {
	large := []byte(strings.Repeat("a line\n", 570_000))
	compile := func(source, profile string) (compiled result.Compilation, allocated uint64) {
		policy, files := policytest.Block("profile", "p", profile), fstest.MapFS{"0.md": {Data: large}}
		for i := range 1000 {
			name := strings.Replace(source, "N", strconv.Itoa(i), 1)
			policy, files[name] = policy+fmt.Sprintf("file \"f%d\" { source = %q }\n", i, name), files["0.md"]
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		compiled, _ = compiler.Load(policytest.Sources(policy), policytest.Today, compiler.WithFiles(".", files)).Compile()
		runtime.ReadMemStats(&after)
		return compiled, after.TotalAlloc - before.TotalAlloc
	}
	compiled, allocated := compile("0.md", `files = ["f7"]`)
	if got := policytest.FileOf(t, compiled, "p/files/opt/ccfleet/files/f7/0.md"); !slices.Equal(got, large) || allocated > 200<<20 {
		t.Errorf("%d bytes were shipped, and %d MiB allocated", len(got), allocated>>20)
	}
	var hundred string
	for i := range 100 {
		hundred += fmt.Sprintf(`"f%d",`, i)
	}
	compiled, _ = compile("0.md", everySystem+`on "windows" { files = [`+hundred+`] }`)
	policytest.WantErrors(t, compiled, "over-limit")
	compiled, _ = compile("N.md", "")
	policytest.WantErrors(t, compiled, "over-limit")
}
