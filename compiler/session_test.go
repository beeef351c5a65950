package compiler_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

// versions are the texts that each file can have. The first ones make a valid policy, and each other one changes some finding, mostly in
// another file. An empty text is a file that is not there.
var versions = map[string][]string{
	"fleet.hcl": {`fleet { root = "base" }`, "", `fleet { extra_keys = ["modal"] }`, `fleet { max_exception_days = 3 }`, "fleet {"},
	"base.hcl": {
		baseWith(""), "\n" + baseWith(""), baseWith(`delegate = ["model", "apiKeyHelper"]`),
		baseWith(`ignore "broad-allow" { reason = "x" }`),
		baseWith(policytest.ExceptionFor(`drop = { model = true }`)), baseWith(policytest.ExceptionFor(`waive = ["helps"]`)),
		baseWith(`on "windows" { managed = { modal = 1 } }`), baseWith(`variants = ["go", "own"]`),
		baseWith(`test "t" { deny = ["Bash(go test)"] }`), baseWith("oops ="),
		baseWith(policytest.Block("on", "windows", `test "w" { allow = ["Bash(a)"] }`)),
		baseWith(policytest.Block("ban", "b", `reason = "x"`, `commands = ["go test"]`)),
	},
	"approved/a.hcl": {
		`fragment "go" { managed = { permissions = { allow = ["Bash(go test *)"] } } }`, "",
		`fragment "go" { managed = { permissions = { allow = local.rules } } }`, `fragment "go" { include = ["own"] }`,
	},
	"approved/b.hcl": {
		`fragment "helper" { managed = { apiKeyHelper = "/bin/key" } }`, "", `fragment "helper" { include = ["own"] }`,
		policytest.Block("fragment", "helper", `test "helps" { deny = ["Bash(sudo x)"] }`), `fragment "go" {}`,
	},
	"own.hcl": {
		`fragment "own" {}`, `fragment "own" { managed = { apiKeyHelper = "/bin/key" } }`,
		`fragment "own" { files = ["notes"] }`, "fragment {",
	},
	"names.hcl": {
		`locals { rules = ["Bash(ls)"] }`, `locals { rules = ["Bash(*)"] }`, `locals { rule = shell(["ls"]) }`, "locals {",
	},
	"file.hcl": {
		`file "notes" { source = "notes" }`, policytest.Block("file", "notes", `source = "notes"`, `to = ".claude/skills/notes"`), "",
	},
	"notes/SKILL.md": {"Notes", "", "\xff"},
	"notes/other.md": {"More"},
	"p.hcl": {
		childWith("p", ""), childWith("p", `managed = { model = "haiku" }`), childWith("p", `managed = { apiKeyHelper = "/bin/key" }`),
		childWith("p", `include = ["go", "own"]`), childWith("p", `targets = ["windows"]`), childWith("p", "abstract = true"), "",
		childWith("p", `managed = { permissions = { allow = local.rules, deny = shell(["rm *"]) } }`), childWith("p", `files = ["notes"]`),
		childWith("p", `managed = { modal = 1, permissions = { allow = ["Bash(*)"] } }`), `profile "p" { extends = "q" }`,
	},
	"q.hcl": {
		`profile "q" { extends = "p" }`, childWith("q", `managed = { apiKeyHelper = "/bin/key" }`), `profile "q" { extends = "r" }`,
		childWith("q", `include = ["helpr"]`), childWith("p", ""), `profile "q" {}`,
	},
	"who.hcl": {"", "assignments {\nassign \"p\" {}\n}", "assignments {\nassign \"q\" { under = \"p\" }\n}"},
}

func baseWith(more string) string {
	return policytest.Block("profile", "base", "abstract = true", `approve = ["approved"]`, `floor = { model = "opus" }`, more)
}

func childWith(name, more string) string {
	return policytest.Block("profile", name, `extends = "base"`, more)
}

func TestASessionGivesWhatAFreshValidationDoes(t *testing.T) {
	var session compiler.Session
	names, random := slices.Sorted(maps.Keys(versions)), rand.New(rand.NewPCG(1, 1))
	chosen, today, checks := map[string]int{}, policytest.Today, map[string]bool{}
	for range 4000 {
		// A few files differ at a time, since one fault can stop every check.
		if name := names[random.IntN(len(names))]; random.IntN(5) == 0 {
			today = policytest.Today.AddDate(0, random.IntN(8), 0)
		} else if len(chosen) < 5 || chosen[name] > 0 {
			chosen[name] = random.IntN(len(versions[name]))
		} else {
			delete(chosen, slices.Sorted(maps.Keys(chosen))[random.IntN(len(chosen))])
		}
		sources, files := []compiler.Source{}, fstest.MapFS{}
		for _, name := range names {
			if text := []byte(versions[name][chosen[name]]); len(text) > 0 && name[len(name)-1] == 'l' {
				sources = append(sources, compiler.Source{Path: name, Data: text})
			} else if len(text) > 0 {
				files[name] = &fstest.MapFile{Data: text}
			}
		}
		_, want, _ := compiler.Load(sources, today, compiler.WithFiles(".", files)).Validate()
		if got := session.Validate(sources, today, ".", files); !cmp.Equal(want, got) {
			t.Fatalf("versions %v (-fresh +session):\n%s", chosen, cmp.Diff(want, got))
		}
		for _, d := range want {
			checks[d.Check] = true
		}
	}
	if len(checks) < 12 {
		t.Errorf("the edits reached only %v", checks)
	}
}

func TestASessionRepeatsNoWorkForAnotherTeamsEdit(t *testing.T) {
	var session compiler.Session
	session.Validate(policytest.Sources(baseWith(""), childWith("p", ""), childWith("q", "")), policytest.Today, "", nil)
	before := session.Fleet
	session.Validate(policytest.Sources(baseWith(""), childWith("p", ""), childWith("q", "seal = true")), policytest.Today, "", nil)
	parsed := func(i int) bool { return session.Fleet.Declarations.Profiles[i] != before.Declarations.Profiles[i] }
	if p, q := session.Fleet.Profiles[1], session.Fleet.Profiles[2]; parsed(1) || p.Resolved || !parsed(2) || !q.Resolved {
		t.Errorf("parsed again: p %v, q %v; resolved again: p %v, q %v", parsed(1), parsed(2), p.Resolved, q.Resolved)
	}
}
