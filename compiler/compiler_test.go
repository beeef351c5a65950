package compiler_test

import (
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

func TestEveryFaultIsReportedOnce(t *testing.T) {
	result := policytest.Compile(t, policytest.Family(`managed = { modell = "x" }`, `managed = { model = null }`),
		`profile "q" { extends = "base" }`, `profile "r" { extends = "nobody" }`, `profile "s" {`)
	policytest.WantErrors(t, result, "invalid-hcl null-value unknown-key")
	for _, d := range result.Diagnostics {
		if d.Check == "unknown-key" && strings.Join(d.Profiles, " ") != "p q" {
			t.Errorf("%+v, want one finding for p and q", d)
		}
	}
}

func TestExtraKeysPassThrough(t *testing.T) {
	const profile = `profile "p" { managed = { sandbox = { enabled = false, brandNewThing = [1] } } }`
	policytest.WantErrors(t, policytest.Compile(t, profile), "unknown-key")
	policytest.WantValue(t, policytest.Compile(t, profile, `fleet { extra_keys = ["sandbox.brandNewThing"] }`), policytest.ManagedOfP,
		"sandbox.brandNewThing", "[1]")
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
		all := policytest.Sources(policytest.Family("", ""), other)
		whole, _ := compiler.Load(all, time.Time{}).Compile()
		one, err := compiler.Load(all, time.Time{}).Compile("p")
		if err != nil || whole.Files != nil || (one.Files == nil) != blocks {
			t.Errorf("%s: error %v, findings %+v", other, err, one.Diagnostics)
		}
	}
}

func TestALoadedPolicyAnswersEveryCallerAsAFreshOneDoes(t *testing.T) {
	sources, question := starters(t), compiler.Question{Call: "Bash(git push origin main)"}
	answers := func(policy *compiler.Policy) string {
		built, compileErr := policy.Compile()
		explained, explainErr := policy.Explain("team", question)
		audit, reportErr := policy.Report([]string{question.Call})
		tests, _, testErr := policy.Test("ci")
		comparison, diffErr := policy.Diff(policy)
		all, err := json.Marshal([]any{built, explained, audit, tests, comparison})
		if err = errors.Join(err, compileErr, explainErr, reportErr, testErr, diffErr); err != nil || len(built.Files) == 0 {
			t.Errorf("%v: %+v", err, built.Diagnostics)
		}
		return string(all)
	}
	want, shared := answers(compiler.Load(sources, policytest.Today)), compiler.Load(sources, policytest.Today)
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for range 2 {
				if answers(shared) != want {
					t.Error("an earlier question changed an answer")
				}
			}
		})
	}
	callers.Wait()
}
