package diff_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

type fataler interface{ Fatal(...any) }

func diffOf(t fataler, before, after string) result.Comparison {
	comparison, err := policytest.Load(before).Diff(policytest.Load(after))
	if err != nil {
		t.Fatal(err)
	}
	return comparison
}

// headlines lists a comparison's effective changes as "direction key".
func headlines(c result.Comparison) (lines []string) {
	for _, profile := range c.Profiles {
		for _, change := range profile.Changes {
			lines = append(lines, string(change.Direction)+" "+change.Key)
		}
	}
	return lines
}

// edit is two forms of some part of a policy, and the direction each way.
type edit struct{ before, after, forward, back string }

// checkEdits puts each form into the frame's one %s.
func checkEdits(t *testing.T, frame string, edits []edit) {
	t.Helper()
	for _, e := range edits {
		for _, way := range [][3]string{{e.before, e.after, e.forward}, {e.after, e.before, e.back}} {
			c := diffOf(t, fmt.Sprintf(frame, way[0]), fmt.Sprintf(frame, way[1]))
			if string(c.Direction) != way[2] || len(c.Diagnostics) > 0 {
				t.Errorf("%s\n-> %s\nis %s, want %s: %v %v", way[0], way[1], c.Direction, way[2], headlines(c), c.Diagnostics)
			}
		}
	}
}

func loosens(before, after string) edit { return edit{before, after, "looser", "stricter"} }
func keeps(before, after string) edit   { return edit{before, after, "same", "same"} }
func unclear(before, after string) edit { return edit{before, after, "unclassified", "unclassified"} }

func TestDiffOfPermissions(t *testing.T) {
	checkEdits(t, "profile \"p\" {\n managed = { permissions = { %s } }\n}", []edit{
		loosens(`deny = ["Bash(aws *)"]`, ``),
		loosens(`deny = ["Bash(aws *)"]`, `deny = ["Bash(aws s3 *)"]`),
		loosens(`deny = ["Bash(aws *)"]`, `ask = ["Bash(aws *)"]`),
		loosens(`deny = ["Bash(aws *)"]`, `allow = ["Bash(aws *)"]`),
		loosens(`deny = ["Bash(aws *)"]`, `deny = ["Bash(aws *)"], ask = ["Bash(aws s3 ls)"]`),
		loosens(`deny = ["Bash(aws *)", "Bash(aws s3 ls)"], ask = ["Bash(aws s3 ls)"]`,
			`deny = ["Bash(aws *)"], ask = ["Bash(aws s3 ls)"]`),
		loosens(`deny = ["Bash(curl * | sh)"]`, `deny = ["Bash(curl * | sh)"], ask = ["Bash(curl *)"]`).both("mixed"),
		keeps(`deny = ["Bash(aws *)"]`, `deny = ["Bash(aws *)"], ask = ["Bash(aws s3 ls *)"]`),
		loosens(`ask = ["Bash(aws *)"]`, `allow = ["Bash(aws *)"]`),
		loosens(`allow = ["Bash(make test)"]`, `allow = ["Bash(make *)"]`),
		loosens(`deny = ["Read(*.pem)"]`, `deny = ["Read(*.pem)", "Read(!public.pem)"]`),
		loosens(`deny = ["Read(!public.pem)", "Read(*.pem)"]`, `deny = ["Read(*.pem)", "Read(!public.pem)"]`),
		loosens(`deny = ["Edit(prod/**)"]`, `deny = ["Write(prod/**)"]`),
		loosens(`deny = ["Read(//etc/shadow)"]`, `deny = ["Read(/etc/shadow)"]`).both("mixed"),
		loosens(`allow = ["WebFetch(domain:a.example.com)"]`, `allow = ["WebFetch(domain:*.example.com)"]`),
		loosens(`deny = ["mcp__db"]`, `deny = ["mcp__db__drop"]`),
		keeps(`deny = ["Bash(a *)", "Bash(b *)"]`, `deny = ["Bash(b *)", "Bash(a *)"]`),
		keeps(`allow = ["Bash(make:*)"]`, `allow = ["Bash(make *)"]`),
		keeps(`deny = ["Read(./.env)"]`, `deny = ["Read(.env)"]`),
		keeps(`deny = ["Bash(aws *)"]`, `deny = ["Bash(aws *)"], allow = ["Bash(aws s3 ls)"]`),
		keeps(`deny = ["Bash(aws *)"]`, `deny = ["Bash(aws *)", "Bash(aws s3 *)"]`),
		keeps(`deny = ["Bash"]`, `deny = ["Bash"], allow = ["Bash(make *)"]`),
		keeps(`deny = ["Read(secrets/**)"]`, `deny = ["Read(secrets/**)"], allow = ["Read(secrets/key)"]`),
		keeps(`deny = ["WebFetch"]`, `deny = ["WebFetch"], allow = ["WebFetch(domain:example.com)"]`),
		keeps(`allow = ["Bash(make *)"]`, `allow = ["Bash(make *)", "Bash(make test)"]`),
		keeps(`allow = []`, ``),
		// Auto mode ignores the wildcard, and honours the exact rule.
		loosens(`allow = ["Bash(npm run *)"]`, `allow = ["Bash(npm run *)", "Bash(npm run deploy)"]`),

		loosens(``, `defaultMode = "acceptEdits"`),
		loosens(`defaultMode = "acceptEdits"`, `defaultMode = "auto"`),
		loosens(`defaultMode = "dontAsk"`, `defaultMode = "default"`),
		keeps(`defaultMode = "manual"`, `defaultMode = "default"`),
		{``, `defaultMode = "bypassPermissions"`, "looser", "same"},
		loosens(`disableAutoMode = "disable"`, ``),
		keeps(`disableBypassPermissionsMode = "disable"`, ``),
		loosens(`blockReadsOutsideWorkingDirectories = true`, ``),
		loosens(``, `additionalDirectories = ["/srv"]`),
		{`deny = ["Read(.env)"]`, `deny = ["Read(.env)"], additionalDirectories = ["/srv"]`, "looser", "mixed"},
	})
}

