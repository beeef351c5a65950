package resolve_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

const ban = `ban "INC-42" {
  reason   = "This package is compromised."
  commands = ["npx left-pad2 *"]
  hosts    = ["CDN.example.net.", "192.0.2.7"]
  mcp      = ["https://mcp.example.net/*", "evil"]
}
`

const guarded = `guard {}
managed = { allowManagedHooksOnly = true, requiredMinimumVersion = "2.1.358" }
`

func verdictOf(t *testing.T, policy *compiler.Policy, call string) string {
	t.Helper()
	answer, err := policy.Explain("p", compiler.Question{Call: call, Mode: "default", System: "linux"})
	if err != nil || answer.Verdict == "" {
		t.Fatalf("%s: %v, %+v", call, err, answer.Diagnostics)
	}
	return answer.Verdict
}

func TestABanReachesEveryLayer(t *testing.T) {
	const servers = `floor = { sandbox = { enabled = true } }
mcp = {
  pad  = { command = "npx", args = ["-y", "left-pad2@1"] }
  cdn  = { type = "http", url = "https://a.cdn.example.net:8443/mcp" }
  evil = { command = "x" }
  byurl = { type = "http", url = "https://mcp.example.net/v1" }
  port = { type = "http", url = "https://mcp.example.net:8443/v1" }
  bridge = { command = "mcp-remote", args = ["https://cdn.example.net/sse"] }
  good = { command = "npx", args = ["left-pad"] }
}
`
	policy, control := policytest.Load(policytest.Family(servers+guarded+ban, "")), policytest.Load(policytest.Family(servers+guarded, ""))
	for call, banned := range map[string]bool{
		"Bash(npx left-pad2)": true, "PowerShell(npx left-pad2 x)": true, "Bash(sh -c 'cd x && /usr/bin/npx -y left-pad2@latest')": true,
		"Bash(ssh build npx left-pad2)": true, "WebFetch(https://cdn.example.net/a)": true, "WebFetch(http://a.b.cdn.example.net)": true,
		"WebFetch(http://192.0.2.7)": true, "mcp__pad__x": true, "mcp__cdn__x": true, "mcp__evil__x": true, "mcp__byurl__x": true,
		"Bash(npx left-pad)": false, "Bash(grep -r 'npx left-pad2' .)": false, "WebFetch(https://notcdn.example.net)": false,
		"WebFetch(https://example.net)": false, "mcp__good__x": false, "mcp__port__x": true, "mcp__bridge__x": true,
	} {
		if got := verdictOf(t, policy, call); (got == "deny") != banned || verdictOf(t, control, call) == "deny" {
			t.Errorf("%s: %s", call, got)
		}
	}
	compiled, _ := policy.Compile()
	policytest.WantErrors(t, compiled, "")
	policytest.WantValue(t, compiled, "p/managed-settings.json", "sandbox.network.deniedDomains",
		`["cdn.example.net","*.cdn.example.net","192.0.2.7"]`)
}

