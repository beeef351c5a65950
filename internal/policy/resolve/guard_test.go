package resolve_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

const (
	guardLocks = "floor = { allowManagedHooksOnly = true, requiredMinimumVersion = \"2.1.345\" }\n"
	massDelete = "rule \"mass\" {\nprogram = \"kubectl\"\nsubcommand = \"delete\"\nflags = [\"--all\", \"-A\"]\nreason = \"By name.\"\n}\n"
	massArg    = `--rule={"name":"mass","program":"kubectl","subcommand":"delete","flags":["--all","-A"],"reason":"By name."}`
)

func guardOf(body string) string { return "guard {\n" + body + "\n}\n" }

func guardedPair(root, child string) string {
	return "profile \"root\" {\nabstract = true\n" + guardLocks + root + "}\nprofile \"child\" {\nextends = \"root\"\n" + child + "\n}\n"
}

func lifting(drop string) string {
	return "exception \"e\" {\nprofiles = [\"child\"]\nreason = \"r\"\nexpires = \"2030-01-01\"\ndrop = { guard = " + drop + " }\n}\n"
}

// guardArgs returns the arguments of the child's last PreToolUse hook, or nil if it has no hook.
func guardArgs(t testing.TB, compiled result.Compilation) []string {
	t.Helper()
	var settings struct {
		Hooks struct {
			PreToolUse []struct{ Hooks []struct{ Args []string } }
		}
	}
	if err := json.Unmarshal(policytest.FileOf(t, compiled, "child/managed-settings.json"), &settings); err != nil {
		t.Fatal(err)
	}
	if groups := settings.Hooks.PreToolUse; len(groups) > 0 {
		return append([]string{}, groups[len(groups)-1].Hooks[0].Args...)
	}
	return nil
}

func TestGuardHookFailsClosed(t *testing.T) {
	own := `managed = { hooks = { PreToolUse = [{ matcher = "Edit", hooks = [{ type = "command", command = "/opt/audit" }] }] } }` + "\n"
	policytest.WantValue(t, policytest.Compile(t, guardedPair(own+guardOf(`block = ["sudo"]`), "")),
		"child/managed-settings.json", "hooks.PreToolUse", `[
		{"matcher": "Edit", "hooks": [{"type": "command", "command": "/opt/audit"}]},
		{"matcher": "Bash|PowerShell|Monitor", "hooks": [
			{"type": "command", "command": "/opt/ccfleet/bin/ccfleet-guard", "args": ["--block=sudo"],
			 "timeout": 10, "onFailure": "block"}]}]`)
}

func TestGuardArguments(t *testing.T) {
	defaultsBut := func(skipped string, more ...string) (args []string) {
		for _, name := range slices.Sorted(slices.Values(guard.Default().Block)) {
			if name != skipped {
				args = append(args, "--block="+name)
			}
		}
		return append(args, more...)
	}
	sudo := guardOf(`block = ["sudo"]`)
	for name, c := range map[string]struct {
		root, child, warnings string
		want                  []string
	}{
		"empty block":      {root: "guard {}\n", want: defaultsBut("")},
		"defaults but one": {root: guardOf("block = [\"$defaults\"]\nask = [\"sudo\"]"), want: defaultsBut("sudo", "--ask=sudo")},
		"a default lifted": {root: "guard {}\n" + lifting(`{ block = ["shred"] }`), want: defaultsBut("shred")},
		"empty list":       {root: guardOf("block = []")},
		"repeats":          {root: guardOf(`block = ["sudo", "sudo"]`), child: sudo, want: []string{"--block=sudo"}},
		"child adds":       {root: sudo, child: guardOf(`block = ["shred"]`), want: []string{"--block=shred", "--block=sudo"}},
		"child tightens": {
			root: guardOf(`ask = ["sudo"]`), child: sudo + `drop = { guard = { ask = true } }`, want: []string{"--block=sudo"},
		},
		"block beats ask": {root: sudo, child: guardOf(`ask = ["sudo"]`), want: []string{"--block=sudo"}, warnings: "no-effect"},
		"softened": {
			root: sudo + lifting(`{ block = ["sudo"] }`), child: guardOf(`ask = ["sudo"]`), want: []string{"--ask=sudo"},
		},
		"last rule lifted":   {root: sudo + lifting(`{ block = ["sudo"] }`)},
		"whole guard lifted": {root: sudo + lifting("true")},
		"only help":          {root: guardOf(`help = "Ask"`), want: defaultsBut("", `--help-line="Ask"`)},
		"help stays text": {
			root: guardOf(`block = ["sudo"]` + "\n" + `help = "$${HOME} \"%PATH%\" \\\n<b>"`),
			want: []string{"--block=sudo", `--help-line="\u0024{HOME} \"%PATH%\" \\\n\u003cb\u003e"`},
		},
		"a child's help adds no rule": {
			root: guardOf("ask = [\"sudo\"]\nhelp = \"Ask\""), child: guardOf(`help = "Call"`),
			want: []string{"--ask=sudo", `--help-line="Call"`},
		},
		"help emptied":    {root: guardOf(`help = "Ask"`), child: guardOf(`help = ""`), want: defaultsBut("")},
		"help dropped":    {root: guardOf(`help = "Ask"`), child: `drop = { guard = { help = true } }`, want: defaultsBut("")},
		"own rule blocks": {root: guardOf(massDelete), want: []string{"--block=mass", massArg}},
		"own rule asks":   {root: guardOf("ask = [\"mass\"]\n" + massDelete), want: []string{"--ask=mass", massArg}},
		"own rule tightened": {
			root: guardOf("ask = [\"mass\"]\n" + massDelete), child: guardOf(`block = ["mass"]`), want: []string{"--block=mass", massArg},
		},
		"own rule lifted":     {root: guardOf(massDelete) + lifting(`{ block = ["mass"] }`)},
		"its definition, too": {root: guardOf(massDelete) + lifting(`{ rule = { mass = true } }`)},
		"one of its flags too": {
			root: guardOf(massDelete) + lifting(`{ rule = { mass = { flags = ["-A"] } } }`),
			want: []string{"--block=mass", strings.Replace(massArg, `,"-A"`, "", 1)},
		},
	} {
		t.Run(name, func(t *testing.T) {
			compiled := policytest.Compile(t, guardedPair(c.root, c.child))
			got := guardArgs(t, compiled)
			if _, err := guard.ParseArgs(got); err != nil || !slices.Equal(got, c.want) || (got == nil) != (c.want == nil) {
				t.Errorf("got %q (%v), want %q", got, err, c.want)
			}
			if warnings := strings.Join(policytest.ChecksOf(compiled.Diagnostics, "warning"), " "); warnings != c.warnings {
				t.Errorf("warnings %q, want %q", warnings, c.warnings)
			}
		})
	}
}

