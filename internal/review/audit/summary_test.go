package audit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

func TestASummaryClaimsOnlyWhatIsEnforced(t *testing.T) {
	const (
		sandbox  = "managed = { sandbox = { enabled = true\n"
		hosts    = sandbox + "network = { allowManagedDomainsOnly = true\n"
		isolated = "targets = [\"container\"]\nisolation { egress = [\"example.com\"] }\n"
		both     = "targets = [\"macos\", \"windows\"]\n"
	)
	for _, c := range []struct{ body, says, never string }{
		{``, "A person can switch to auto mode", "Sessions start with a second model"},
		{`managed = { permissions = { defaultMode = "plan" } }`, "Sessions start with a second model", "need approval"},
		{`managed = { disableAutoMode = "disable", permissions = { defaultMode = "auto" } }`, "need approval", "start with a second"},
		{`managed = { permissions = { allow = shell(["make *"]) } }`, "in advance: Bash(make *) (also for PowerShell).", ", PowerShell"},
		{
			`managed = { permissions = { allow = concat(shell(["a", "b"]), ["Read"]) } }`,
			"Bash(a), Bash(b) (also for PowerShell); Read.", "l(a)",
		},
		{`managed = { permissions = { allow = ["Bash(echo $1 $0 $$)"] } }`, "in advance: Bash(echo $1 $0 $$).", "PowerShell"},
		{`user = { sandbox = { enabled = true } }`, "There is no sandbox", "run in a sandbox"},
		{sandbox + `excludedCommands = ["kubectl *", "git push *"] } }`, "can reach any file or host: kubectl *.", "git push"},
		{sandbox + `excludedCommands = ["git push *"] } }`, "Some listed commands run outside", "any file"},
		{sandbox + "} }", "Where the sandbox cannot start", "limits their files"},
		{both + sandbox + "} }", "[Windows] There is no sandbox", "[] Shell commands run in a sandbox"},
		{both + sandbox + "} }", "[Windows] Commands can connect to any host", "[] Where the sandbox cannot start"},
		{both + `protect { read = [".env"] }`, "[] Rules keep the agent from reading", "hidden"},
		{sandbox + "} }\nprotect { env = [\"TOKEN\"] }", "no rule keeps a file", "Named secrets are hidden"},
		{hosts + `allowedDomains = ["example.com"] } } }`, "held to a list of 1 host", "many hosts"},
		{hosts + `allowedDomains = ["*.example.com"] } } }`, "stands for many hosts: *.example.com.", "connect to any host"},
		{hosts + `httpProxyPort = 8080 } } }`, "a proxy, can admit more", "people cannot add to it"},
		{isolated + sandbox + "} }", "All of Claude Code runs in an isolated", "has gaps"},
		{`isolation { external = "A VM" }`, "nothing checks that", "isolated environment"},
		{`mcp = { none = { command = "/bin/tool" } }`, "those of the policy: 1 server.", "connects no tools"},
		{"seal = true", "the model provider anthropic.", "another that"},
		{`managed = { allowedProviders = ["anthropic", "bedrock"] }`, "or to another that the policy admits", "anthropic."},
		{`guard { block = ["sudo"] }`, "can get round the check", "1 blocked"},
		{"seal = true\nguard { block = [\"sudo\"] }", "with 1 blocked", "get round"},
	} {
		var summary string
		for _, s := range reportOf(t, policytest.Block("profile", "p", c.body)).Profiles[0].Summary {
			summary += fmt.Sprintf("[%s] %s\n", s.Systems, s.Sentence)
		}
		if !strings.Contains(summary, c.says) || strings.Contains(summary, c.never) {
			t.Errorf("the summary of\n%s\nshould say %q and not %q:\n%s", c.body, c.says, c.never, summary)
		}
	}
}

func TestAttentionGivesEachConcernOnceWithItsSystemsAndHosts(t *testing.T) {
	audit, err := policytest.Files{
		"hosts.csv": "host,groups,system\na,mixed,macOS\nb,mixed,Windows\nc,windows,Windows\nd,bare,Linux\ne,other,Linux\n",
		"policy.hcl": `
profile "mixed" {
  targets = ["macos", "windows"]
  managed = { sandbox = { enabled = true } }
}
profile "windows" { targets = ["windows"] }
profile "bare" {}
assignments {
  inventory = "hosts.csv"
  assign "mixed" { groups = ["mixed"] }
  assign "windows" { groups = ["windows"] }
  assign "bare" { groups = ["bare"] }
}`,
	}.Load().Report(nil)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, c := range audit.Attention {
		if slices.Contains([]string{"unassigned", "sandbox", "sandbox-optional", "telemetry"}, c.Kind) {
			got = append(got, fmt.Sprint(c.Priority, ": ", c.Title, " ", c.Profiles, *c.Hosts))
		}
	}
	want := []string{
		"high: Some machines get no profile [] 1",
		"high: No sandbox [bare] 1",
		"high: No sandbox on Windows [mixed windows] 2",
		"review: Commands can run without the sandbox on macOS [mixed] 1",
		"review: No telemetry is collected [bare mixed windows] 4",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff, audit.Diagnostics)
	}
}

func TestAWarningNeedsAttentionEvenIfSilenced(t *testing.T) {
	const body = "managed = { sandbox = { enabled = true } }\n"
	for ignore, want := range map[string]string{"": "warning", `ignore "sandbox-fails-open" { reason = "r" }`: "ignored"} {
		about := lists.Filter(reportOf(t, policytest.Block("profile", "p", body+ignore)).Attention, func(c result.Concern) bool {
			return strings.Contains(c.Title+c.Advice, "sandbox-fails-open")
		})
		if len(about) != 1 || about[0].Kind != want || !slices.Equal(about[0].Profiles, []string{"p"}) {
			t.Errorf("want one concern of the kind %s: %+v", want, about)
		}
	}
}

func TestAnIgnoreNamesOnlyTheProfilesThatItReaches(t *testing.T) {
	for descendants, want := range map[string][]string{"true": {"child", "p"}, "false": {"p"}} {
		ignore := policytest.Block("ignore", "unsealed", `reason = "r"`, "descendants = "+descendants)
		report := reportOf(t, policytest.Block("profile", "p", ignore)+policytest.Block("profile", "child", `extends = "p"`))
		got := lists.Find(report.Attention, func(c result.Concern) bool { return c.Kind == "ignored" })
		if !slices.Equal(got.Profiles, want) {
			t.Errorf("with descendants = %s, got %v, want %v", descendants, got.Profiles, want)
		}
	}
}

func TestAnExceptionNeedsAttentionNearItsEnd(t *testing.T) {
	for expires, want := range map[string][]string{"2027-01-14": {"expired"}, "2027-01-29": {"expiring"}, "2027-01-30": nil} {
		audit := reportOf(t, fmt.Sprintf("profile \"p\" {\nexception \"keys\" {\nprofiles = [\"p\"]\nreason = \"r\"\n"+
			"expires = %q\nmanaged = { model = \"opus\" }\n}\n}", expires))
		about := lists.Filter(audit.Attention, func(c result.Concern) bool { return strings.Contains(c.Title, "exception") })
		if got := lists.Map(about, func(c result.Concern) string { return c.Kind }); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", expires, got, want)
		}
	}
}
