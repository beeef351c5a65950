package lsp

import (
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/protocol"
)

type item struct {
	Label, Documentation string
	TextEdit             protocol.TextEdit
}

func (e *editor) items(at object) []item {
	var list struct{ Items []item }
	e.ask("textDocument/completion", at, &list)
	return list.Items
}

func (e *editor) labels(at object) (labels []string) {
	for _, item := range e.items(at) {
		labels = append(labels, item.Label)
	}
	return labels
}

func (e *editor) hover(at object) string {
	var hover struct{ Contents struct{ Value string } }
	e.ask("textDocument/hover", at, &hover)
	return hover.Contents.Value
}

const newFile, settings = "profiles/new.hcl", ".claude/settings.json"

// fileFor returns the settings file for JSON, and otherwise a new file of the policy.
func fileFor(text string) string {
	if strings.HasPrefix(text, "{") {
		return settings
	}
	return newFile
}

func TestCompletion(t *testing.T) {
	const in = "profile \"x\" {\n  "
	e := start(t, smallPolicy())
	// A word after "-" must not be offered, and no word at all means that nothing is.
	for text, words := range map[string]string{
		"|":                                  "profile fragment fleet locals -extends",
		"pro|":                               "profile",
		in + "|\n}":                          "extends managed protect test -profile -model",
		in + "extends = \"|":                 "base web -go",
		in + "extends = |\n}":                "base",
		in + "include = [\"go\", \"|\"]\n}":  "go -base",
		in + "files = [|":                    "notes",
		in + "targets = [\"|":                "ansible macos",
		in + "abstract = |":                  "true false",
		in + "on \"|":                        "macos",
		in + "on \"macos\" {\n |":            "managed drop -extends",
		in + "ignore \"|":                    "unknown-key",
		in + "delegate = [\"permissions.|":   "permissions.allow",
		in + "guard { block = [\"|":          "force-push no-deploy",
		in + "test \"t\" { mode = \"|":       "plan",
		in + "managed = { |":                 "permissions allowManagedHooksOnly -deny -extends",
		in + "user = { |":                    "permissions -allowManagedHooksOnly",
		in + "floor = { model = \"x\", per|": "permissions",
		in + "managed = { permissions = { deny = [\"a\"]\n |":              "allow defaultMode -model",
		in + "managed = { permissions = { defaultMode = \"|":               "plan acceptEdits",
		in + "managed = { sandbox = { enabled = |":                         "true false",
		in + "managed = { hooks = { |":                                     "PreToolUse -*",
		in + "managed = { hooks = { Stop = [{ hooks = [{ |":                "type command",
		in + "managed = { env = { |":                                       "DISABLE_TELEMETRY",
		in + "drop = { user = { |":                                         "model",
		in + "drop = { guard = { block = [\"|":                             "force-push",
		in + "mcp = { docs = { |":                                          "url command",
		in + "managed = { model = local.|":                                 "hosts -notes",
		in + "managed = { model = \"a ${join(\",\", local.h|":              "hosts",
		in + "managed = { model = \"${file.|}\" }":                         "notes",
		in + "managed = { permissions = { deny = sh|":                      "shell",
		in + "description = \"open\n  managed = { sandbox = { |":           "enabled",
		in + "description = <<E\n  { [ \"\n  E\n  |":                       "extends",
		in + "managed = { a = [\nprofile \"y\" {\n  extends = \"|":         "x base",
		in + "extends = \"|\n}\nprofile \"later\" {}":                      "later",
		"assignments {\n  assign \"|":                                      "web",
		"fleet {\r\n  # root = \"x\r\n  root = \"|":                        "base",
		in + "extends = \"base\"|":                                         "",
		in + "# a comment |":                                               "",
		in + "description = \"|":                                           "",
		in + "description = <<E\n  |":                                      "",
		"profile \"|":                                                      "",
		`{"permissions": {"|`:                                              "deny -model",
		`{"model": "${A:-b}", "permissions":` + "\n" + `{"defaultMode": |`: "plan",
		`{|}`: "model -allowManagedHooksOnly",
	} {
		labels := e.labels(e.write(fileFor(text), text))
		for word := range strings.FieldsSeq(words) {
			if unwanted, isUnwanted := strings.CutPrefix(word, "-"); slices.Contains(labels, unwanted) == isUnwanted {
				t.Errorf("%q: want %s, and got %.300q", text, word, strings.Join(labels, " "))
			}
		}
		if words == "" && labels != nil {
			t.Errorf("%q: %v", text, labels)
		}
	}
}

