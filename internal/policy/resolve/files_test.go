package resolve_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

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
