package permission

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/tree"
)

func TestUnrelatedRulesAndACacheChangeNoDecision(t *testing.T) {
	var unrelated []*Rule
	for i := range 50 {
		unrelated = append(unrelated, ParseRule(fmt.Sprintf("Bash(unrelated%d *)", i), Allow))
	}
	var cache Cache
	for path := range strings.SplitSeq(*tables, ",") {
		for _, c := range readRecorded(t, path) {
			evaluator := c.policy(t)
			want, got := evaluator.Decide(c.Call, c.Mode), cache.Request(evaluator.Allowing(unrelated...), c.Call).In(c.Mode)
			if got.Verdict != want.Verdict || got.Rule != want.Rule {
				t.Errorf("%s: %q: got %s (%s), want %s (%s)", c.ID, c.Call, got.Verdict, got, want.Verdict, want)
			}
		}
	}
}

func TestOneGuardHookUnderTwoMatchers(t *testing.T) {
	hooks := decode(t, `[{"type": "command", "command": "`+guard.UnixPath+`", "args": ["--block=sudo"]}]`)
	call, err := ParseCall("Bash(sudo id)")
	if err != nil {
		t.Fatal(err)
	}
	var cache Cache
	for matcher, want := range map[string]Verdict{"Bash": Deny, "PowerShell": Ask} {
		group := decode(t, `{"matcher": "`+matcher+`"}`).Set("hooks", hooks)
		settings := decode(t, `{}`).Set(catalog.KeyPreToolUse, tree.NewList(group.Origin, group))
		evaluator := NewEvaluator(ExamplePlace, client.ManagedView(catalog.AnySystem, settings))
		if got := cache.Request(evaluator, call).In("default"); got.Verdict != want {
			t.Errorf("under %s: %s (%s)", matcher, got.Verdict, got)
		}
	}
}
