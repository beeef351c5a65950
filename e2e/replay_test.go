//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/live"
	"github.com/ccfleet/ccfleet/internal/client/permission"
)

func TestStartersPassOnTheClient(t *testing.T) {
	t.Parallel()
	wantOutcome(t, run(t, ccfleet("test", filepath.Join(repository, "profiles"), "--client", clientBinary(t))),
		0, "Client: "+catalog.Version, "[1/", "The client agrees.")
}

func TestClientsDisagreementsAreReported(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "policy.hcl"), `profile "p" {
  managed = { permissions = { ask = ["MultiEdit"], deny = ["mcp__tracker__close"] } }
  mcp     = { tracker = { type = "http", url = "https://mcp.example.com" } }
  test "t" {
    mode  = "default"
    allow = ["Bash(make)", "Skill(deploy)", "Agent(reviewer)", "Read(a.txt)"]
    ask   = ["mcp__tracker__open", "NotebookEdit(a.ipynb)"]
    deny  = ["mcp__tracker__close", "mcp__other__open"]
  }
}`)
	wantOutcome(t, run(t, ccfleet("test", dir, "--client", clientBinary(t))), 1,
		"Bash(make): the test expects allow, the evaluator says ask, and the client ask", `"MultiEdit" matches no known tool`, "3 errors.")
}

func TestReplayNeverRunsAnApprovedCommand(t *testing.T) {
	t.Parallel()
	const allowed = `"permissions":{"allow":["Bash"]}`
	for _, settings := range []string{
		allowed, allowed + `,"sandbox":{"enabled":true}`, allowed + `,"env":{"CLAUDE_CODE_SHELL_PREFIX":""}`,
	} {
		session := live.Session{Client: clientBinary(t), Settings: map[string][]byte{"managed": []byte("{" + settings + "}")}}
		outcomes, err := session.Run(deadline(t), []permission.Call{permission.NewCall("Bash", "echo $((6 * 7))")})
		if must(t, err); outcomes[0].Verdict != permission.Allow || strings.Contains(outcomes[0].Output, "42") {
			t.Errorf("%s: %+v", settings, outcomes)
		}
	}
	if control := converse(t, jailWith(t, []byte("{"+allowed+"}")), bash("echo $((6 * 7))")).Outcomes[0]; control.Output != "42" {
		t.Errorf("control: %+v", control)
	}
}

// findPowerShell puts PowerShell's own directory on PATH. $PWSH is a script beside it.
func findPowerShell(t *testing.T) {
	t.Setenv("PATH", filepath.Join(os.Getenv("PWSH"), "../../powershell")+":"+os.Getenv("PATH"))
}

func TestReplayParsesPowerShellAndRunsNone(t *testing.T) {
	findPowerShell(t)
	session := live.Session{Client: clientBinary(t), Mode: catalog.Default}
	// The client approves this only once PowerShell has parsed it.
	outcomes, err := session.Run(deadline(t), []permission.Call{permission.NewCall("PowerShell", "Write-Output 42")})
	if must(t, err); outcomes[0].Verdict != permission.Allow || strings.Contains(outcomes[0].Output, "42") {
		t.Errorf("%+v", outcomes)
	}
}

func TestReplaySaysWhyItCannotRun(t *testing.T) {
	t.Parallel()
	profiles, hung := filepath.Join(repository, "profiles"), filepath.Join(t.TempDir(), "client")
	must(t, os.WriteFile(hung, []byte("#!/bin/sh\nexec sleep 600\n"), 0o755))
	wantOutcome(t, run(t, ccfleet("test", profiles, "--client", hung, "--timeout", "1s")), 2, "did not finish in time")
	withoutTools := ccfleet("test", profiles, "--client", clientBinary(t))
	withoutTools.Env = []string{"PATH=" + t.TempDir()}
	wantOutcome(t, run(t, withoutTools), 2, "install the bubblewrap package")
}