func (e edit) both(direction string) edit { return edit{e.before, e.after, direction, direction} }

func TestDiffOfSettings(t *testing.T) {
	sandbox := func(rest string) string { return "sandbox = { enabled = true, " + rest + " }" }
	hook := func(matcher, rest string) string {
		return `hooks = { PreToolUse = [{ matcher = "` + matcher +
			`", hooks = [{ type = "command", command = "/opt/check"` + rest + ` }] }] }`
	}
	checkEdits(t, "profile \"p\" {\n managed = { %s }\n}", []edit{
		{``, `allowManagedPermissionRulesOnly = true`, "mixed", "looser"},
		loosens(`allowManagedHooksOnly = true`, `allowManagedHooksOnly = false`),
		keeps(`allowManagedHooksOnly = false`, ``),
		keeps(`disableAutoMode = "disable"`, `permissions = { disableAutoMode = "disable" }`),
		loosens(`requiredMinimumVersion = "2.1.345"`, `requiredMinimumVersion = "2.1.99"`),
		loosens(sandbox(`network = { allowedDomains = ["example.com"] }`), ``),
		loosens(sandbox(`failIfUnavailable = true`), sandbox(``)),
		loosens(sandbox(`allowUnsandboxedCommands = false`), sandbox(``)),
		loosens(sandbox(``), sandbox(`excludedCommands = ["docker *"]`)),
		loosens(sandbox(`network = { allowedDomains = ["a.example.com"] }`), sandbox(`network = { allowedDomains = ["*.example.com"] }`)),
		keeps(sandbox(`network = { allowedDomains = ["*.example.com"] }`),
			sandbox(`network = { allowedDomains = ["A.example.com", "*.example.com"] }`)),
		loosens(sandbox(`filesystem = { denyRead = ["~/.aws"] }`), sandbox(`filesystem = { denyRead = ["~/.aws/credentials"] }`)),
		{``, sandbox(`autoAllowBashIfSandboxed = true`), "mixed", "looser"},
		{`autoMode = { hard_deny = ["$defaults", "Never"] }`, ``, "looser", "unclassified"},
		loosens(``, `autoMode = { allow = ["$defaults", "Anything goes"] }`),
		keeps(``, `autoMode = { allow = ["$defaults"] }`),
		loosens(`autoMode = { hard_deny = ["$defaults", "Never"] }`, `autoMode = { hard_deny = ["$defaults", "Seldom"] }`).both("looser"),
		loosens(`allowedMcpServers = []`, ``),
		loosens(`allowedMcpServers = []`, `allowedMcpServers = [{ serverName = "db" }]`),
		loosens(`deniedMcpServers = [{ serverName = "db" }]`, ``),
		{hook("Bash", ""), ``, "looser", "unclassified"},
		loosens(hook("Bash", `, onFailure = "block"`), hook("Bash", "")),
		keeps(hook("Bash|Edit", ""), hook("Edit|Bash", "")),
		{``, `disableAllHooks = true`, "looser", "unclassified"},
		{``, `apiKeyHelper = "/opt/key"`, "looser", "unclassified"},
		unclear(``, `env = { ANTHROPIC_BASE_URL = "https://example.com" }`),
		unclear(``, `someNewKey = true`),
		unclear(`agent = "a"`, `agent = "b"`),
		{`agent = "a"`, `agent = "b", allowManagedHooksOnly = true`, "unclassified", "looser"},
	})
}

