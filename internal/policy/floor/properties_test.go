package floor_test

import (
	"encoding/json"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ccfleet/ccfleet/internal/policy/policytest"
	"github.com/ccfleet/ccfleet/internal/tree"
)

func TestMain(m *testing.M) { policytest.Main(m) }

// Moves that a descendant might make, weakening or not.
var (
	settingMoves = []string{
		`allowManagedHooksOnly = false`, `allowManagedHooksOnly = true`,
		`requiredMinimumVersion = "2.1.99"`, `requiredMinimumVersion = "2.2.0"`,
		`availableModels = ["c"]`, `availableModels = ["a"]`, `permissions = { deny = ["Read(!a.pem)"] }`,
		`permissions = { deny = ["Read(*.pem)", "Bash(sudo *)"] }`,
		`sandbox = { enabled = false }`, `sandbox = { enabled = true }`,
		`sandbox = { excludedCommands = ["x *"] }`, `model = "m"`, `env = { TEAM = "t" }`, ``, ``,
	}
	dropMoves = []string{
		`permissions = true`, `permissions = { deny = ["Bash(sudo *)"] }`, `availableModels = true`, `availableModels = ["a"]`,
		`sandbox = true`, `allowManagedHooksOnly = true`, `protect = true`,
	}
)

// drawChain returns a root with policytest.GuardedFloor and descendants p0, p1, ..., one declaration a text.
// With approval, the root approves the file approved.hcl, whose text is the last.
func drawChain(t *rapid.T, approval bool) []string {
	root, approved, routes := policytest.GuardedFloor, "", 7
	if approval {
		root, routes = root+"approve = [\"approved.hcl\"]\n", 9
	}
	texts, parent := []string{"profile \"root\" {\n" + root + "}\n"}, "root"
	depth := rapid.IntRange(1, 3).Draw(t, "depth")
	for i := range depth {
		name := fmt.Sprint("p", i)
		body := fmt.Sprintf("extends = %q\nabstract = %v\n", parent, i < depth-1 && rapid.Bool().Draw(t, "abstract"))
		move := "{ " + rapid.SampledFrom(settingMoves).Draw(t, "move") + " }\n"
		exception := "exception \"e\" {\nprofiles = [\"" + name + "\"]\ndescendants = true\nreason = \"r\"\nexpires = \"2030-01-01\"\n%s}\n"
		body += rapid.SampledFrom([]string{"", "targets = [\"macos\"]\n"}).Draw(t, "targets")
		on := "on " + rapid.SampledFrom([]string{`"linux"`, `"macos"`, `"linux" "macos"`}).Draw(t, "systems") + " {\n%s}\n"
		drop := "drop = { " + rapid.SampledFrom(dropMoves).Draw(t, "drop") + " }\n"
		onBlock := fmt.Sprintf(on, rapid.SampledFrom([]string{"managed = " + move, "floor = " + move, drop}).Draw(t, "on"))
		switch rapid.IntRange(0, routes).Draw(t, "route") {
		case 0:
			body += "managed = " + move
		case 1:
			body += "floor = " + move
		case 2:
			body += "include = [\"" + name + "\"]\n"
			texts = append(texts, fmt.Sprintf("fragment %q {\nmanaged = local.%[1]s\n}\n", name),
				fmt.Sprintf("locals {\n%s = %s}\n", name, move))
		case 3:
			body += fmt.Sprintf(exception, "managed = "+move)
		case 4:
			body += drop + "managed = " + move
		case 5:
			body += onBlock
		case 6, 7:
			body += "variants = [\"" + name + "\"]\n"
			variant := rapid.SampledFrom([]string{"managed = " + move, onBlock}).Draw(t, "variant")
			texts = append(texts, policytest.Block("fragment", name, variant))
		default:
			body += rapid.SampledFrom([]string{"include", "variants"}).Draw(t, "use") + " = [\"" + name + "\"]\n"
			approved += policytest.Block("fragment", name, rapid.SampledFrom([]string{"managed = " + move, onBlock}).Draw(t, "approved"))
		}
		texts, parent = append(texts, fmt.Sprintf("profile %q {\n%s}\n", name, body)), name
	}
	return append(texts, approved)
}

func TestFileOrderNeverChangesTheOutput(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		texts := drawChain(r, false)
		want := policytest.Compile(t, strings.Join(texts, ""))
		got := policytest.Compile(t, rapid.Permutation(texts).Draw(r, "order")...)
		if !reflect.DeepEqual(got.Files, want.Files) ||
			!slices.Equal(policytest.ChecksOf(got.Diagnostics, "error"), policytest.ChecksOf(want.Diagnostics, "error")) {
			r.Fatalf("got %+v\nwant %+v", got, want)
		}
	})
}

