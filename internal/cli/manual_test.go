package cli

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestTheManualShowsWhatExplainPrints(t *testing.T) {
	const command = `ccfleet explain --profile team --system linux 'Bash(git push origin main)'`
	dir := t.TempDir()
	cmd := exec.Command("sh", "-c", "ccfleet init >/dev/null && "+command)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
	output, err := cmd.Output()
	shown := "$ " + command + "\n" + string(output) + "```"
	if page, _ := os.ReadFile("../../docs/testing.md"); err != nil || !strings.Contains(string(page), shown) {
		t.Errorf("docs/testing.md should show (%v):\n%s", err, shown)
	}
}