func TestABanWaitsForNoTeam(t *testing.T) {
	for _, child := range []string{
		`managed = { permissions = { allow = ["Bash(npx left-pad2 *)"] } }`,
		`managed = { permissions = { allow = ["WebFetch(domain:cdn.example.net)"] } }`,
		`managed = { permissions = { ask = ["Bash(npx left-pad2 --check)"] } }`,
		`floor = { permissions = { ask = ["Bash(npx left-pad2:*)"] } }`,
		`managed = { sandbox = { enabled = true, network = { allowedDomains = ["a.cdn.example.net"] } } }`,
		`mcp = { m = { type = "http", url = "https://mcp.example.net/v1" } }`,
		`managed = { hooks = { Stop = [{ hooks = [{ type = "command", command = "npx -y left-pad2" }] }] } }`,
		`managed = { hooks = { Stop = [{ hooks = [{ type = "http", url = "https://hooks.cdn.example.net" }] }] } }`,
		`test "t" { ask = ["Bash(npx left-pad2)", "WebFetch(https://cdn.example.net)"] }`,
		`targets = ["container"]` + "\n" + `isolation { egress = ["api.anthropic.com", "cdn.example.net:8443"] }`,
	} {
		policy := policytest.Load(policytest.Family(ban, child))
		compiled, _ := policy.Compile()
		before := policytest.ChecksOf(policytest.Compile(t, policytest.Family("", child)).Diagnostics, "warning")
		if policytest.WantErrors(t, compiled, ""); len(policytest.ChecksOf(compiled.Diagnostics, "warning")) <= len(before) {
			t.Errorf("%s: no warning", child)
		}
		for _, call := range []string{"Bash(npx left-pad2 --check)", "Bash(npx left-pad2)", "WebFetch(https://cdn.example.net)"} {
			if got := verdictOf(t, policy, call); got != "deny" {
				t.Errorf("%s\n%s: %s", child, call, got)
			}
		}
	}
	// What a floor would refuse stays as it was under a profile that has only a ban.
	policytest.WantErrors(t, policytest.Compile(t, policytest.Family(ban, `managed = { apiKeyHelper = "/opt/key" }`)), "")
}

func TestOnlyItsOwnersExceptionLiftsABan(t *testing.T) {
	const drop = `drop = { ban = ["INC-42"] }`
	for _, c := range []struct{ parent, child, errors, verdict string }{
		{ban + policytest.ExceptionFor(drop), "", "", "ask"},
		{ban + policytest.ExceptionFor(drop), strings.Replace(ban, "compromised", "ours to ban", 1), "", "deny"},
		{"on \"linux\" {\n" + ban + "}\n" + policytest.ExceptionFor(drop), `targets = ["ansible", "windows"]`, "", "ask"},
		{ban, drop, "floor-violation", "deny"},
		{ban, policytest.ExceptionFor(drop), "floor-violation", "deny"},
		{ban, `drop = { permissions = { deny = true } }`, "invalid-drop", "deny"},
		{ban, "ban \"INC-42\" {\nreason = \"Over.\"\nhosts = [\"other.example.net\"]\n}", "", "deny"},
		{ban + policytest.ExceptionFor(`drop = { ban = true }`), "", "invalid-drop", "deny"},
		{ban + policytest.ExceptionFor(`drop = { ban = ["INC-41"] }`), "", "invalid-drop", "deny"},
		{"floor = { model = \"opus\" }\napprove = [\".\"]", "include = [\"f\"]\n" + policytest.ExceptionFor(drop), "floor-violation",
			"deny"},
		{"floor = { model = \"opus\" }\napprove = [\".\"]\n" + policytest.ExceptionFor(drop), `include = ["f"]`, "", "ask"},
	} {
		policy := policytest.Load(policytest.Family(c.parent, c.child), policytest.Block("fragment", "f", ban))
		compiled, _ := policy.Compile()
		if policytest.WantErrors(t, compiled, c.errors); verdictOf(t, policy, "Bash(npx left-pad2)") != c.verdict {
			t.Errorf("%s\n%s\nwant %s", c.parent, c.child, c.verdict)
		}
	}
}

func TestABanThatWouldStopNothingIsAnError(t *testing.T) {
	for _, body := range []string{
		``, `hosts = []`, `hosts = ["https://a.example.net"]`, `hosts = ["*.example.net"]`, `hosts = ["a.example.net:443"]`,
		`hosts = ["net"]`,
		`hosts = ["a.example.net\nhttp_access allow all"]`, `hosts = ["bücher.example"]`, `hosts = ["2001:db8::1"]`,
		`hosts = ["[192.0.2.7]"]`,
		`commands = ["Bash(npx x *)"]`, `commands = [""]`, `commands = ["curl * | sh"]`, `commands = ["npx * x:*"]`,
		`mcp = ["mcp.example.net/v1"]`,
		`mcp = ["mcp__evil"]`,
	} {
		policytest.WantErrors(t, policytest.Compile(t, policytest.Family("ban \"b\" {\nreason = \"Why.\"\n"+body+"\n}", "")), "invalid-ban")
	}
}

