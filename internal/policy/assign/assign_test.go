package assign_test

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

// In order of strictness: strict, team, web, and then those that need a boundary.
const profiles = `
fleet { bypass_profiles = ["ci", "vm"] }
profile "web" { targets = ["ansible", "windows"] }
profile "team" {
  targets = ["ansible", "windows"]
  managed = { permissions = { deny = ["WebFetch"] } }
}
profile "strict" {
  extends = "team"
  targets = ["ansible", "windows"]
  managed = { permissions = { deny = ["WebSearch"] } }
}
profile "lax" {
  extends = "strict"
  targets = ["ansible", "windows"]
  drop    = { permissions = { deny = ["WebSearch"] } }
}
profile "unix" { extends = "team" }
profile "base" { abstract = true }
fragment "eu" {}
profile "split" { variants = ["eu"] }
profile "ci" {
  targets = ["container"]
  isolation {
    bypass = true
    egress = ["api.anthropic.com"]
  }
}
profile "vm" {
  targets = ["ansible"]
  isolation {
    bypass   = true
    external = "A network of its own"
  }
}
`

// policy has the profiles, those lines as its assignments, and the inventory unless that is empty.
func policy(inventory string, lines ...string) policytest.Files {
	if inventory != "" {
		lines = append(lines, `inventory = "hosts.csv"`)
	}
	return policytest.Files{"p.hcl": profiles, "hosts.csv": inventory, "a.hcl": "assignments {\n" + strings.Join(lines, "\n") + "\n}"}
}

func table(t *testing.T, compiled result.Compilation) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(string(policytest.FileOf(t, compiled, "_fleet/hosts.csv")))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestTheFirstMatchWins(t *testing.T) {
	compiled := policy(`host,user,groups,system,profile
both,,web;Contractors,mac,old
split,,web,mac,
split,,contractors,mac,
by-user,Lead@Example.com,,linux,
BUILD-07.,,,linux,
build-7,,,linux,
pc,,,windows,
unix-pc,,unix,windows,
phone,,,iOS,
unknown,,,,
cut,x
=1+1,@u,,mac,
`, `assign "strict" { groups = ["contractors"] }`, `assign "unix" { groups = ["unix"] }`, `assign "vm" { hosts = ["build-??"] }`,
		`assign "web" {`, `groups = ["web"]`, `users = ["lead@*"]`, `}`, `assign "strict" { systems = ["windows"] }`, `assign "team" {}`).
		Compile(t)
	var got []string
	rows := table(t, compiled)
	for _, row := range rows[1:] {
		got = append(got, row[0]+":"+row[1])
	}
	want := "both:strict split:strict split:strict by-user:web BUILD-07.:vm build-7:team pc:strict unix-pc: phone: unknown: cut: '=1+1:team"
	if strings.Join(got, " ") != want || strings.Join(rows[0], ",") != "host,profile,ring,user,groups,system,inventory profile" {
		t.Errorf("got %v", rows)
	}
	unassigned := slices.DeleteFunc(compiled.Diagnostics, func(d result.Diagnostic) bool { return d.Check != "host-unassigned" })
	if len(unassigned) != 4 || unassigned[0].File != "hosts.csv" || unassigned[0].Line != 9 {
		t.Errorf("want a warning for each cause, at its row: %+v", unassigned)
	}
}