func TestACompletionReplacesTheWordAndAddsQuotes(t *testing.T) {
	e := start(t, smallPolicy())
	for _, c := range [][3]string{
		{`profile "😀" { extends = b| }`, "base", `profile "😀" { extends = "base" }`},
		{`profile "x" { extends = "b|xx" }`, "base", `profile "x" { extends = "base" }`},
		{`profile "x" { user = local.|`, "hosts", `profile "x" { user = local.hosts`},
		{`{mo|}`, "model", `{"model"}`},
		{`{"mo|"}`, "model", `{"model"}`},
	} {
		name := fileFor(c[0])
		for _, item := range e.items(e.write(name, c[0])) {
			if item.Label == c[1] {
				e.apply(name, []protocol.TextEdit{item.TextEdit})
			}
		}
		if e.buffers[name] != c[2] {
			t.Errorf("%s became %s", c[0], e.buffers[name])
		}
	}
}

func TestHover(t *testing.T) {
	const in = "profile \"x\" {\n  extends = \"web\"\n  "
	e := start(t, smallPolicy())
	for text, parts := range map[string][]string{
		in + "ma|naged = {}\n}":                                   {"Managed settings"},
		in + "managed = { permissions = { default|Mode = 1 } }":   {"permissions.defaultMode", "acceptEdits"},
		in + "managed = { env = { DISABLE_|TELEMETRY = \"1\" } }": {"DISABLE_TELEMETRY"},
		in + "guard { block = [\"force-|push\"] }":                {"force-push"},
		in + "ignore \"unknown-|key\" {}":                         {"unknown-key"},
		in + "floor = { permissions = { deny = she|ll([]) } }":    {"shell(LIST)"},
		`{"permissions": {"de|ny": []}}`:                          {"permissions.deny"},
		`profile "|x" { extends = "web" }`:                        {`extends "web", at teams/web.hcl:1`, "includes: go", "floor: model"},
		`profile "x" { extends = "ba|se" }`:                       {"For everyone"},
		in + "test \"t\" { allow = [\"Bash(sudo |ls)\"] }\n}":     {"deny in default mode", "Bash(sudo *)", "base.hcl:12"},
		in + "targets = [\n  test \"t\" {\n    mode = \"plan\"\n    deny = [\"Read(a)\", \"Bash(go |test x)\"]\n  }\n}": {"in plan mode"},
		"fragment \"f\" {\n  test \"t\" { deny = [\"Bash(sudo |ls)\"] }\n}\n" + in + "include = [\"f\"]\n}":             {"deny in"},
		in + "# the mo|del":                     nil,
		in + "managed = { nothing|Like = 1 } }": nil,
	} {
		got := e.hover(e.write(fileFor(text), text))
		if (parts == nil) != (got == "") || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(got, part) }) {
			t.Errorf("%q: want %q, and got:\n%s", text, parts, got)
		}
	}
}

func TestDefinitionsAndReferences(t *testing.T) {
	e := start(t, smallPolicy())
	e.open(webFile)
	e.open(baseFile)
	e.set(newFile, `profile "new" {
  extends = "base" # "base"
  files   = ["notes"]
  managed = { claudeMd = "${file.notes.text} local.hosts $${local.hosts}", model = "base" }
  exception "e" { profiles = ["web.go"] }
}`)
	places := func(method string, at object, withDeclaration bool) string {
		var found []protocol.Location
		at["context"] = object{"includeDeclaration": withDeclaration}
		e.ask(method, at, &found)
		var all []string
		for _, place := range found {
			name := e.name(string(place.URI))
			all = append(all, name[strings.LastIndexByte(name, '/')+1:]+" "+e.textAt(name, place.Range))
		}
		slices.Sort(all)
		return strings.Join(all, ", ")
	}
	for _, c := range [][4]string{
		{webFile, `"base"`, "base.hcl base", "base.hcl base, new.hcl base, web.hcl base"},
		{webFile, `"go"`, "base.hcl go", "web.hcl go"},
		{webFile, "local.hosts", "base.hcl hosts", "web.hcl hosts"},
		{baseFile, "hosts", "base.hcl hosts", "web.hcl hosts"},
		{baseFile, "no-deploy", "base.hcl no-deploy", "base.hcl no-deploy"},
		{newFile, "notes.text", "base.hcl notes", "new.hcl notes, new.hcl notes"},
		{newFile, "web.go", "web.hcl web", "new.hcl web.go"},
		{newFile, "managed", "", ""},
	} {
		at := e.on(c[0], c[1])
		definition, uses := places("textDocument/definition", at, false), places("textDocument/references", at, false)
		if both := places("textDocument/references", at, true); definition != c[2] || uses != c[3] || c[2] != "" && len(both) <= len(uses) {
			t.Errorf("%s: defined at %q, used at %q, both %q", c[1], definition, uses, both)
		}
	}
}