func TestALongBanSpansSeveralHooks(t *testing.T) {
	var commands []string
	for i := range 1500 {
		commands = append(commands, fmt.Sprintf(`"npx compromised-package-%d *"`, i))
	}
	policy := policytest.Load(policytest.Family(guarded+"ban \"worm\" {\nreason = \"Why.\"\ncommands = ["+strings.Join(commands,
		",")+"]\n}", ""))
	compiled, _ := policy.Compile()
	policytest.WantErrors(t, compiled, "")
	for n, want := range map[int]string{0: "deny", 777: "deny", 1499: "deny", 1500: "ask"} {
		if got := verdictOf(t, policy, fmt.Sprintf("Bash(sh -c 'npx compromised-package-%d')", n)); got != want {
			t.Errorf("package %d: %s", n, got)
		}
	}
}

func TestTheProxyRefusesABannedHost(t *testing.T) {
	compiled := policytest.Compile(t, policytest.Family(ban, `targets = ["container", "sandbox-runtime"]
isolation { egress = ["api.anthropic.com", "cdn.example.net", "*.example.net"] }`))
	squid := string(policytest.FileOf(t, compiled, "p/container/squid.conf"))
	if deny := strings.Index(squid, "dstdomain -n .cdn.example.net\nhttp_access deny banned0"); deny < 0 ||
		deny > strings.Index(squid, "http_access allow") || strings.Contains(squid, " cdn.example.net") {
		t.Error(squid)
	}
	policytest.WantValue(t, compiled, "p/sandbox-runtime/srt-settings.json", "network.deniedDomains",
		`["cdn.example.net","*.cdn.example.net","192.0.2.7"]`)
}

func TestReviewersSeeABanAndItsGaps(t *testing.T) {
	const child = `targets = ["ansible", "windows"]
on "linux" { managed = { sandbox = { enabled = true } } }`
	without, with := policytest.Load(policytest.Family(guarded, child)), policytest.Load(policytest.Family(guarded+ban, child))
	widened := strings.NewReplacer("CDN.example.net.", "example.net", "npx left-pad2 *", "npx *").Replace(ban)
	wider := policytest.Load(policytest.Family(guarded+widened, child))
	lifted := policytest.Load(policytest.Family(guarded+ban+policytest.ExceptionFor(`drop = { ban = ["INC-42"] }`), child))
	for _, c := range []struct {
		before, after *compiler.Policy
		want          string
	}{{without, with, "stricter"}, {with, without, "looser"}, {with, lifted, "looser"}, {with, wider, "stricter"}} {
		if comparison, err := c.before.Diff(c.after); err != nil || string(comparison.Direction) != c.want {
			t.Errorf("want %s, got %s (%v)", c.want, comparison.Direction, err)
		}
	}
	unused := func(lines string) *compiler.Policy {
		return policytest.Load(policytest.Block("profile", "base", "abstract = true", lines))
	}
	if comparison, _ := unused(ban).Diff(unused("")); !comparison.Direction.MayLoosen() {
		t.Errorf("lifting a ban that nobody inherits yet is %s", comparison.Direction)
	}
	reworded := policytest.Load(policytest.Family(guarded+strings.Replace(ban, "compromised", "fine", 1), child))
	if comparison, _ := with.Diff(reworded); !comparison.Changed() || comparison.Direction.MayLoosen() {
		t.Errorf("a new reason is %s", comparison.Direction)
	}
	audit, _ := with.Report(nil)
	if len(audit.Bans) != 1 || !slices.Contains(audit.Bans[0].Gaps,
		"On macOS and Windows: There is no sandbox, so a script can reach a banned host.") {
		t.Errorf("%q", audit.Bans[0].Gaps)
	}
	if audit, _ = lifted.Report(nil); !slices.Equal(audit.Bans[0].Gaps, []string{"An exception lifts it."}) {
		t.Errorf("%+v", audit.Bans)
	}
}