// Whatever descendants do, either the build fails or the output still holds the floor.
func TestNoFloorCanBeWeakened(t *testing.T) {
	built, refused := 0, 0
	rapid.Check(t, func(r *rapid.T) {
		texts := drawChain(r, true)
		approved := texts[len(texts)-1]
		result := policytest.Files{"0.hcl": strings.Join(texts[:len(texts)-1], ""), "approved.hcl": approved}.Compile(t)
		// Only what an approved fragment holds may come through a side door.
		opened := func(has bool, value string) bool { return has && !strings.Contains(approved, value) }
		if violates(result) {
			refused++
		} else if result.Files != nil {
			built++
		}
		for _, file := range result.Files {
			if path.Base(file.Path) != "managed-settings.json" {
				continue
			}
			var s struct {
				AllowManagedHooksOnly  bool
				RequiredMinimumVersion string
				AvailableModels        []string
				Permissions            struct{ Deny []string }
				Sandbox                struct {
					Enabled          bool
					ExcludedCommands []string
				}
			}
			if err := json.Unmarshal(file.Data, &s); err != nil {
				r.Fatal(err)
			}
			deny := slices.Clone(s.Permissions.Deny)
			slices.Reverse(deny)
			pem, cancelled := slices.Index(deny, "Read(*.pem)"), slices.Index(deny, "Read(!a.pem)")
			if !s.AllowManagedHooksOnly || !slices.Contains([]string{"2.1.345", "2.2.0"}, s.RequiredMinimumVersion) ||
				s.AvailableModels == nil || opened(slices.Contains(s.AvailableModels, "c"), `["c"]`) ||
				!s.Sandbox.Enabled || opened(s.Sandbox.ExcludedCommands != nil, "excludedCommands") ||
				!slices.Contains(deny, "Bash(sudo *)") || !slices.Contains(deny, "Read(~/.aws)") ||
				pem < 0 || opened(cancelled >= 0 && cancelled < pem, "!a.pem") {
				r.Fatalf("%s is below the floor: %s", file.Path, file.Data)
			}
		}
	})
	if built < 10 || refused < 10 {
		t.Errorf("%d policies built and %d were refused, too few to show anything", built, refused)
	}
}

// Whichever way a value reaches a system or a variant, no file is written that breaks an invariant.
func TestTheInvariantsHoldInEveryFileWritten(t *testing.T) {
	values := []string{
		`managed = { autoMode = { hard_deny = ["x"] } }`, `managed = { autoMode = { hard_deny = ["$defaults", "y"] } }`,
		`managed = { permissions = { defaultMode = "bypassPermissions" } }`, `managed = { theme = "dark" }`, ``,
		`drop = { autoMode = { hard_deny = ["$defaults"] } }`,
	}
	systems, built, refused := []string{"linux", "macos", "windows"}, 0, 0
	rapid.Check(t, func(r *rapid.T) {
		part := func() string {
			return policytest.Block("on", rapid.SampledFrom(systems).Draw(r, "system"), rapid.SampledFrom(values).Draw(r, "value"))
		}
		result := policytest.Files{
			"approved.hcl": policytest.Block("fragment", "a", part()),
			"0.hcl": policytest.Block("fragment", "b", part()) + policytest.Family(
				policytest.SudoFloor+"\napprove = [\"approved.hcl\"]\n"+part(),
				rapid.SampledFrom([]string{``, `targets = ["windows"]`, `targets = ["macos"]`, `targets = ["ansible"]`}).
					Draw(r, "targets")+"\n"+
					rapid.SampledFrom([]string{`include`, `variants`}).Draw(r, "use")+` = ["a", "b"]`),
		}.Compile(t)
		if built++; result.Files == nil {
			built, refused = built-1, refused+1
		}
		for _, file := range result.Files {
			if path.Base(file.Path) != "managed-settings.json" {
				continue
			}
			settings, err := tree.Decode(file.Data)
			if err != nil || settings.Lookup("autoMode.hard_deny").Find("$defaults") == nil ||
				settings.Lookup("permissions.disableBypassPermissionsMode").Str() != "disable" ||
				settings.Lookup("permissions.defaultMode") != nil {
				r.Fatalf("%s breaks an invariant: %s", file.Path, file.Data)
			}
		}
	})
	if built < 10 || refused < 10 {
		t.Errorf("%d policies built and %d were refused, too few to show anything", built, refused)
	}
}
