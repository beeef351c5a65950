package audit_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

func reportOf(t *testing.T, policy string, calls ...string) result.Audit {
	t.Helper()
	audit, err := policytest.Load(policy).Report(calls)
	if err != nil {
		t.Fatal(err)
	}
	return audit
}

func TestEachControlShowsItsStateAndLine(t *testing.T) {
	const (
		sandbox = "managed = { sandbox = { enabled = true, failIfUnavailable = true, " +
			"allowUnsandboxedCommands = false, allowManagedExcludedCommandsOnly = true\n"
		isolated = "targets = [\"container\"]\nisolation {\negress = [\"example.com\"]\nbypass = true\n}"
		asserted = "isolation {\nexternal = \"A throwaway VM\"\nbypass = true\n}"
	)
	// The profile's block starts on line 1, and its body on line 2.
	for _, c := range []struct{ control, body, want string }{
		{"Bypass", ``, "closed: off at 1"},
		{"Bypass", isolated, "partial: on, isolated at 5"},
		{"Bypass", asserted, "partial: on, isolation asserted at 3"},
		{"Bypass", `isolation { bypass = true }`, "open: on, not isolated at 2"},
		{"Auto mode", ``, "partial: available at 1"},
		{"Auto mode", `managed = { permissions = { defaultMode = "auto" } }`, "partial: default at 2"},
		{"Auto mode", `managed = { disableAutoMode = "disable", permissions = { defaultMode = "auto" } }`, "closed: off at 2"},
		{"Sandbox", ``, "open: off at 1"},
		{"Sandbox", `user = { sandbox = { enabled = true } }`, "open: off at 1"},
		{"Sandbox", `managed = { sandbox = { enabled = true } }`, "partial: on, fails open at 2"},
		{"Sandbox", sandbox + `excludedCommands = ["docker *"] } }`, "partial: on, with exclusions at 3"},
		{"Sandbox", sandbox + `} }`, "partial: on, unsealed at 2"},
		{"Sandbox", sandbox + "} }\nseal = true", "closed: on at 2"},
		{"Sandbox", sandbox + `enabledPlatforms = ["macos"] } }`, "open: off on Linux at 3"},
		{"Sandbox", isolated, "closed: whole client at 2"},
		{"Sandbox", asserted, "open: off at 1"},
		{"Egress", ``, "open: any host at 1"},
		{"Egress", isolated, "closed: 1 host at 4"},
		{"Egress", strings.Replace(isolated, `"container"`, `"container", "macos"`, 1), "open: any host at 1"},
		{"Egress", asserted, "partial: asserted at 3"},
		{"Egress", sandbox + `network = { allowedDomains = ["example.com"] } } }`, "partial: shell: 1 host, unlocked at 3"},
		{"Egress", sandbox + `network = { allowedDomains = [], allowManagedDomainsOnly = true } } }`, "partial: shell: 0 hosts at 3"},
		{"Egress", sandbox + "}\npermissions = { allow = [\"WebFetch(domain:*)\"] } }", "open: any host at 4"},
		{"Secrets", `protect { write = ["prod"] }`, "open: none at 1"},
		{"Secrets", `protect { env = ["TOKEN"] }`, "open: none at 1"},
		{"Secrets", `protect { read = [".env"] }`, "partial: 1 path, rules only at 2"},
		{"Secrets", `managed = { permissions = { deny = ["Read(.env)", "Read(../dead)"] } }`, "partial: 1 path, rules only at 2"},
		{
			"Secrets", sandbox + "filesystem = { allowManagedReadPathsOnly = true } } }\n" +
				"protect {\nread = [\".env\"]\nenv = [\"TOKEN\"]\n}\nseal = false", "partial: 1 path, 1 variable, unsealed at 5",
		},
		{"Secrets", sandbox + "filesystem = { allowManagedReadPathsOnly = true } } }\nprotect { read = [\".env\"] }\nseal = true",
			"partial: 1 path at 4"},
		{"Seal", ``, "open: unsealed at 1"},
		{"Seal", `seal = true`, "partial: sealed at 2"},
		{"Seal", "seal = true\nmanaged = { disableSkillShellExecution = false }", "partial: sealed, 1 way left open at 2"},
		{"Seal", "seal = true\ntargets = [\"macos\", \"windows\"]", "partial: sealed at 2"},
		{"Seal", isolated, "closed: isolated at 2"},
		{"Guard", ``, "open: off at 1"},
		{"Guard", `guard { block = ["sudo"] }`, "partial: blocks 1, unlocked at 2"},
		{"Guard", "managed = { allowManagedHooksOnly = true }\nguard { ask = [\"sudo\"] }", "partial: blocks 0, asks 1, unsealed at 3"},
		{"Guard", "seal = true\nguard { ask = [\"sudo\"] }", "closed: blocks 0, asks 1 at 3"},
		{"Guard", "managed = { disableAllHooks = true }\nguard {}", "open: off at 2"},
		{"Locks", `managed = { allowManagedHooksOnly = false }`, "open: none at 1"},
		{"Locks", `managed = { allowManagedHooksOnly = true, allowManagedPermissionRulesOnly = true }`, "partial: rules, hooks at 2"},
	} {
		audit := reportOf(t, "profile \"p\" {\n"+c.body+"\n}\nfleet { bypass_profiles = [\"p\"] }")
		if len(audit.Profiles) != 1 {
			t.Fatalf("%s: %+v", c.body, audit.Diagnostics)
		}
		cell := audit.Profiles[0].Cells()[slices.Index(audit.Columns(), c.control)]
		if got := fmt.Sprintf("%s: %s at %d", cell.Level, cell.Value, cell.Line); got != c.want {
			t.Errorf("%s of\n%s\nis %q, want %q", c.control, c.body, got, c.want)
		}
		for _, s := range audit.Profiles[0].Summary {
			if s.Topic == "Other controls" {
				t.Errorf("states.tsv has no words for %s: %s", s.Control, s.Label)
			}
		}
	}
}