func TestDiffOfAProfilesBlocks(t *testing.T) {
	block := func(name string, lines ...string) string { return name + " {\n" + strings.Join(lines, "\n") + "\n}" }
	own := func(name string, lines ...string) string {
		return block("guard", block(`rule "`+name+`"`, append(lines, `program = "kubectl"`)...))
	}
	isolated := func(lines ...string) string { return `targets = ["container"]` + "\n" + block("isolation", lines...) }
	checkEdits(t, "profile \"p\" {\n%s\n}", []edit{
		keeps(`description = "a"`, `description = "b"`),
		loosens(`protect { read = ["~/.aws"] }`, ``),
		loosens(`protect { read = ["~/.aws"] }`, `protect { write = ["~/.aws"] }`),
		loosens(`protect { env = ["TOKEN"] }`, ``),
		keeps(`protect { read = ["~/.aws"] }`, "seal = true\n"+`floor = { permissions = { deny = ["Read(~/.aws)", "Edit(~/.aws)"] } }`),
		loosens(`guard { block = ["sudo", "force-push"] }`, `guard { block = ["sudo"] }`),
		loosens(`guard { block = ["sudo"] }`, `guard { ask = ["sudo"] }`),
		loosens(`guard {}`, ``),
		keeps(`guard {}`, `guard { block = ["$defaults"] }`),
		keeps(own("a", `reason = "One"`), own("b", `reason = "Two"`)),
		loosens(own("a", `reason = "No"`), own("a", `reason = "No"`, `flags = ["--all"]`)),
		loosens(isolated(`egress = []`), isolated(`egress = ["example.com"]`)),
		loosens(isolated(`egress = []`), isolated(`egress = []`, `bypass = true`)),
		loosens(isolated(`egress = []`), isolated(`egress = []`, `mounts = ["/srv"]`)),
		loosens(isolated(`egress = []`, `mounts = ["/srv"]`), isolated(`egress = []`, `mounts = ["/srv:ro", "/data"]`)),
		unclear(isolated(`egress = []`), isolated(`egress = []`, `image = "example.com/other"`)),
		{`targets = ["macos"]`, ``, "looser", "unclassified"},
		loosens(``, `user = { permissions = { allow = ["Bash(make *)"] } }`),
		loosens(``, `project = { permissions = { defaultMode = "acceptEdits" } }`),
		loosens(`managed = { permissions = { deny = ["Bash(aws *)"] } }`, `user = { permissions = { deny = ["Bash(aws *)"] } }`),
		loosens(`mcp = {}`, `mcp = { db = { type = "http", url = "https://example.com" } }`),
		loosens(`mcp = {}`, ``),
		{`test "t" { deny = ["Bash(sudo id)"] }`, ``, "looser", "same"},
		{`test "t" { deny = ["Bash(sudo id)"] }`, `test "t" { ask = ["Bash(sudo id)"] }`, "looser", "same"},
		keeps(`test "t" { deny = ["Bash(sudo id)"] }`, `test "renamed" { deny = ["Bash(sudo id)"] }`),
		{``, `ignore "no-effect" { reason = "Why not" }`, "looser", "same"},
		{ignoring(`containing = "targets"`), ignoring(``), "looser", "same"},
		{ignoring(`descendants = false`), ignoring(``), "looser", "same"},
	})
}

