package lsp

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.lsp.dev/protocol"

	"github.com/ccfleet/ccfleet/internal/policy/policytest"
	"github.com/ccfleet/ccfleet/profiles"
)

func TestAnEditToAFloorMarksATeamUntilItIsUndoneOrClosed(t *testing.T) {
	e := start(t, smallPolicy())
	e.open(baseFile)
	e.wantMarks()
	stricter := strings.Replace(base, "model ", "cleanupPeriodDays = 3\nmodel ", 1)
	e.set(baseFile, stricter)
	e.wantMarks(webFile + " floor-violation 7")
	if there := e.findings[webFile][0].RelatedInformation[0].Location; e.textAt(e.name(string(there.URI)), there.Range) != "3" {
		t.Errorf("the related place is %v", there)
	}
	e.set(baseFile, base)
	e.wantMarks()
	e.set(baseFile, stricter)
	e.wantMarks(webFile + " floor-violation 7")
	e.close(baseFile)
	e.wantMarks()
}

func TestFilesThatComeAndGo(t *testing.T) {
	e := start(t, smallPolicy())
	changed := func() { e.tell("workspace/didChangeWatchedFiles", object{"changes": []object{}}) }
	e.set(webFile, strings.Replace(web, `"go"`, `"rust"`, 1))
	e.wantMarks(webFile + ` unknown-name "rust"`)
	e.set("profiles/not/yet/saved.hcl", `fragment "rust" {}`)
	e.wantMarks()
	e.close("profiles/not/yet/saved.hcl")
	e.wantMarks(webFile + ` unknown-name "rust"`)
	e.save("profiles/rust.hcl", "fragment \"rust\" { oops = 1 }")
	changed()
	e.wantMarks("profiles/rust.hcl invalid-block oops")
	if err := os.Remove(e.dir + "/profiles/rust.hcl"); err != nil {
		t.Fatal(err)
	}
	e.set(webFile, web) // an editor that watches nothing
	e.wantMarks()
	if err := os.Rename(e.dir+"/profiles/notes.md", e.dir+"/notes.md"); err != nil {
		t.Fatal(err)
	}
	changed()
	e.wantMarks(baseFile + ` invalid-file "notes.md"`)
	if !slices.Equal(e.asked, []string{"client/registerCapability"}) {
		t.Errorf("the server asked %v", e.asked)
	}
}

func TestAPolicyThatCannotBeReadSaysWhy(t *testing.T) {
	e := start(t, smallPolicy())
	if err := os.Symlink(".", e.dir+"/profiles/loop"); err != nil {
		t.Fatal(err)
	}
	e.open(webFile)
	e.wantMarks(webFile + ` could-not-run profile "web" {`)
}

func TestColumnsAreUTF16(t *testing.T) {
	const line = `managed = { companyAnnouncements = ["😀 👩‍👩‍👧 e` + "\u0301" + `"], modal = "x" }`
	const json = `{"companyAnnouncements": ["😀 👩‍👩‍👧"], "modal": "x"}`
	for name, text := range (files{
		"a/p.hcl": "\ufeffprofile \"p\" { " + line + " }", "b/p.hcl": "profile \"p\" {\r\n" + line + "\r\n}\r\n",
		"untitled:1": "profile \"p\" { " + line + " }", "file:///C%3a/Users/x%20y/profiles/p.hcl": "profile \"p\" { " + line + " }",
		".claude/settings.json": "\ufeff" + json,
	}) {
		e := start(t, nil)
		e.set(name, text)
		marks := e.marks()
		if len(marks) != 1 || !strings.HasPrefix(marks[0], name) || !strings.HasSuffix(strings.Trim(marks[0], `"`), "modal") {
			t.Errorf("%s: %q", name, marks)
		}
	}
}

func TestEveryFileLeadsToItsOwnPolicy(t *testing.T) {
	const (
		top     = "profile \"base\" {\n  abstract = true\n  floor = { model = \"opus\" }\n}\n"
		fleet   = "fleet { root = \"base\" }\n"
		breaks  = "profile \"web\" {\n  extends = \"base\"\n  managed = { model = \"haiku\" }\n}\n"
		obeys   = "profile \"web\" { extends = \"base\" }\n"
		library = "fragment \"go\" {}\n"
	)
	for name, c := range map[string]struct {
		policy, others files
		broken         string
	}{
		"the repository": {files{"base.hcl": top, "teams/web.hcl": breaks, "a/b/go.hcl": library}, nil, "teams/web.hcl"},
		"only folders":   {files{"p/org/base.hcl": top, "p/teams/web/web.hcl": breaks}, nil, "p/teams/web/web.hcl"},
		"profiles": {
			files{"profiles/org/base.hcl": top, "profiles/x/web.hcl": breaks, "profiles/y/z/go.hcl": library, "profiles/l.hcl": ""},
			files{"examples/base.hcl": top, "examples/web.hcl": obeys, "try.hcl": `profile "try" { oops = 1 }`}, "profiles/x/web.hcl",
		},
		"deep": {files{"p/base.hcl": top, "p/a/b/c/d/e/web.hcl": breaks}, nil, "p/a/b/c/d/e/web.hcl"},
		"another lacks a name": {
			files{"a/base.hcl": top + library, "a/web.hcl": breaks},
			files{"b/all.hcl": top + `profile "b" { include = ["go"] }`}, "a/web.hcl",
		},
		"side by side": {files{"a/base.hcl": top, "a/web.hcl": breaks}, files{"b/all.hcl": top + obeys}, "a/web.hcl"},
		"two fleets": {
			files{"profiles/a/base.hcl": fleet + top, "profiles/a/t/web.hcl": breaks}, files{"profiles/b/base.hcl": fleet + top + obeys},
			"profiles/a/t/web.hcl",
		},
		"a fleet above profiles": {files{"p/fleet.hcl": fleet, "p/profiles/all.hcl": top + breaks}, nil, "p/profiles/all.hcl"},
	} {
		for opened := range c.policy {
			t.Run(name+" "+opened, func(t *testing.T) {
				all := maps.Clone(c.policy)
				maps.Copy(all, c.others)
				e := start(t, all)
				e.open(opened)
				e.wantMarks(c.broken + ` floor-violation "haiku"`)
			})
		}
	}
}