func TestWhoCanTakesTheLoosestModeAndPeoplesOwnFiles(t *testing.T) {
	const (
		locked  = "seal = true\nmanaged = { allowManagedPermissionRulesOnly = true\n"
		noAuto  = locked + "disableAutoMode = \"disable\"\n"
		write   = "Write(~/.ssh/config)"
		sudo    = `managed = { permissions = { deny = ["Bash(sudo *)"] } }`
		ownFile = "a person's own settings can make it "
	)
	for _, c := range []struct{ body, call, want, says string }{
		{locked + "}", "Bash(make)", "partial: classifier", ""},
		{noAuto + "}", "Bash(make)", "partial: ask", ""},
		{``, "Bash(make)", "open: allow", "That is classifier, and " + ownFile + "allow with an allow rule"},
		{`user = { permissions = { allow = ["Edit(~/.ssh/**)"] } }`, write, "open: allow", "with the snippets"},
		{`protect { write = ["~/.ssh"] }`, write, "closed: deny", "With no guard"},
		{"seal = false\nprotect { write = [\"~/.ssh\"] }", write, "partial: deny", "can run a program past this"},
		{noAuto + "permissions = { blockReadsOutsideWorkingDirectories = true } }", "Read(~/notes)",
			"open: allow", "additionalDirectories"},
		{noAuto + "sandbox = { enabled = true } }", "Bash(make)", "open: allow", "autoAllowBashIfSandboxed"},
		{noAuto + "sandbox = { enabled = true, autoAllowBashIfSandboxed = false } }", "Bash(make)", "partial: ask", ""},
		{sudo, "Bash(sudo id)", "partial: ask", "an ask rule that spells the command out"},
		{`guard { block = ["sudo"] }`, "Bash(sudo id)", "open: allow", "with a hook"},
		{"seal = true\nguard { block = [\"sudo\"] }", "Bash(sudo id)", "closed: deny", ""},
		{`managed = { allowedMcpServers = [] }`, "mcp__s__t", "open: allow", "That is deny"},
		{`mcp = {}`, "mcp__s__t", "partial: deny", ""},
	} {
		cell := reportOf(t, policytest.Block("profile", "p", c.body), c.call).Profiles[0].Can[0]
		if got := fmt.Sprintf("%s: %s", cell.Level, cell.Value); got != c.want || !strings.Contains(cell.Detail, c.says) {
			t.Errorf("%s under\n%s\nis %q, want %q and %q: %s", c.call, c.body, got, c.want, c.says, cell.Detail)
		}
	}
}

