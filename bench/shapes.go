package main

import (
	"fmt"
	"strings"
)

// shapes are policies that each grow along one axis. A shape gives the text of its files.
var shapes = map[string]func(size int) []string{
	"company": company, "reopened": reopened, "tests": inheritedTests, "chain": chain,
	"domains": domains, "unknown": unknownLocals, "heredoc": heredoc, "hosts": assigned,
}

const strictSandbox = "enabled = true, failIfUnavailable = true, allowUnsandboxedCommands = false"

// repeat fills in format with each number below count, and joins the results.
func repeat(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// company has profiles as people write them: under a floor, protect and the guard, with tests and three targets.
func company(profiles int) []string {
	files := []string{fmt.Sprintf(`profile "org" {
  abstract = true
  floor = {
    requiredMinimumVersion = "2.1.345"
    allowManagedHooksOnly  = true
    permissions            = { deny = shell(["sudo *"]) }
  }
  protect { read = [%s] }
  guard {}
  test "floor" { deny = ["Read(~/.key0/id)", "Bash(head ~/.key1)", "Bash(ls && sudo ls)", "Bash(git -C src push -f)"] }
}
`, repeat(15, `"~/.key%d", `))}
	for i := range profiles {
		name := fmt.Sprint("team", i)
		files = append(files, fmt.Sprintf(`profile "%[1]s" {
  extends = "org"
  targets = ["macos", "windows", "ansible"]
  managed = { permissions = { deny = %[2]s, allow = %[3]s } }
  user    = { cleanupPeriodDays = 7 }
  test "tools" { allow = ["Bash(%[1]s-tool0 status --all)"] }
}
`, name, rules(name, 10, "Read(./%s/secret%d/**)"), rules(name, 10, "Bash(%s-tool%d status *)")))
	}
	return files
}

// reopened has profiles that all inherit readable paths, each of which might reopen a protected one.
func reopened(profiles int) []string {
	return []string{fmt.Sprintf(`profile "org" {
  abstract = true
  managed  = { sandbox = { %s } }
  protect { read = [%s] }
}
profile "unit" {
  abstract = true
  extends  = "org"
  managed  = { sandbox = { filesystem = { allowRead = [%s] } } }
}
`, strictSandbox, repeat(30, `"~/.key%d", `), repeat(10, `"~/shared%d", `)),
		repeat(profiles, `profile "team%d" { extends = "unit" }`+"\n")}
}

// inheritedTests has 100 profiles, which inherit a test for each of the floor's rules.
func inheritedTests(tests int) []string {
	return []string{fmt.Sprintf(`profile "org" {
  abstract = true
  floor    = { permissions = { deny = [%s] } }
%s}
`, repeat(tests, `"Bash(admin%d *)", `), repeat(tests, `  test "no%[1]d" { deny = ["Bash(admin%[1]d now)"] }`+"\n")),
		repeat(100, `profile "team%[1]d" {
  extends = "org"
  managed = { permissions = { allow = ["Bash(tool%[1]d *)"] } }
}
`)}
}

// chain has profiles that each extend the one before, and add a floor and a test.
func chain(levels int) []string {
	var files []string
	extends := ""
	for i := range levels {
		name := fmt.Sprint("level", i)
		files = append(files, fmt.Sprintf(`profile "%[1]s" {
  %[2]s
  floor = { permissions = { deny = %[3]s } }
  test "%[1]s" { deny = ["Bash(%[1]s-admin0 now)"] }
}
`, name, extends, rules(name, 20, "Bash(%s-admin%d *)")))
		extends = fmt.Sprintf("extends = %q", name)
	}
	return files
}

// domains has a WebFetch rule for each host that the floor allows.
func domains(hosts int) []string {
	return []string{fmt.Sprintf(`profile "org" {
  abstract = true
  floor    = { sandbox = { %s, network = { allowedDomains = [%s] } } }
}
profile "team" {
  extends = "org"
  managed = { permissions = { allow = [%s] } }
}
`, strictSandbox, repeat(hosts, `"host%d.example.com", `), repeat(hosts, `"WebFetch(domain:host%d.example.com)", `))}
}

// unknownLocals misspells each of its locals, so that every error has many names to suggest from.
func unknownLocals(locals int) []string {
	return []string{fmt.Sprintf(`locals {
%s}
profile "team" { managed = { companyAnnouncements = [%s] } }
`, repeat(locals, `  notice%d = "text"`+"\n"), repeat(locals, "local.message%d, "))}
}

// heredoc has one long text.
func heredoc(lines int) []string {
	return []string{fmt.Sprintf(`profile "team" {
  managed = {
    claudeMd = <<-END
%s    END
  }
}
`, repeat(lines, "      Guideline %d\n"))}
}

const inventoryHeader = "Device name,Primary user UPN,Groups,OS\n"

// assigned is 200 of company's profiles with a rule each, a quarter of them by pattern, and an inventory whose hosts are in two groups.
func assigned(hosts int) []string {
	var rules, inventory strings.Builder
	for i := range 199 {
		if fmt.Fprintf(&rules, "  assign \"team%d\" {\n    groups = [\"group-%[1]d\"]\n", i); i%4 == 0 {
			fmt.Fprintf(&rules, "    hosts = [\"*-lab%d.example.com\"]\n", i)
		}
		rules.WriteString("  }\n")
	}
	for i := range hosts {
		fmt.Fprintf(&inventory, "host-%d.example.com,user%[1]d@example.com,group-%d;group-%d,macOS\n", i, i%211, i%307)
	}
	return append(company(200), inventoryHeader+inventory.String(), "assignments {\n  inventory = \"inventory.csv\"\n"+rules.String()+
		"  assign \"team199\" {}\n  ring \"pilot\" { percent = 5 }\n}\n")
}
