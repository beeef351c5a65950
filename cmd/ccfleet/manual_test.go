package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheManualShowsRealOutput(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	const mode = "      defaultMode = \"auto\"\n"
	for page, script := range map[string]string{
		"README.md": `git init -q && git add . && git -c user.name=a -c user.email=a@example.com ` +
			`commit -qm a && mv changed profiles/team.hcl && ccfleet diff git:HEAD:profiles profiles`,
		"docs/testing.md": `ccfleet explain --profile team 'Bash(git push origin main)'`,
	} {
		dir := t.TempDir()
		team, err := os.ReadFile("../../profiles/team.hcl")
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, "changed"),
				[]byte(strings.Replace(string(team), mode, mode+"allow = [\"Bash(terraform apply *)\"]\n", 1)), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command("sh", "-c", "ccfleet init >/dev/null && "+script)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
		output, err := cmd.Output()
		shown := "$ " + script[strings.LastIndex(script, "ccfleet "):] + "\n" + string(output) + "```"
		if text, _ := os.ReadFile(filepath.Join("../..", page)); err != nil || !strings.Contains(string(text), shown) {
			t.Errorf("%s should show (%v):\n%s", page, err, shown)
		}
	}
}