func TestDiffOfFloorsAndTheFleet(t *testing.T) {
	const floor = `floor = { permissions = { deny = ["Bash(aws *)"] } }` + "\n"
	exception := func(profile, expires string) string {
		return floor + fmt.Sprintf("exception \"e\" {\nprofiles = [%q]\nreason = \"r\"\nexpires = %q\n", profile, expires) +
			"drop = { permissions = { deny = [\"Bash(aws *)\"] } }\n}"
	}
	const descendants = "profile \"p\" { extends = \"base\" }\nprofile \"q\" { extends = \"base\" }\n"
	checkEdits(t, descendants+"profile \"base\" {\nabstract = true\n%s\n}", []edit{
		loosens(floor, strings.Replace(floor, "floor", "managed", 1)),
		loosens(floor, floor+`delegate = ["hooks"]`),
		loosens(floor+`forbid = ["env"]`, floor),
		loosens(floor, exception("p", "2027-06-30")),
		loosens(floor, exception("p", "2020-01-01")),
		loosens(exception("p", "2027-06-30"), exception("p", "2027-07-01")),
		loosens(exception("p", "2027-06-30"), exception("q", "2027-06-30")).both("mixed"),
	})
	checkEdits(t, descendants+"profile \"base\" { abstract = true }\nfleet {\n%s\n}", []edit{
		loosens(`root = "base"`, ``),
		loosens(`bypass_profiles = []`, `bypass_profiles = ["p"]`),
		loosens(`allowed_egress = ["example.com"]`, ``),
		loosens(``, `extra_keys = ["someNewKey"]`),
		loosens(`identifier = "com.example"`, `identifier = "org.example"`).both("looser"),
	})
	checkEdits(t, "profile \"p\" {}\n%s", []edit{{``, `profile "q" { targets = ["windows"] }`, "unclassified", "looser"}})
}

func TestRefactoringIsNoChange(t *testing.T) {
	c := diffOf(t, `
profile "a" { managed = { model = "m", permissions = { deny = ["Bash(x *)", "Bash(y *)"], allow = ["Bash(go vet *)"] } } }
profile "b" { managed = { model = "n", permissions = { deny = ["Bash(y *)", "Bash(x *)"] } } }`, `
locals { programs = ["y", "x"] }
fragment "go" { managed = { permissions = { allow = ["Bash(go vet *)"] } } }
profile "shared" {
  abstract = true
  managed  = { model = "m", permissions = { deny = [for p in local.programs : "Bash(${p} *)"] } }
}
profile "b" {
  extends = "shared"
  managed = { model = "n" }
}
profile "a" {
  extends = "shared"
  include = ["go"]
}`)
	if c.Direction != result.Same || len(c.Edits) > 0 || len(c.Profiles) != 2 {
		t.Errorf("%+v", c)
	}
}