func TestOtherProgramsFilesAreLeftAlone(t *testing.T) {
	const unformatted = "locals {\nx=upper(\"a\")\n}\n"
	others := files{
		"profiles/.terraform.lock.hcl": "provider \"a/b\" {\nversion=\"1\"\n}\n", "profiles/image.pkr.hcl": unformatted,
		"profiles/terragrunt.hcl": "locals {\ny=get_env(\"A\")\n}\n", "profiles/main.hcl": "resource \"a\" \"b\" {\nprofile=1\n}\n",
		"profiles/main.tf": unformatted, "infra/env.hcl": unformatted, "infra/broken.hcl": "job \"x\" {", "package.json": "{,",
		".vscode/settings.json": `{"editor.tabSize": 2}`, "app/project.json": `{"$schema": "x", "name": "app", "root": ".", "targets": {}}`,
		"git:/profiles/base.hcl?ref=HEAD": "profile {",
	}
	e := start(t, smallPolicy())
	e.set(webFile, strings.Replace(web, `"go"`, `"gone"`, 1))
	for name, text := range others {
		e.set(name, text)
		for method := range answers {
			var answer any
			if e.ask(method, e.at(name, 0), &answer); answer != nil {
				t.Errorf("%s of %s: %v", method, name, answer)
			}
		}
	}
	e.wantMarks(webFile + ` unknown-name "gone"`)
	for name := range others {
		if _, published := e.findings[name]; published {
			t.Errorf("%s was published", name)
		}
	}
	e.set("profiles/new.hcl", `profil "x" {}`)
	e.wantMarks("profiles/new.hcl invalid-block profil", webFile+` unknown-name "gone"`)
}

func TestSettingsFilesGetLintsFindings(t *testing.T) {
	e := start(t, files{"m/managed-settings.d/10-x.json": `{"modal": "x"}`})
	e.set("m/managed-settings.json", `{"cleanupPeriodDays": "many"}`)
	e.set("m/managed-settings.d/20-new.json", `{"model": "x",}`)
	e.set(".claude/settings.local.json", `{"allowManagedHooksOnly": true}`)
	e.set("out/user.json", `{"model": "x", "cleanupPeriodDay": 3}`)
	e.wantMarks(
		`.claude/settings.local.json wrong-scope "allowManagedHooksOnly"`, `m/managed-settings.d/10-x.json unknown-key "modal"`,
		"m/managed-settings.d/20-new.json invalid-json ,", `m/managed-settings.json wrong-type "many"`,
		`out/user.json unknown-key "cleanupPeriodDay"`)
}

