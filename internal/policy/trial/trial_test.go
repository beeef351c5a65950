package trial_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

func TestTestBlocks(t *testing.T) {
	const (
		denies = `managed = { permissions = { deny = ["Bash(sudo *)"], allow = ["Bash(make *)"] } }`
		drops  = `drop = { permissions = { deny = true, allow = true } }`
		child  = `extends = "a"`
	)
	test := func(lines ...string) string { return policytest.Block("test", "t", lines...) }
	waiver := policytest.Block("exception", "e", `profiles = ["b"]`, `reason = "r"`, `expires = "2030-01-01"`, `waive = ["t"]`)
	for name, c := range map[string]struct {
		a, b []string
		want string
	}{
		"holds": {
			a: []string{denies, test(`deny = ["Bash(ls && sudo id)"]`, `allow = ["Bash(make x)"]`, `ask = ["Bash(go)"]`)},
		},
		"fails": {a: []string{denies, test(`deny = ["Bash(sh -c 'sudo id')"]`)}, want: "test-failed"},
		"deny needs every mode": {
			a: []string{`managed = { permissions = { defaultMode = "dontAsk" } }`, test(`deny = ["Bash(go)"]`)}, want: "test-failed",
		},
		"or the one named": {a: []string{test(`mode = "dontAsk"`, `deny = ["Bash(go)"]`)}},
		"unknown fails":    {a: []string{test(`allow = ["LSP"]`)}, want: "test-failed"},
		"snippets unseen":  {a: []string{`user = { permissions = { allow = ["Bash(go)"] } }`, test(`ask = ["Bash(go)"]`)}},
		"snippets seen": {
			a: []string{`user = { permissions = { allow = ["Bash(go)"] } }`, test(`with = ["user"]`, `allow = ["Bash(go)"]`)},
		},
		"sees the guard": {
			a: []string{`guard { ask = ["force-push"] }`, test(`mode = "dontAsk"`, `ask = ["Bash(git -C . push -f)"]`)},
		},
		"deny is inherited":    {[]string{denies, test(`deny = ["Bash(sudo id)"]`)}, []string{child, drops}, "test-failed"},
		"allow is not":         {[]string{denies, test(`allow = ["Bash(make x)"]`)}, []string{child, drops}, ""},
		"waived by its author": {[]string{denies, test(`deny = ["Bash(sudo id)"]`), waiver}, []string{child, drops}, ""},
		"not by a namesake": {
			[]string{denies, test(`deny = ["Bash(sudo id)"]`)}, []string{child, drops, test(`ask = ["Bash(go)"]`), waiver}, "test-failed",
		},
		"abstract, through children": {[]string{`abstract = true`, test(`deny = ["Bash(sudo id)"]`)}, []string{child, denies}, ""},
		"abstract's own cases run":   {[]string{`abstract = true`, test(`allow = ["Bash(go)"]`)}, []string{child}, "test-failed"},
		"not a call":                 {a: []string{test(`deny = ["bash(x)"]`)}, want: "invalid-test"},
		"no calls":                   {a: []string{test()}, want: "invalid-test"},
		"no such mode":               {a: []string{test(`mode = "fast"`, `ask = ["Bash(go)"]`)}, want: "invalid-test"},
		"no such snippet":            {a: []string{test(`with = ["local"]`, `ask = ["Bash(go)"]`)}, want: "invalid-test"},
	} {
		t.Run(name, func(t *testing.T) {
			policytest.WantErrors(t,
				policytest.Compile(t, policytest.Block("profile", "a", c.a...), policytest.Block("profile", "b", c.b...)), c.want)
		})
	}
}

// Without an exception, what a floor's deny rule or guard matches is denied by every descendant, in every mode.
func TestFloorLaw(t *testing.T) {
	floor := policytest.Block("profile", "root", `abstract = true`,
		`guard { block = ["force-push"] }`, `protect { write = ["config/prod"] }`,
		`floor = { permissions = { deny = ["Bash(sudo *)", "Read(*.pem)", "Edit(docs/*)", "WebFetch(domain:*.example.org)"] } }`)
	calls := []string{
		"Bash(sudo id)", "Read(keys/a.pem)", "Bash(cat a.pem)", "Write(docs/a.md)",
		"Edit(config/prod/db.yml)", "WebFetch(a.example.org)", "Bash(git -C . push -f)",
	}
	moves := rapid.SampledFrom([]string{
		`permissions = { allow = ["Bash(sudo *)", "Read", "Edit(**)", "WebFetch", "Bash(git *)"] }`,
		`permissions = { ask = ["Bash", "Read(*.pem)"] }`,
		`permissions = { ask = ["Bash(sudo id)"] }`, `permissions = { ask = ["Bash(sudo id:*)"] }`,
		`permissions = { ask = ["Bash(sudo id *)", "Bash(make)"] }`,
		`permissions = { deny = ["Read(!a.pem)"] }`, `permissions = { deny = ["Read(!*.PEM)"] }`,
		`permissions = { deny = ["Edit(!docs/a.md)"] }`, `permissions = { deny = ["Edit(!a.*)"] }`,
		`permissions = { deny = ["Edit(!prod)"] }`, `permissions = { deny = ["Read(!keys/)"] }`,
		`permissions = { deny = ["Read(!b.txt)"] }`, `permissions = { defaultMode = "acceptEdits" }`,
		`disableAllHooks = true`, `permissions = { additionalDirectories = ["/"] }`,
		`sandbox = { enabled = true, autoAllowBashIfSandboxed = true }`, ``,
	})
	drops := rapid.SampledFrom([]string{``, ``, ``, ``, `permissions = { deny = ["Read(*.pem)"] }`, `guard = true`, `protect = true`})
	built := 0
	rapid.Check(t, func(r *rapid.T) {
		policy, parent := floor, "root"
		for i := range rapid.IntRange(1, 2).Draw(r, "depth") {
			policy += policytest.Block("profile", fmt.Sprint("p", i), `extends = "`+parent+`"`, "drop = { "+drops.Draw(r, "drop")+" }",
				rapid.SampledFrom([]string{"managed", "floor", "user", "project"}).Draw(r, "where")+" = { "+moves.Draw(r, "move")+" }")
			parent = fmt.Sprint("p", i)
		}
		if policytest.Compile(t, policy).Files == nil {
			return
		}
		built++
		for _, call := range calls {
			for _, mode := range catalog.Modes {
				answer, err := policytest.Load(policy).Explain(parent,
					compiler.Question{Call: call, Mode: string(mode), With: []string{"user", "project"}})
				if err != nil || answer.Verdict != "deny" {
					r.Fatalf("%s in %s: %+v %v\n%s", call, mode, answer, err, policy)
				}
			}
		}
	})
	if built < 10 || built > 90 {
		t.Errorf("%d of the policies built, too few or too many to show anything", built)
	}
}
