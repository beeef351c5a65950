//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/live/jail"
)

// Each command runs in the client's sandbox, and must fail exactly if explain says that the sandbox is in its way.
func TestExplainKnowsWhatTheSandboxBreaks(t *testing.T) {
	t.Parallel()
	managed := []byte(`{"permissions": {"allow": ["Bash", "Edit(~/notes/**)"]}, "sandbox": {
  "enabled": true,
  "filesystem": {"denyRead": ["~/.kube", "~/.config"], "allowRead": ["~", "~/.config/open"], "allowWrite": ["~/.cache"]},
  "credentials": {"files": [{"path": "~/.netrc", "mode": "deny"}]},
  "network": {"allowedDomains": ["*.listed.test", "127.0.0.1"], "deniedDomains": ["no.listed.test"], "strictAllowlist": true}}}`)
	j := jailWith(t, managed)
	j.Files["/etc/hosts"] = []byte("127.0.0.1 localhost a.listed.test no.listed.test other.test\n")
	j.Others = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "data") })
	var commands []string
	for _, file := range []string{".kube/config", ".config/shut", ".config/open", ".netrc", ".ssh/known_hosts", "notes/a", ".cache/a"} {
		j.Files[jail.Home+"/"+file] = []byte("data")
		commands = append(commands, "grep data ~/"+file)
	}
	commands = append(commands, "touch ~/a", "touch ~/notes/b", "touch ~/.cache/b", "touch b")
	for _, host := range []string{"a.listed.test", "no.listed.test", "other.test"} {
		commands = append(commands, "curl -fsS "+strings.Replace(jail.BaseURL, "127.0.0.1", host, 1))
	}
	var calls []jail.Call
	for _, command := range commands {
		calls = append(calls, bash(command+" && echo succeeded"))
	}
	broken := 0
	for i, outcome := range converse(t, j, calls...).Outcomes {
		answer, err := compiler.ExplainSettings(
			[]compiler.SettingsFile{{Source: compiler.Source{Path: "managed.json", Data: managed}, Scope: "managed"}},
			compiler.Question{Call: "Bash(" + commands[i] + ")"})
		must(t, err)
		warns := slices.ContainsFunc(answer.Reasons, func(r result.Reason) bool { return r.Kind == "sandbox" })
		if outcome.Verdict != jail.Ran || warns == strings.Contains(outcome.Output, "succeeded") {
			t.Errorf("%s: the client gives %+v, and explain %+v", commands[i], outcome, answer.Reasons)
		}
		if warns {
			broken++
		}
	}
	if broken != 6 {
		t.Errorf("%d commands are broken, want 6", broken)
	}
}
