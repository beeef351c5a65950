package resolve_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

const everySystem = `targets = ["ansible", "macos", "windows"]` + "\n"

func TestAnOnBlockAppliesRightAfterItsHolder(t *testing.T) {
	result := policytest.Compile(t, policytest.Family(`
managed = { cleanupPeriodDays = 1, availableModels = ["a", "b"] }
on "macos" "windows" { managed = { cleanupPeriodDays = 2, theme = "dark" } }`, everySystem+`
include = ["f"]
managed = { theme = "light" }
on "windows" { drop = { availableModels = ["b"] } }`), `fragment "f" {
  on "macos" { managed = { cleanupPeriodDays = 3, theme = "auto" } }
}`)
	for dir, want := range map[string][]string{
		"p/": {"1", `["a","b"]`}, "p/macos/": {"3", `["a","b"]`}, "p/windows/": {"2", `["a"]`},
	} {
		policytest.WantValue(t, result, dir+"managed-settings.json", "cleanupPeriodDays", want[0])
		policytest.WantValue(t, result, dir+"managed-settings.json", "availableModels", want[1])
		policytest.WantValue(t, result, dir+"managed-settings.json", "theme", `"light"`)
	}
}

func TestWhichSystemsAreWritten(t *testing.T) {
	const fault = `managed = { autoMode = { hard_deny = ["x"] } }`
	for body, want := range map[string]string{
		`on "linux" "macos" { managed = { theme = "dark" } }`:           "p/",
		`on "windows" { managed = { theme = "dark" } }`:                 "p/",
		`on "macos" { managed = { theme = "dark" } }`:                   "p/macos/ p/",
		`targets = ["macos"]`:                                           "p/macos/ p/",
		"targets = [\"windows\"]\non \"linux\" {}":                      "p/ p/windows/",
		"targets = [\"windows\"]\non \"linux\" {\n" + fault + "\n}":     "p/windows/",
		"on \"windows\" {\n" + fault + "\n}":                            "p/",
		"targets = [\"windows\"]\non \"windows\" {\n" + fault + "\n}":   "",
		"on \"windows\" { managed = { cleanupPeriodDays = \"soon\" } }": "",
	} {
		var got []string
		for _, path := range policytest.Paths(policytest.Compile(t, policytest.Block("profile", "p", body))) {
			if dir, found := strings.CutSuffix(path, "managed-settings.json"); found {
				got = append(got, dir)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\nwrites %v, want %s", body, got, want)
		}
	}
}

func TestAFindingNamesItsSystemsOnlyWhereTheyDiffer(t *testing.T) {
	for labels, want := range map[string]string{
		`"windows"`: `"base" (on Windows)`, `"linux" "macos"`: `"base" (on Linux and macOS)`, `"linux" "macos" "windows"`: `of "base"`,
	} {
		result := policytest.Compile(t, policytest.Family(policytest.SudoFloor, everySystem+"on "+labels+" { "+policytest.DropSudo+" }"))
		if d := policytest.Finding(t, result, "floor-violation"); !strings.HasSuffix(d.Summary, want) {
			t.Errorf("on %s: %s", labels, d.Summary)
		}
	}
}

func TestTestsHoldOnEachSystem(t *testing.T) {
	const parent = "managed = { permissions = { deny = shell([\"make *\"]) } }\ntest \"t\" { deny = shell([\"make all\"]) }"
	const drop = `on "windows" { drop = { permissions = { deny = ["PowerShell(make *)"] } } }`
	policytest.WantErrors(t, policytest.Compile(t, policytest.Family(parent, drop)), "")
	policytest.WantErrors(t, policytest.Compile(t, policytest.Family(parent, everySystem+drop)), "test-failed")
}

const providers = `
fragment "a" { managed = { theme = "dark" } }
fragment "b" { managed = { theme = "light" } }
`

func TestVariants(t *testing.T) {
	policy := policytest.Files{"0.hcl": providers + policytest.Family(
		`variants = ["a", "b"]`+"\n"+policytest.SudoFloor+`
exception "e" {
  profiles = ["p", "heir.b"]
  reason   = "why"
  expires  = "2027-06-01"
  managed  = { cleanupPeriodDays = 9 }
}`, `managed = { theme = "auto" }`) + `
profile "heir" { extends = "p" }
profile "one" {
  extends  = "p"
  variants = ["b"]
}
profile "plain" {
  extends  = "p"
  variants = []
}`}
	if got := strings.Join(policy.Load().Profiles(), " "); got != "heir.a heir.b one.b p.a p.b plain" {
		t.Fatal(got)
	}
	result := policy.Compile(t)
	for name, want := range map[string][]string{
		"p.a": {`"dark"`, "9"}, "p.b": {`"light"`, "9"},
		"heir.a": {`"dark"`, "null"}, "heir.b": {`"light"`, "9"}, "plain": {`"auto"`, "null"},
	} {
		policytest.WantValue(t, result, name+"/managed-settings.json", "theme", want[0])
		policytest.WantValue(t, result, name+"/managed-settings.json", "cleanupPeriodDays", want[1])
	}
	if got := policytest.Paths(policy.Compile(t, "p", "p.a", "heir.b")); len(got) != 6 { // the settings and exceptions of each
		t.Errorf("a plain name should stand for its variants: %v", got)
	}
}

func TestFindingsFoldVariantsThatAgree(t *testing.T) {
	result := policytest.Compile(t, policytest.Family(policytest.SudoFloor, `variants = ["a", "b", "c"]`+"\n"+policytest.DropSudo),
		providers, `fragment "c" { managed = { autoMode = { hard_deny = ["x"] } } }`)
	for check, want := range map[string]string{"floor-violation": "p", "hard-deny-keeps-defaults": "p.c"} {
		if got := policytest.Finding(t, result, check).Profiles; !slices.Equal(got, []string{want}) {
			t.Errorf("%s reaches %v", check, got)
		}
	}
}

func TestBypassProfilesTakesPlainNamesAndVariants(t *testing.T) {
	for list, want := range map[string]string{
		`"p"`: "", `"p.a", "p.b"`: "", `"p.a"`: "bypass-needs-isolation", `"p", "p.c"`: "unknown-name",
	} {
		policytest.WantErrors(t, policytest.Compile(t, "fleet { bypass_profiles = ["+list+"] }", providers, policytest.Block("profile", "p",
			`variants = ["a", "b"]`, `targets = ["sandbox-runtime"]`, "isolation {\negress = []\nbypass = true\n}")), want)
	}
}

func TestAFragmentsFloorIsHeldByItsIncluder(t *testing.T) {
	for fragment, attack := range map[string]string{
		policytest.SudoFloor:                              policytest.DropSudo,
		`protect { read = ["~/.aws"] }`:                   `drop = { protect = true }`,
		`guard {}`:                                        `drop = { guard = true }`,
		`floor = { allowManagedHooksOnly = true }`:        `floor = { allowManagedHooksOnly = false }`,
		"on \"macos\" {\n" + policytest.SudoFloor + "\n}": `on "macos" { ` + policytest.DropSudo + ` }`,
	} {
		fragments := policytest.Block("fragment", "inner", fragment) + `fragment "outer" { include = ["inner"] }`
		policytest.WantErrors(t, policytest.Compile(t, fragments, policytest.Family(`include = ["outer"]`, "")), "")
		policytest.WantErrors(t, policytest.Compile(t, fragments, policytest.Family(`include = ["outer"]`, attack)), "floor-violation")
	}
}

func TestAFragmentsFloorCannotWeakenItsIncluders(t *testing.T) {
	policytest.WantErrors(t, policytest.Compile(t, `fragment "f" { floor = { allowManagedHooksOnly = false } }`,
		policytest.Family("floor = { allowManagedHooksOnly = true }\ninclude = [\"f\"]", "")), "floor-violation")
}

func TestTheCeilingsOfOneProfilesFloorsAddUp(t *testing.T) {
	fragments := `fragment "a" { floor = { availableModels = ["a"] } }` + "\n" + `fragment "b" { floor = { availableModels = ["b"] } }`
	for child, want := range map[string]string{``: "", `managed = { availableModels = ["c"] }`: "floor-violation"} {
		policytest.WantErrors(t, policytest.Compile(t, fragments, policytest.Family(`include = ["a", "b"]`, child)), want)
	}
}

func TestASharedFragmentAppliesOnce(t *testing.T) {
	result := policytest.Compile(t, `fragment "common" { managed = { theme = "dark" } }`,
		policytest.Block("fragment", "a", `include = ["common"]`, `managed = { theme = "light" }`),
		`fragment "b" { include = ["common"] }`, `profile "p" { include = ["a", "b"] }`)
	policytest.WantValue(t, result, policytest.ManagedOfP, "theme", `"light"`)
}

func TestHelpAloneKeepsTheDefaultRulesBesideAFragments(t *testing.T) {
	result := policytest.Compile(t, policytest.Block("fragment", "f", "guard {\nrule \"x\" {\nprogram = \"x\"\nreason = \"r\"\n}\n}"),
		policytest.Block("profile", "p", `include = ["f"]`, `guard { help = "Ask" }`))
	got := string(policytest.FileOf(t, result, policytest.ManagedOfP))
	if strings.Count(got, "--block=") < 3 || !strings.Contains(got, "--block=x") {
		t.Error(got)
	}
}

func TestFaultsInSystemsVariantsAndFragments(t *testing.T) {
	for policy, want := range map[string]string{
		policytest.Block("profile", "p", `on "darwin" {}`):                                                       "invalid-block",
		policytest.Block("profile", "p", `on {}`):                                                                "invalid-block",
		policytest.Block("profile", "p", `on "linux" { targets = [] }`):                                          "invalid-block",
		`profile "p" {}` + "\n" + `fragment "f" { drop = { theme = true } }`:                                     "invalid-block",
		`profile "p" { variants = ["missing"] }`:                                                                 "unknown-name",
		`profile "p" { variants = ["../x"] }` + "\n" + `fragment "../x" {}`:                                      "invalid-name",
		`profile "p" { include = ["f"] }` + "\n" + `fragment "f" { include = ["f"] }`:                            "inheritance-cycle",
		`profile "p" { managed = { permissions = { deny = shell(["Bash(ls)"]) } } }`:                             "invalid-expression",
		`profile "p" { managed = { permissions = { deny = shell("ls") } } }`:                                     "invalid-expression",
		`profile "p" {}` + "\n" + `fleet { max_exception_days = 1.5 }`:                                           "invalid-block",
		`profile "q" { extends = "p.f" }` + "\n" + `profile "p" { variants = ["f"] }` + "\n" + `fragment "f" {}`: "unknown-name",
	} {
		t.Run(policy, func(t *testing.T) { policytest.WantErrors(t, policytest.Compile(t, policy), want) })
	}
}

func TestShellGivesARuleForEachTool(t *testing.T) {
	policytest.WantValue(t, policytest.Compile(t, `profile "p" { managed = { permissions = { ask = shell(["a *", "b"]) } } }`),
		policytest.ManagedOfP, "permissions.ask", `["Bash(a *)", "PowerShell(a *)", "Bash(b)", "PowerShell(b)"]`)
}

// The exception ends 137 days after policytest.Today.
func TestMaxExceptionDays(t *testing.T) {
	for days, want := range map[string]string{"137": "", "136": "invalid-exception"} {
		policytest.WantErrors(t, policytest.Compile(t, "fleet { max_exception_days = "+days+" }",
			policytest.Family(policytest.SudoFloor+policytest.ExceptionFor(policytest.DropSudo), "")), want)
	}
}