// The last profiles lie beyond those in which a witness is first sought.
func TestOneEditToTheRootIsOneEntryWithAWitnessForEachProfile(t *testing.T) {
	fleet := func(deny string) string {
		policy := "profile \"base\" {\n abstract = true\n floor = { permissions = { deny = [\"Bash(sudo *)\",\n" + deny + "] } }\n}\n"
		for i := range 40 {
			policy += fmt.Sprintf("profile \"p%02d\" { extends = \"base\" }\n", i)
		}
		for name, rules := range map[string]string{
			"x-allows": `allow = ["Bash(aws *)"]`, "y-denies": `deny = ["Bash(aws *)"]`, "z-denies-bare": `deny = ["Bash(aws s3 rm)"]`,
		} {
			policy += fmt.Sprintf("profile %q {\nextends = \"base\"\nmanaged = { permissions = { %s } }\n}\n", name, rules)
		}
		return policy
	}
	c := diffOf(t, fleet(`"Bash(aws s3 rm *)"`), fleet(""))
	if len(c.Edits) != 1 || len(c.Edits[0].Profiles) != 43 || c.Edits[0].Line != 4 || !c.Edits[0].Old {
		t.Fatalf("%+v", c.Edits)
	}
	var got []string
	for _, profile := range c.Profiles[39:] {
		line := profile.Name + " " + string(profile.Direction)
		if w := profile.Changes[0].Witness; w != nil {
			line += fmt.Sprintf(" %s %s %s: %s -> %s", w.Profile, w.Input, w.Mode, w.Before, w.After)
		}
		got = append(got, line)
	}
	want := []string{
		`p39 looser p39 {"command":"aws s3 rm"} auto: deny -> classifier`,
		`x-allows looser x-allows {"command":"aws s3 rm"} default: deny -> allow`,
		`y-denies looser`, // its own rule now stands in for the floor's
		`z-denies-bare looser z-denies-bare {"command":"aws s3 rm example"} auto: deny -> classifier`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestADropIsBlamedOnItsOwnLine(t *testing.T) {
	const frame = "profile \"base\" { managed = { permissions = { deny = [\"Bash(aws *)\"] } } }\n" +
		"profile \"p\" {\nextends = \"base\"\n%s\n}"
	c := diffOf(t, fmt.Sprintf(frame, ""), fmt.Sprintf(frame, `drop = { permissions = { deny = ["Bash(aws *)"] } }`))
	if len(c.Edits) != 1 || c.Edits[0].Line != 4 || c.Edits[0].Old || !slices.Equal(c.Edits[0].Profiles, []string{"p"}) {
		t.Errorf("%+v", c.Edits)
	}
}

func TestDiffOfFaultyPolicies(t *testing.T) {
	const sound, failing = `profile "p" {}`, `profile "p" { managed = { autoMode = { hard_deny = ["Never"] } } }`
	if c := diffOf(t, failing, sound); c.Direction != result.Mixed || len(c.Diagnostics) > 0 {
		t.Errorf("an old side that fails a check: %+v", c)
	}
	for _, broken := range []string{`profile "p" {`, `profile "p" { extends = "gone" }`, `profile "p" { managed = local.gone }`} {
		if c := diffOf(t, broken, sound); !c.Direction.MayLoosen() || len(c.Diagnostics) > 0 {
			t.Errorf("from %s: %+v", broken, c)
		}
		if c := diffOf(t, sound, broken); c.Direction != result.Unclassified || len(c.Diagnostics) == 0 {
			t.Errorf("to %s: %+v", broken, c)
		}
	}
}

func TestDiffHidesCredentials(t *testing.T) {
	const credential = "k3yk3yk3yk3yk3yk3yk3y9876"
	c := diffOf(t, `profile "p" {}`, strings.ReplaceAll(`profile "p" {
  managed = { env = { DB_PASSWORD = "X" }, permissions = { allow = ["Bash(curl https://me:X@example.com)"] } }
  mcp = {
    db  = { command = "db", env = { API_KEY = "X" } }
    web = { url = "https://example.com", headers = { Authorization = "Bearer X" } }
  }
}`, "X", credential))
	if printed, _ := json.Marshal(c); strings.Contains(string(printed), credential) || len(c.Profiles[0].Changes) != 5 {
		t.Errorf("%s", printed)
	}
}

func TestMain(m *testing.M) { policytest.Main(m) }

func ignoring(limit string) string {
	return "ignore \"no-effect\" {\nreason = \"Why not\"\n" + limit + "\n}"
}
