package cli

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const firstStarters, starters = "testdata/released/a18cd82/starters/profiles", "../../profiles"

// beside returns a directory with a file of testdata/promises, and the starters in from unless that is empty.
func beside(t *testing.T, from, name string) string {
	dir := t.TempDir()
	if from != "" {
		if err := os.CopyFS(dir, os.DirFS(from)); err != nil {
			t.Fatal(err)
		}
	}
	install(t, read(t, "testdata/promises", name+".hcl"), dir, name+".hcl")
	return dir
}

func TestRoutesRoundThePromises(t *testing.T) {
	for _, c := range []struct{ name, from, check, says string }{
		{"all-bash-other-platform", firstStarters, "allows-all-bash", "off on Linux"},
		{"all-bash-excluded", firstStarters, "allows-all-bash", "excludedCommands"},
		{"all-bash-respelt", firstStarters, "allows-all-bash", "no sandbox"},
		{"mcp-command", firstStarters, "floor-violation", "runs a program"},
		{"sandbox-off", firstStarters, "floor-violation", "switches the sandbox off"},
		{"sandbox-off", starters, "floor-violation", "sandbox.enabled"},
		{"locked-child-allows", starters, "floor-violation", `gains "Edit"`},
		{"allowed-mcp-refused", "", "", ""},
		{"delegate-lost", "", "", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			output, _ := exec.Command("ccfleet", "validate", beside(t, c.from, c.name), "--format", "json").Output()
			type finding struct{ Check, Severity, Summary, Detail string }
			var result struct{ Diagnostics []finding }
			if err := json.Unmarshal(output, &result); err != nil {
				t.Fatal(err)
			}
			errs := slices.DeleteFunc(result.Diagnostics, func(f finding) bool { return f.Severity != "error" })
			wanted := func(f finding) bool { return f.Check == c.check && strings.Contains(f.Summary+f.Detail, c.says) }
			if c.check == "" && len(errs) > 0 || c.check != "" && !slices.ContainsFunc(errs, wanted) {
				t.Errorf("want %s %q, got %+v", c.check, c.says, errs)
			}
		})
	}
}

func TestReportDoesNotCallAnOpenDoorClosed(t *testing.T) {
	for _, c := range []struct{ from, call, level, says string }{
		{firstStarters, "Read(~/.aws/credentials)", "closed", ""}, // their protect implies seal
		{starters, "Read(~/.aws/credentials)", "closed", ""},
		{starters, "Read(~/notes.txt)", "open", "additionalDirectories"},
	} {
		output, err := exec.Command("ccfleet", "report", filepath.FromSlash(c.from), "--format", "json", "--can", c.call).Output()
		type profile struct {
			Name string
			Can  []struct{ Level, Detail string }
		}
		var report struct{ Profiles []profile }
		if err != nil || json.Unmarshal(output, &report) != nil {
			t.Fatalf("%v: %s", err, output)
		}
		got := report.Profiles[slices.IndexFunc(report.Profiles, func(p profile) bool { return p.Name == "locked-down" })].Can[0]
		if got.Level != c.level || !strings.Contains(got.Detail, c.says) {
			t.Errorf("%s under %s: %+v, want %s and %q", c.call, c.from, got, c.level, c.says)
		}
	}
}
