package cli

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// runOn runs a command line in a scratch directory that holds one file, and returns what that file holds afterwards.
func runOn(t *testing.T, name, content, line string) (status int, stdout, after string) {
	t.Helper()
	cmd := exec.Command("ccfleet", strings.Fields(line)...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"HOME=" + cmd.Dir}
	if err := os.WriteFile(filepath.Join(cmd.Dir, name), []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	output, err := cmd.Output()
	if exit := new(exec.ExitError); errors.As(err, &exit) && strings.Contains(string(exit.Stderr), "panic") {
		t.Fatalf("%s: %s", line, exit.Stderr)
	}
	data, _ := os.ReadFile(filepath.Join(cmd.Dir, name))
	return cmd.ProcessState.ExitCode(), string(output), string(data)
}

func TestAFailureIsJSONToo(t *testing.T) {
	for _, line := range []string{
		"compile nowhere", "validate nowhere", "test nowhere", "report nowhere", "lint nowhere", "diff nowhere .", "merge-user nowhere",
		"explain nowhere --profile p Bash(ls)", "verify --profile p", "verify", "diff", "lint --no-such-flag", "no-such-command",
	} {
		for _, flag := range []string{" --format json", " --format=json"} {
			status, stdout, _ := runOn(t, "p.hcl", `profile "p" {}`, line+flag)
			var got struct {
				Error       string
				Diagnostics []struct{ Check, Severity string }
			}
			if err := json.Unmarshal([]byte(stdout), &got); err != nil || status != exitCouldNotRun || got.Error == "" ||
				len(got.Diagnostics) != 1 || got.Diagnostics[0].Severity != "error" {
				t.Errorf("%s: exit status %d, %q", line+flag, status, stdout)
			}
		}
		if _, stdout, _ := runOn(t, "p.hcl", "", line); stdout != "" {
			t.Errorf("%s printed %q", line, stdout)
		}
	}
}

func TestAnEmptyNameIsAFinding(t *testing.T) {
	for _, policy := range []string{"", `profile "p" {}`, `profile "p" { extends = "" }`, `fleet { root = "" }`} {
		policy += "\nprofile \"\" {}\n"
		for _, line := range []string{"compile .", "validate .", "test .", "report .", "diff . ."} {
			if status, stdout, _ := runOn(t, "p.hcl", policy, line+" --format json"); status != exitFindings ||
				!strings.Contains(stdout, "invalid-name") {
				t.Errorf("%s on %q: exit status %d, %s", line, policy, status, stdout)
			}
		}
	}
}

func TestLineEnds(t *testing.T) {
	const policy = "# note\nprofile \"p\" {\n  managed = { model = \"opus\" }\n}\n"
	for _, end := range []string{"\n", "\r\n", "\r"} {
		saved := strings.NewReplacer("\n", end).Replace
		if status, stdout, _ := runOn(t, "p.hcl", saved(policy), "explain . --profile p --key model"); status != 0 ||
			!strings.Contains(stdout, "p.hcl:3") {
			t.Errorf("%q: exit status %d, %s", end, status, stdout)
		}
		_, _, mended := runOn(t, "user.json", saved("{\n  // note\n  \"model\": \"opus\"\n}\n"), "lint --fix user.json")
		if mended != saved("{\n  \"model\": \"opus\"\n}\n") {
			t.Errorf("%q: mended to %q", end, mended)
		}
	}
	status, stdout, _ := runOn(t, "p.hcl", policy+"# note\rprofile \"hidden\" {}\n", "validate . --format github")
	if status != exitFindings || !strings.Contains(stdout, "line=5,col=7") || !strings.Contains(stdout, "carriage return") {
		t.Errorf("mixed line ends: exit status %d, %s", status, stdout)
	}
}

func TestWholeNumbersKeepEveryDigit(t *testing.T) {
	for _, c := range []struct{ file, number string }{
		{"a.json", "9007199254740993"}, {"a.json", "12345678901234567890123"}, {"a.json", "-12345678901234567890123"},
		{"a.plist", "18446744073709551615"}, {"a.plist", "-9007199254740993"},
	} {
		content := `{"counter": ` + c.number + `}`
		if c.file == "a.plist" {
			content = "<plist><dict><key>counter</key><integer>" + c.number + "</integer></dict></plist>"
		}
		_, hcl, _ := runOn(t, c.file, content, "import --name p "+c.file)
		if _, stdout, _ := runOn(t, "p.hcl", hcl, "explain . --profile p --key counter"); !strings.Contains(stdout, " "+c.number) {
			t.Errorf("%s became\n%s\nand then %s", content, hcl, stdout)
		}
	}
}