func TestFaultyAssignmentsAreRefused(t *testing.T) {
	const bypass, never, invalid = "bypass-needs-isolation", "assignment-never-matches", "invalid-assignment"
	for rules, want := range map[string]string{
		`assign "vm" { hosts = ["ci-*", "*.ci.internal", "*-ci", "one"] }`: "",
		`assign "vm" {}`:                      bypass,
		`assign "vm" { systems = ["linux"] }`: bypass,
		`assign "vm" { hosts = ["*"] }`:       bypass,
		`assign "vm" { hosts = ["?*"] }`:      bypass,
		`assign "vm" { hosts = ["*.*"] }`:     bypass,
		`assign "vm" { hosts = ["*.local"] }`: bypass,
		`assign "vm" { hosts = ["*om"] }`:     bypass,
		`assign "vm" { hosts = ["*a*"] }`:     bypass,
		`assign "vm" { hosts = ["[a-z]*"] }`:  bypass,
		`assign "vm" { groups = ["ci"] }`:     bypass,
		`assign "vm" { users = ["robot"] }`:   bypass,
		`assign "ci" { hosts = ["ci-1"] }`:    bypass,

		`assign "split.eu" {}`: "", `assign "split" {}`: invalid, `assign "base" {}`: invalid, `assign "taem" {}`: "unknown-name",
		``:                                   invalid,
		`assign "strict" { under = "team" }`: "", `assign "web" { under = "team" }`: "assignment-not-under",
		`assign "web" { under = "none" }`: "unknown-name", `assign "web" { systems = ["mac"] }`: invalid,
		`assign "web" { hosts = ["a["] }`: invalid, `assign "web" { groups = [] }`: never, `assign "web" { systems = [] }`: never,

		`assign "team" {}|assign "web" { groups = ["a"] }`:                                        never,
		`assign "team" { hosts = ["*"] }|assign "web" {}`:                                         never,
		`assign "team" { groups = ["a", "B"] }|assign "web" { groups = ["b"] }`:                   never,
		`assign "team" { groups = ["a"] }|assign "web" { groups = ["a", "b"] }`:                   "",
		`assign "team" { hosts = ["a-*"] }|assign "web" { hosts = ["a-1", "a-?-*"] }`:             never,
		`assign "team" { hosts = ["a-?"] }|assign "web" { hosts = ["a-*"] }`:                      "",
		`assign "team" { systems = ["linux", "macos"] }|assign "web" {}`:                          "",
		`assign "team" { systems = ["linux", "macos"] }|assign "web" { systems = ["linux"] }`:     never,
		`assign "team" {}|ring "rest" { percent = 5 }`:                                            invalid,
		`assign "team" {}|ring "a" { percent = 101 }`:                                             invalid,
		`assign "team" {}|ring "a" {}`:                                                            never,
		`assign "team" {}|ring "a-b" { percent = 1 }|ring "a_b" { percent = 2 }`:                  invalid,
		`assign "team" {}|inventory = "none.csv"`:                                                 "invalid-inventory",
		`assign "team" {}|inventory = "../hosts.csv"`:                                             "invalid-inventory",
		`assign "team" {}|}|assignments {`:                                                        "duplicate-name",
		`assign "team" { groups = ["a"] }|gateway {}`:                                             "",
		`assign "vm" { hosts = ["ci-1"] }|assign "team" {}|gateway { email_domains = ["x.org"] }`: "",
		`assign "team" {}|gateway {}`:                                                             "gateway-refuses",
		`assign "team" {}|gateway { email_domains = ["*.x.org"] }`:                                "gateway-refuses",
		`assign "team" { users = ["a"] }|gateway {}`:                                              "gateway-refuses",
		`assign "team" { hosts = ["a"] }|gateway {}`:                                              "gateway-refuses",
		`assign "team" { groups = ["a*"] }|gateway {}`:                                            "gateway-refuses",
		`assign "team" { groups = ["$${HOME}"] }|gateway {}`:                                      "gateway-refuses",
	} {
		t.Run(rules, func(t *testing.T) {
			policytest.WantErrors(t, policy("", strings.Split(rules, "|")...).Compile(t), want)
		})
	}
}

func TestGatewayTakesOneWholeDocument(t *testing.T) {
	with := func(profile, gateway string) result.Compilation {
		return policy("", `assign "vm" { hosts = ["ci-1"] }`, `assign "x" { groups = ["a"] }`, "gateway {"+gateway+"}").
			With("x.hcl", policytest.Block("profile", "x", `targets = ["macos", "windows"]`, profile)).Compile(t)
	}
	policytest.WantErrors(t, with(`guard {}`, ""), "gateway-refuses")
	policytest.WantErrors(t, with(`guard {}`, `system = "linux"`), "gateway-refuses")
	policytest.WantErrors(t, with(`managed = { claudeMd = "in $${HOME}" }`, ""), "gateway-refuses")
	policytest.WantErrors(t, with(`managed = { claudeMd = "$${file:/etc/passwd}" }`, ""), "gateway-refuses")
	policytest.WantErrors(t, with(`managed = { claudeMd = "$HOME $${X:-y}" }`, ""), "")
	served := string(policytest.FileOf(t, with(`guard {}`, `system = "windows"`), "_fleet/gateway.yaml"))
	if !strings.Contains(served, "ccfleet-guard.exe") || strings.Count(served, "- match:") != 1 {
		t.Errorf("want only the settings of x, for Windows:\n%s", served)
	}
}

func TestOnlyTheRootsOwnersAssign(t *testing.T) {
	files := policytest.Files{
		"root.hcl":       "fleet { root = \"base\" }\n" + policytest.Block("profile", "base", "floor = {}", `approve = ["approved"]`),
		"approved/x.hcl": `locals { ours = ["a"] }`, "teams/web.hcl": `locals { theirs = ["a"] }`,
	}
	block := func(groups string) string { return "assignments {\nassign \"base\" { groups = " + groups + " }\n}" }
	policytest.WantErrors(t, files.With("approved/a.hcl", block("local.ours")).Compile(t), "")
	policytest.WantErrors(t, files.With("approved/a.hcl", block("local.theirs")).Compile(t), "floor-uses-foreign-local")
	policytest.WantErrors(t, files.With("teams/a.hcl", block("local.ours")).Compile(t), "invalid-assignment")
}

