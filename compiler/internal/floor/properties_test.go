package floor_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ccfleet/ccfleet/compiler/internal/policytest"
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
func drawChain(t *rapid.T) []string {
	texts, parent := []string{"profile \"root\" {\n" + policytest.GuardedFloor + "}\n"}, "root"
	depth := rapid.IntRange(1, 3).Draw(t, "depth")
	for i := range depth {
		name := fmt.Sprint("p", i)
		body := fmt.Sprintf("extends = %q\nabstract = %v\n", parent, i < depth-1 && rapid.Bool().Draw(t, "abstract"))
		move := "{ " + rapid.SampledFrom(settingMoves).Draw(t, "move") + " }\n"
		exception := "exception \"e\" {\nprofiles = [\"" + name + "\"]\ndescendants = true\nreason = \"r\"\nexpires = \"2030-01-01\"\n%s}\n"
		switch rapid.IntRange(0, 4).Draw(t, "route") {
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
			body += "drop = { " + rapid.SampledFrom(dropMoves).Draw(t, "drop") + " }\nmanaged = " + move
		}
		texts, parent = append(texts, fmt.Sprintf("profile %q {\n%s}\n", name, body)), name
	}
	return texts
}

func TestFileOrderNeverChangesTheOutput(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		texts := drawChain(r)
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
		result := policytest.Compile(t, drawChain(r)...)
		if violates(result) {
			refused++
		} else if result.Files != nil {
			built++
		}
		for _, file := range result.Files {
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
				s.AvailableModels == nil || slices.Contains(s.AvailableModels, "c") ||
				!s.Sandbox.Enabled || s.Sandbox.ExcludedCommands != nil ||
				!slices.Contains(deny, "Bash(sudo *)") || !slices.Contains(deny, "Read(~/.aws)") ||
				pem < 0 || cancelled >= 0 && cancelled < pem {
				r.Fatalf("%s is below the floor: %s", file.Path, file.Data)
			}
		}
	})
	if built < 10 || refused < 10 {
		t.Errorf("%d policies built and %d were refused, too few to show anything", built, refused)
	}
}
