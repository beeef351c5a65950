//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/live/jail"
)

func TestGuardHoldsInBypassMode(t *testing.T) {
	t.Parallel()
	out := compileHCL(t, `profile "ci" {
  targets = ["sandbox-runtime"]
  isolation {
    egress = ["api.anthropic.com"]
    bypass = true
  }
  managed = { permissions = { defaultMode = "bypassPermissions" } }
  guard {
    block = ["force-push"]
    ask   = ["git-discard"]
    help  = "Ask in #help: $${CLAUDE_PROJECT_DIR} \"$(id)\" %PATH%"
    rule "no-mass-delete" {
      program    = "kubectl"
      subcommand = "delete"
      flags      = ["--all"]
      reason     = "Name each object; $${HOME} stays text."
    }
  }
}`)
	j := jailWith(t, readFile(t, out, "ci", "managed-settings.json"))
	// Approved commands go to a program that does nothing.
	stubbed := j
	stubbed.Env = []string{"CLAUDE_CODE_SHELL_PREFIX=/bin/true"}
	transcript := converse(t, stubbed, bash("git -C . push -f"),
		bash("kubectl -n a delete pods --all"), bash("git reset --hard"), bash("git push"))
	for i, want := range []jail.Outcome{
		{Verdict: jail.Denied, Output: "ask the user. " + `Ask in #help: ${CLAUDE_PROJECT_DIR} "$(id)" %PATH%`},
		{Verdict: jail.Denied, Output: "Name each object; ${HOME} stays text."}, {Verdict: jail.Asked}, {Verdict: jail.Ran},
	} {
		if got := transcript.Outcomes[i]; transcript.Mode != "bypassPermissions" ||
			got.Verdict != want.Verdict || !strings.Contains(got.Output, want.Output) {
			t.Errorf("call %d in %s: %+v, want %+v", i, transcript.Mode, got, want)
		}
	}
	harmless := bash("echo $((6 * 7))")
	if got := converse(t, j, harmless).Outcomes[0]; got.Output != "42" {
		t.Errorf("a harmless command: %+v", got)
	}
	j.Mounts = nil
	if got := converse(t, j, harmless).Outcomes[0]; got.Verdict != jail.Denied {
		t.Errorf("with the binary missing: %+v", got)
	}
}