func TestGuardFaults(t *testing.T) {
	for name, c := range map[string]struct{ root, child, want string }{
		"misspelt rule":     {root: guardOf(`block = ["force_push"]`), want: "unknown-name"},
		"misspelt ask":      {child: guardOf(`ask = ["sodo"]`), want: "unknown-name"},
		"misspelt list":     {root: guardOf(`deny = ["sudo"]`), want: "invalid-block"},
		"no reason":         {root: guardOf("rule \"r\" {\nprogram = \"p\"\n}"), want: "invalid-block"},
		"no name":           {root: guardOf(strings.Replace(massDelete, `"mass"`, "", 1)), want: "invalid-block"},
		"defined twice":     {root: guardOf(massDelete + massDelete), want: "duplicate-name"},
		"built-in name":     {root: guardOf(strings.Replace(massDelete, "mass", "sudo", 1)), want: "invalid-guard"},
		"flag without dash": {root: guardOf(strings.Replace(massDelete, "--all", "all", 1)), want: "invalid-guard"},
		"too long":          {root: guardOf(strings.Replace(massDelete, "By name.", strings.Repeat("x", 20_000), 1)), want: "over-limit"},
		"part dropped":      {root: guardOf(massDelete) + lifting(`{ rule = { mass = { program = true } } }`), want: "invalid-guard"},
		"block dropped":     {root: "guard {}\n", child: `drop = { guard = { block = ["sudo"] } }`, want: "floor-violation"},
		"ask dropped":       {root: guardOf(`ask = ["sudo"]`), child: `drop = { guard = true }`, want: "floor-violation"},
		"rule redefined": {
			root: guardOf(massDelete), child: guardOf(strings.Replace(massDelete, "kubectl", "other", 1)), want: "floor-violation",
		},
		"rule dropped":   {root: guardOf(massDelete), child: `drop = { guard = { rule = true } }`, want: "floor-violation"},
		"hooks disabled": {root: "guard {}\nmanaged = { disableAllHooks = true }\n", want: "guard-disabled"},
	} {
		t.Run(name, func(t *testing.T) {
			policytest.WantErrors(t, policytest.Compile(t, guardedPair(c.root, c.child)), c.want)
		})
	}
}

func TestGuardWarnsOfEachWayRound(t *testing.T) {
	for settings, want := range map[string][]string{
		``:                                   {"allowManagedHooksOnly", "requiredMinimumVersion"},
		`requiredMinimumVersion = "2.1.345"`: {"allowManagedHooksOnly"},
		`requiredMinimumVersion = "2.1.240", allowManagedHooksOnly = true`: {"requiredMinimumVersion"},
		`requiredMinimumVersion = "2.1.316", allowManagedHooksOnly = true`: nil,
	} {
		var got []string
		for _, d := range policytest.Compile(t, "profile \"p\" {\nguard {}\nmanaged = { "+settings+" }\n}").Diagnostics {
			if d.Check == "guard-can-be-bypassed" {
				got = append(got, d.Key)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", settings, got, want)
		}
	}
}

// Whatever a descendant does, either the build fails or its hook still blocks what the floor's guard does.
func TestNoGuardCanBeWeakened(t *testing.T) {
	drops := []string{
		"true", "{ block = true }", `{ block = ["sudo"] }`, "{ rule = true }", `{ rule = { mass = { flags = ["-A"] } } }`, "{ ask = true }",
	}
	bodies := []string{
		`ask = ["sudo", "mass"]`, `block = ["sudo", "shred"]`, "block = []",
		massDelete, strings.Replace(massDelete, "delete", "get", 1), "",
	}
	built := 0
	rapid.Check(t, func(r *rapid.T) {
		child, drop := guardOf(rapid.SampledFrom(bodies).Draw(r, "guard")), rapid.SampledFrom(drops).Draw(r, "drop")
		child += rapid.SampledFrom([]string{"", fmt.Sprintf("drop = { guard = %s }", drop), lifting(drop)}).Draw(r, "route")
		compiled := policytest.Compile(t, guardedPair(guardOf("block = [\"sudo\"]\nask = [\"shred\"]\n"+massDelete), child))
		if compiled.Files == nil {
			return
		}
		built++
		config, err := guard.ParseArgs(guardArgs(t, compiled))
		for command, least := range map[string]guard.Action{
			"sudo id": guard.Block, "kubectl delete pods -A": guard.Block, "shred x": guard.Ask,
		} {
			if got := config.Judge(guard.Call{Tool: "Bash", Command: command}).Action; err != nil || got < least {
				r.Fatalf("%s: %s (%v)", command, got, err)
			}
		}
	})
	if built < 10 || built > 90 {
		t.Errorf("%d of 100 policies built, which shows too little", built)
	}
}
