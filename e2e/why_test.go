//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/ccfleet/ccfleet/internal/client/live/jail"
)

const (
	help         = "Ask in #agent-help."
	withRefusals = `ban "INC-42" {
  reason   = "It serves malware."
  commands = ["touch banned *"]
  hosts    = ["cdn.example.com"]
}
managed = {
  permissions = { allow = ["Bash(touch *)", "Bash(curl *)", "Bash(git status *)"], deny = ["Bash(touch denied *)"] }
  sandbox     = { network = { allowedDomains = ["*.example.com"], deniedDomains = ["unlisted.example.com"] } }
}`
)

// refusals has a call for each thing that can stop one, and the start of what is then said.
var refusals = []struct {
	call jail.Call
	says string
}{
	{bash("git push -f"), "force-push: A forced push overwrites"},
	{bash("sh -c 'touch banned'"), "ban INC-42: It serves malware."},
	{jail.NewCall("WebFetch", "url", "https://cdn.example.com/page", "prompt", "Read it."), "ban INC-42: It serves malware."},
	{bash("curl -sS https://cdn.example.com/page"), "ban INC-42: It serves malware."},
	{bash("touch denied"), "The deny rule Bash(touch denied *) in /etc/claude-code/managed-settings.json stopped"},
	{jail.NewCall("Read", "file_path", jail.Project+"/.env"), "The deny rule Read(.env) in /etc/claude-code/managed-settings.json stopped"},
	{bash("touch /tmp/scratch"), "The sandbox lets commands write only"},
	{bash("curl -sS https://unlisted.example.com/page"), "The sandbox refuses unlisted.example.com"},
	{bash("git status -s && git fetch"), "The sandbox hides the user's credentials"},
}

func TestEachRefusalTellsTheModelWhyAndWhomToAsk(t *testing.T) {
	t.Parallel()
	managed := starterTeam(t, withRefusals)
	for _, r := range refusals {
		j, _ := atWorkUnder(t, managed, map[string]string{".env": secret})
		r.call.Approve = true
		transcript := converse(t, j, r.call)
		seen := string(transcript.Request)
		if !regexp.MustCompile(regexp.QuoteMeta(r.says)+`[^\\]*`+help).MatchString(seen) || strings.Contains(seen, "--block=") {
			t.Errorf("%s: the model did not read %q and the help, or read the guard's flags: %+v", r.call.Input, r.says,
				transcript.Outcomes)
		}
	}
	j, _ := atWorkUnder(t, managed, nil)
	if seen := converse(t, j, approved("touch fine", "curl -sS https://npm.example.com/greet",
		"false")...); strings.Contains(string(seen.Request), help) {
		t.Errorf("control: advice followed %+v", seen.Outcomes)
	}
}

var notWords = regexp.MustCompile(`\x1b\[[0-9;?]*[a-zA-Z]|[^\w#]`)

func TestEachRefusalTellsThePersonWhyAndWhomToAsk(t *testing.T) {
	t.Parallel()
	j, _ := atWorkUnder(t, starterTeam(t, withRefusals), map[string]string{".env": secret})
	j.Files[jail.ClientState] = []byte(pastFirstRun)
	api, want := &jail.API{Others: j.Others}, ""
	for _, r := range refusals {
		r.call.Approve = true
		api.Calls = append(api.Calls, r.call)
		want += notWords.ReplaceAllString(r.says, "") + ".*?" + notWords.ReplaceAllString(help, "") + ".*"
	}
	var seen screen
	must(t, j.Start(deadline(t), api, []string{jail.Prompt}, func(cmd *exec.Cmd, _ *os.Root) error {
		terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 200, Cols: 120})
		if err != nil {
			return err
		}
		defer func() { _, _, _ = cmd.Process.Kill(), cmd.Wait(), terminal.Close() }()
		go func() { _, _ = terminal.WriteTo(&seen) }()
		columns := uint16(120)
		words := func() string {
			seen.mu.Lock()
			defer seen.mu.Unlock()
			return notWords.ReplaceAllString(string(seen.shown), "")
		}
		for end := time.Now().Add(time.Minute); !regexp.MustCompile(want).MatchString(words()); time.Sleep(500 * time.Millisecond) {
			// The client draws only what changes, so a new size makes it draw every word.
			columns ^= 1
			if _ = pty.Setsize(terminal, &pty.Winsize{Rows: 200, Cols: columns}); time.Now().After(end) {
				t.Errorf("the terminal showed:\n%s", words())
				break
			}
		}
		if strings.Contains(words(), "blocksudo") {
			t.Error("the terminal showed the guard's flags")
		}
		return nil
	}))
}

// An engineer has the programs and the managed files, and no policy.
func TestExplainAnswersOnAnInstalledMachine(t *testing.T) {
	t.Parallel()
	j, _ := atWorkUnder(t, starterTeam(t, withRefusals), nil)
	inSandbox := converse(t, j, approved("/opt/ccfleet/bin/ccfleet explain 'Bash(touch denied)'")...).Outcomes[0].Output
	if !strings.Contains(inSandbox, "the deny rule Bash(touch denied *) matches") {
		t.Error(inSandbox)
	}
	explain := func(args ...string) string {
		j.Client = binDir + "/ccfleet"
		output, err := j.Command(deadline(t), append([]string{"explain"}, args...)...)
		must(t, err)
		return output
	}
	said := explain("Bash(touch banned)")
	if !strings.Contains(said, "deny in auto mode") || !strings.Contains(said, "It serves malware.") || !strings.Contains(said, help) ||
		strings.Contains(said, "Other ways") {
		t.Error(said)
	}
	if said = explain("--ways-round", "Bash(touch banned)"); !strings.Contains(said, "Other ways") {
		t.Error(said)
	}
}

func TestABanKeepsAnMCPServerFromStarting(t *testing.T) {
	t.Parallel()
	for list, starts := range map[string]bool{
		`mcp = ["https://mcp.example.net/*"]`: true, `hosts = ["127.0.0.2"]`: true,
		`mcp = ["` + jail.BaseURL + `/*"]`: false, `mcp = ["http://127.0.0.1/*"]`: false, `mcp = ["wiki"]`: false,
		`hosts = ["127.0.0.1"]`: false,
	} {
		out := compileHCL(t, `profile "p" {
			managed = { permissions = { allow = ["mcp__wiki"] } }
			mcp     = { wiki = { type = "http", url = "`+jail.ServerURL("wiki")+`" } }
			ban "INC-42" {
				reason = "It is compromised."
				`+list+`
			}
		}`)
		j := jailWith(t, readFile(t, out, "p", "managed-settings.json"))
		j.Files[jail.ManagedDir+"/managed-mcp.json"], j.Servers = readFile(t, out, "p", "managed-mcp.json"),
			map[string][]string{"wiki": {"get"}}
		if got := converse(t, j, bash("sleep 1"), jail.NewCall("mcp__wiki__get")).Outcomes[1]; (got.Verdict == jail.Ran) != starts {
			t.Errorf("%s: %+v", list, got)
		}
	}
}