func TestFormatting(t *testing.T) {
	e := start(t, smallPolicy())
	for text, want := range map[string]string{
		"profile \"x\" {\nextends=\"😀\"\n}\n":               "profile \"x\" {\n  extends = \"😀\"\n}\n",
		"\ufeffprofile   \"x\" {\r\nextends=\"b\"\r\n}\r\n": "\ufeffprofile \"x\" {\r\n  extends = \"b\"\r\n}\r\n",
		"profile \"x\" {\nextends=":                         "profile \"x\" {\nextends=",
		`{"model":1}`:                                       `{"model":1}`,
	} {
		var edits []protocol.TextEdit
		name := fileFor(text)
		e.ask("textDocument/formatting", e.write(name, text), &edits)
		if e.apply(name, edits); e.buffers[name] != want {
			t.Errorf("%q became %q", text, e.buffers[name])
		}
	}
}

func TestAFixRemovesItsFinding(t *testing.T) {
	for _, c := range [][3]string{
		{`managed = { permission = {} }`, "permission", "permissions"},
		{`manged = {}`, "manged", "managed"},
		{`protet {}`, "protet", "protect"},
		{`include = ["goo"]`, "goo", "go"},
		{`targets = ["ansibel"]`, "ansibel", "ansible"},
		{`guard { block = ["force-psh"] }`, "force-psh", "force-push"},
		{`ignore "unknown-variabl" { reason = "x" }`, "variabl", "variable"},
		{`user = { companyAnnouncements = local.host }`, "host", "hosts"},
		{`user = { companyAnnouncements = distinc([]) }`, "distinc", "distinct"},
		{`forbid = ["permissions.alow"]`, "alow", "allow"},
		{`managed = { permissions = { defaultMode = "plann" } }`, "plann", "plan"},
		{`managed = { permissions = { deny = ["Bsh(rm *)"] } }`, "Bsh", "Bash"},
		{`managed = { permissions = { deny = "Bash(rm *)" } }`, `"Bash(rm *)"`, `["Bash(rm *)"]`},
		{`managed = { permissions = { deny = ["Write(😀$${x})"] } }`, "Write", "Edit"},
		{`managed = { permissions = { disableAutoMode = true } }`, "true", `"disable"`},
		{`managed = { autoMode = { hard_deny = ["Never deploy"] } }`, "[", `["$defaults", `},
		{`managed = { env = { DISABLE_TELEMETRI = "1" } }`, "TRI", "TRY"},
		{"{\r\n  \"model\": \"x\",\r\n}\r\n", ",", ""},
		{`{"permissions": {"deny": ["Write(.env)"]}}`, "Write", "Edit"},
		{`{"permissions": {"alow": []}}`, "alow", "allow"},
		// What is computed has no place to be mended.
		{`managed = { permissions = { deny = [for tool in ["Write"] : "${tool}(a)"] } }`, "", ""},
	} {
		t.Run(c[0], func(t *testing.T) {
			e, name, text := start(t, smallPolicy()), fileFor(c[0]), c[0]
			if name == newFile {
				text = "profile \"x\" {\n  extends = \"base\"\n  " + text + "\n}\n"
			}
			at := e.write(name, text)
			if len(e.marks()) == 0 {
				t.Fatal("there is no finding")
			}
			var actions []struct{ Edit protocol.WorkspaceEdit }
			at["range"] = e.findings[name][slices.IndexFunc(e.findings[name], func(f finding) bool { return f.Severity <= 2 })].Range
			if e.ask("textDocument/codeAction", at, &actions); len(actions) > 0 {
				for _, edits := range actions[0].Edit.Changes {
					e.apply(name, edits)
				}
			}
			if e.buffers[name] != strings.Replace(text, c[1], c[2], 1) {
				t.Errorf("it became %s: %v", e.buffers[name], e.findings[name])
			} else if c[1] != "" {
				e.wantMarks()
			}
		})
	}
}