func TestOneProfilesBuildMeetsItsOwnRule(t *testing.T) {
	files := policy("a\n", `assign "web" { under = "team" }`)
	policytest.WantErrors(t, files.Compile(t, "web"), "assignment-not-under")
	if other := files.Compile(t, "team"); len(other.Files) == 0 || slices.Contains(policytest.Paths(other), "_fleet/hosts.csv") {
		t.Errorf("another profile should build, alone: %v %+v", policytest.Paths(other), other.Diagnostics)
	}
}

func TestRulesThatMissTheirPeopleAreReported(t *testing.T) {
	const web, strict, rest = `assign "web" { groups = ["web"] }`, `assign "strict" { groups = ["contractors"] }`, `assign "team" {}`
	const both = "host,groups\na,web;contractors\n"
	for _, c := range []struct {
		want  string
		files policytest.Files
	}{
		{"", policy(both, strict, web, rest)},
		{"warning assignment-order", policy(both, web, strict, rest)},
		{"", policy("host,groups\na,web\nb,contractors\n", web, strict, rest)},
		{"", policy(both, web, `assign "strict" {}`)},
		{"", policy(both, `assign "lax" { hosts = ["a"] }`, strict, rest)},
		{"warning assignment-order", policy(both, `assign "lax" { hosts = ["a*"] }`, strict, rest)},
		{"warning assignment-order", policy(both, `assign "lax" { groups = ["web"] }`, strict, rest)},
		{"warning assignment-order", policy(both, `assign "web" { hosts = ["a"] }`, strict, rest)},
		{"note assignment-order", policy("", web, strict, rest)},
		{"warning assignment-matches-nobody", policy("host,groups\na,contractor\n", strict, rest)},
		{"warning assignment-matches-nobody", policy("host,groups\na,contractors\nb,CORP\\contractors\n", strict, rest)},
		{"warning assignment-matches-nobody", policy("a\n", strict, rest)},
		{"warning assignment-matches-nobody", policy("host,groups\na,\n", strict, rest)},
		{"error invalid-inventory", policy("host,Department\na,contractors\n", strict, rest)},
		{"", policy("host,Department\na,contractors\n", strict, rest, `columns = { groups = "department" }`)},
		{"error invalid-inventory", policy(both, strict, rest, `columns = { groups = "Department" }`)},
		{"error invalid-inventory", policy("host,groups\n", rest)},
	} {
		var got []string
		for _, d := range c.files.Compile(t).Diagnostics {
			if d.File != "p.hcl" {
				got = append(got, string(d.Severity)+" "+d.Check)
			}
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("want %q, got %q for\n%s\n%s", c.want, got, c.files["a.hcl"], c.files["hosts.csv"])
		}
	}
}

func TestRingsNestAndKeepTheirHosts(t *testing.T) {
	rings := func(hosts int, pilot string) (of []string, counts map[string]int) {
		inventory, counts := "host,groups\nlead,platform\n", map[string]int{}
		for i := range hosts {
			inventory += fmt.Sprintf("host-%d,\n", i)
		}
		for _, row := range table(t, policy(inventory, `assign "team" {}`,
			`ring "pilot" {`, `groups = ["platform"]`, "percent = "+pilot, `}`, `ring "early" { percent = 25 }`).Compile(t))[1:] {
			of = append(of, row[2])
			counts[row[2]]++
		}
		return of, counts
	}
	first, counts := rings(4000, "5")
	// The exact counts pin the hash, which must never change.
	if first[0] != "pilot" || counts["pilot"] != 200 || counts["early"] != 802 {
		t.Errorf("got %v", counts)
	}
	later, _ := rings(5000, "10")
	for i, ring := range first {
		if later[i] != ring && (ring != "early" || later[i] != "pilot") {
			t.Fatalf("host %d went from %s to %s", i, ring, later[i])
		}
	}
	if _, paused := rings(4000, "0"); paused["pilot"] != 1 {
		t.Errorf("at 0 percent the ring holds only its group: %v", paused)
	}
}

func TestLimits(t *testing.T) {
	rules := func(count int) (lines []string) {
		for i := range count {
			lines = append(lines, fmt.Sprintf(`assign "team" { hosts = ["h%d-*"] }`, i))
		}
		return lines
	}
	policytest.WantErrors(t, policy("", rules(1000)...).Compile(t), "")
	policytest.WantErrors(t, policy("", rules(1001)...).Compile(t), "over-limit")
	policytest.WantErrors(t, policy("", append(rules(999), `assign "web" { hosts = ["a*", "b*"] }`)...).Compile(t), "over-limit")
	policytest.WantErrors(t, policy(strings.Repeat("a\n", 16<<20), `assign "team" {}`).Compile(t), "over-limit")
}