func TestOneSyntaxErrorHidesNothingAndInventsNothing(t *testing.T) {
	const team = `profile "web" {
  extends = "base"
  include = ["go"]
  targets = ["ansible"]
  managed = {
    permissions = {
      deny = [
        "Bash(rm *)",
        "Bash(dd *)",
      ]
    }
    model = "haiku"
  }
  protect {
    read = ["~/.ssh"]
  }
}

profile "data" {
  extends = "base"
  managed = { modal = "x" }
}
`
	for _, c := range []struct {
		old, broken string
		incomplete  bool
	}{
		{`["ansible"]`, `["ansible"`, false}, {`["ansible"]`, ``, false}, {`"ansible"`, `"ansible`, false}, {`(rm *)",`, `(rm *)"`, false},
		{"      ]\n", "", false}, {"    }\n    model", "    model", false}, {"  }\n  protect", "  protect", false}, {"}\n\n", "\n", false},
		{"\"x\" }\n}\n", "\"x\" }\n", false}, {"permissions = {", "permissions =", false}, {"protect {", "protect", false},
		{"  protect {", "  = ? =\n  protect {", false}, {"}\n\n", "}\n}\n", false}, {"  protect {", "  user = {\n  protect {", false},
		{`"base"`, `"ba`, true}, {`["go"]`, `["go" "x"]`, true}, {`"web" {`, `"web {`, true},
	} {
		t.Run(c.broken, func(t *testing.T) {
			e := start(t, smallPolicy())
			e.save("profiles/child.hcl", `profile "child" { extends = "web" }`)
			e.set(webFile, strings.Replace(team, c.old, c.broken, 1))
			marks := e.marks()
			others := slices.DeleteFunc(slices.Clone(marks), func(mark string) bool { return strings.Contains(mark, "invalid-hcl") })
			want := []string{webFile + ` floor-violation "haiku"`, webFile + ` floor-violation "x"`, webFile + " unknown-key modal"}
			if c.incomplete {
				want = want[1:]
			}
			if !slices.Equal(others, want) || len(marks) != len(want)+1 {
				t.Errorf("%q", marks)
			}
		})
	}
	for _, broken := range [][2]string{{`"base" {`, `"base {`}, {`["a.example.com"]`, `[,`}, {`"Use the pipeline"`, `"Use`}} {
		e := start(t, smallPolicy())
		e.set(baseFile, strings.Replace(base, broken[0], broken[1], 1)+web)
		if marks := e.marks(); len(marks) < 1 || slices.ContainsFunc(marks, func(mark string) bool {
			return !strings.Contains(mark, "invalid-hcl") && !strings.Contains(mark, "duplicate-name")
		}) {
			t.Errorf("%s: %q", broken[1], marks)
		}
	}
}

func TestALostLineFailsNoTestOfItsBlock(t *testing.T) {
	const profile = `profile "%s" {
  extends = "base"
  managed = { permissions = { deny = [%s] } }
  test "t" { deny = ["Bash(%[1]s)"] }
}
`
	e := start(t, smallPolicy())
	e.set(webFile, fmt.Sprintf(profile, "typing", `"Bash(typing)`)+fmt.Sprintf(profile, "failing", ""))
	e.wantMarks(webFile+" invalid-hcl", webFile+` test-failed "Bash(failing)"`)
}

func TestFindingsHideSecrets(t *testing.T) {
	const token = "ghp_" + "Zx8Qw3Er7Ty1Ui5Op9As2Df6Gh0Jk4Lm8Nb3"
	e := start(t, smallPolicy())
	e.set(webFile, strings.NewReplacer("7", `"`+token+`"`, "sudo id", "sudo env T="+token).Replace(web))
	all := strings.Join(e.listed(), "\n") + e.hover(e.on(webFile, "Bash(sudo"))
	if strings.Contains(all, token) || !strings.Contains(all, "wrong-type") || !strings.Contains(all, "deny in") {
		t.Error(all)
	}
}

func starters(t *testing.T) files {
	all := files{}
	err := fs.WalkDir(profiles.Starters(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			data, _ := fs.ReadFile(profiles.Starters(), name)
			all["profiles/"+name] = string(data)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// Every prefix is an edit, followed by completion at the cursor. For speed the clock holds the checks up,
// except at a seeded few prefixes, which get every other request too.
func TestTypingTheStarters(t *testing.T) {
	saved := starters(t)
	for seed, name := range slices.Sorted(maps.Keys(saved)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var paused sync.Mutex
			e := startAt(t, saved, func() time.Time {
				paused.Lock()
				defer paused.Unlock()
				return policytest.Today
			})
			text, random := saved[name], rand.New(rand.NewPCG(1, uint64(seed)))
			paused.Lock()
			t.Cleanup(func() { paused.TryLock(); paused.Unlock() })
			e.set(name, "")
			for at, letter := range text {
				e.edit(name, at, at, string(letter))
				cursor := e.at(name, len(e.buffers[name]))
				if e.ask("textDocument/completion", cursor, new(struct{})); random.IntN(400) == 0 {
					paused.Unlock()
					cursor["range"] = protocol.Range{End: cursor["position"].(protocol.Position)}
					for method := range answers {
						e.ask(method, cursor, new(any))
					}
					paused.Lock()
				}
			}
			paused.Unlock()
			if diff := cmp.Diff(e.validated("profiles"), e.listed()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestFindingsFollowValidateThroughRandomEdits(t *testing.T) {
	saved := starters(t)
	e, names, random := start(t, saved), slices.Sorted(maps.Keys(saved)), rand.New(rand.NewPCG(2, 2))
	withFindings := 0
	for range 40 {
		name := names[random.IntN(len(names))]
		lines := strings.SplitAfter(saved[name], "\n")
		at := random.IntN(len(lines))
		e.set(name, strings.Join(slices.Replace(lines, at, at+1, lines[random.IntN(len(lines))]), ""))
		got, want := e.listed(), e.validated("profiles")
		if slices.ContainsFunc(want, func(line string) bool { return strings.Contains(line, " invalid-hcl ") }) {
			got = slices.DeleteFunc(got, func(line string) bool { return strings.HasPrefix(line, name) && !slices.Contains(want, line) })
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("%s\n%s", e.buffers[name], diff)
		}
		withFindings += min(len(want), 1)
		e.set(name, saved[name])
	}
	if withFindings < 12 {
		t.Errorf("only %d edits gave findings", withFindings)
	}
}