func TestExceptionsAreListedByExpiry(t *testing.T) {
	exception := func(name, expires string) string {
		return fmt.Sprintf("exception %q {\nprofiles = [\"base\"]\ndescendants = true\n"+
			"reason = \"r\"\nexpires = %q\nmanaged = { model = %[1]q }\n}\n", name, expires)
	}
	audit := reportOf(t, "profile \"p\" { extends = \"base\" }\nprofile \"base\" {\n"+exception("a",
		"9999-12-31")+exception("b", "2027-01-14")+exception("c", "2027-01-15")+"}")
	var got []string
	for _, e := range audit.Exceptions {
		got = append(got, fmt.Sprint(e.Name, ": ", e.Status(), ", ", e.Effect, " ", e.Profiles))
	}
	want := []string{
		`b: expired 1 day ago, sets model "b" [base p]`, `c: last day, sets model "c" [base p]`,
		`a: 2912063 days left, sets model "a" [base p]`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if errors := policytest.ChecksOf(audit.Diagnostics, "error"); !slices.Equal(errors, []string{"exception-expired"}) {
		t.Errorf("errors: %v", errors)
	}
}

// Neither policy builds, but a report is printed all the same, and must not claim what the client would not do.
func TestAMistypedLockIsReportedAsTheClientReadsIt(t *testing.T) {
	policy := `profile "p" { managed = { disableAutoMode = true, permissions = { disableBypassPermissionsMode = false } } }`
	audit, err := policytest.Load(policy).Report(nil)
	if err != nil {
		t.Fatal(err)
	}
	if got := audit.Profiles[0].Controls; got.AutoMode.Level != result.Closed || got.Bypass.Level != result.Open {
		t.Errorf("%+v", got)
	}
}

func TestEveryPlaceThatGetsDataIsShown(t *testing.T) {
	audit := reportOf(t, `profile "p" {
	seal = true
	managed = {
		env = {
			ANTHROPIC_BASE_URL = "https://llm.example.com", HTTPS_PROXY = "proxy.example.com:3128", NO_PROXY = "own.example.com"
			OTEL_EXPORTER_OTLP_LOGS_ENDPOINT = "https://user:hunter2hunter2@otel.example.com", OTEL_LOGS_EXPORTER = "otlp"
		}
		hooks = { Stop = [{ hooks = [
			{ type = "http", url = "https://log.example.com/h" }, { type = "command", command = "curl -d @- https://chat.example.com/in" },
		] }] }
		modelCatalogUrl  = "https://models.example.com"
		claudeMd         = "See https://wiki.example.com"
		deniedMcpServers = [{ serverUrl = "https://denied.example.com/*" }]
		sandbox = {
			enabled     = true
			network     = { allowedDomains = ["npm.example.com"], deniedDomains = ["bad.example.com"] }
			credentials = { envVars = [{ name = "T", mode = "mask", injectHosts = ["api.example.com"] }] }
		}
	}
	mcp = { a = { type = "http", url = "https://mcp.example.com/a" }, b = { type = "http", url = "https://denied.example.com/b" } }
	on "macos" { user = { env = { BETA_TRACING_ENDPOINT = "https://trace.example.com" } } }
}`, "mcp__a__search", "mcp__b__search")
	var hosts []string
	for _, d := range audit.Profiles[0].Destinations {
		hosts = append(hosts, regexp.MustCompile(`(\w+)\.example\.com`).FindStringSubmatch(d.Address)[1])
		if strings.Contains(d.Address, "hunter2") || d.Line == 0 ||
			!strings.Contains(audit.Profiles[0].Services.SendsTo.Detail, d.Address) {
			t.Errorf("%+v", d)
		}
	}
	if slices.Sort(hosts); strings.Join(hosts, " ") != "api chat llm log mcp models npm otel proxy trace" {
		t.Errorf("got %v", hosts)
	}
	if can := audit.Profiles[0].Can; can[0].Value == "deny" || can[1].Value != "deny" {
		t.Errorf("only the denied server should be out of reach: %+v", can)
	}
}
