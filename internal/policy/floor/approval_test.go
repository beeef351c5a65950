package floor_test

import (
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

const approvingRoot = `profile "base" {
  abstract = true
  approve  = ["approved"]
  seal     = true
  forbid   = ["env.HTTP_PROXY"]
  floor = {
    allowManagedHooksOnly = true
    cleanupPeriodDays     = 30
    availableModels       = ["a"]
    allowedMcpServers     = [{ serverName = "docs" }]
    permissions           = { deny = ["Bash(sudo *)", "Read(.env*)"] }
    sandbox               = { enabled = true, network = { allowedDomains = ["a.example.com"] } }
  }
  protect { read = ["~/.kube"] }
  guard {}
}
`

const (
	gateway = `managed = { env = { ANTHROPIC_BASE_URL = "https://gateway.example.com" } }`
	skill   = "file \"skill\" {\nsource = \"../SKILL.md\"\nto = \".claude/skills/x/SKILL.md\"\n}\n"
)

// underApproval has a fragment "f" in that directory, and a team with that body.
func underApproval(dir, fragment, team string) policytest.Files {
	return policytest.Files{
		"base.hcl": approvingRoot, "SKILL.md": "x", dir + "/f.hcl": skill + policytest.Block("fragment", "f", fragment),
		"teams/p.hcl": policytest.Block("profile", "p", `extends = "base"`, team),
	}
}

func TestOnlyAnApprovedFragmentOpensASideDoor(t *testing.T) {
	for _, body := range []string{
		gateway,
		`managed = { availableModels = ["b"] }`,
		`managed = { sandbox = { network = { allowedDomains = ["b.example.com"] } } }`,
		`managed = { sandbox = { excludedCommands = ["make deploy"] } }`,
		`managed = { sandbox = { filesystem = { allowRead = ["~/.kube"] } } }`,
		`managed = { apiKeyHelper = "/usr/bin/key" }`,
		`managed = { permissions = { deny = ["Read(!.env.example)"] } }`,
		`managed = { hooks = { PreToolUse = [{ hooks = [{ type = "command", command = "/usr/bin/true" }] }] } }`,
		`mcp = { jira = { command = "/usr/bin/jira", args = ["serve"] } }`,
		`files = ["skill"]`,
		`on "macos" { ` + gateway + ` }`,
		strings.Replace(gateway, "managed", "floor", 1),
	} {
		t.Run(body, func(t *testing.T) {
			for _, use := range []string{`include = ["f"]`, `variants = ["f"]`, `on "macos" { include = ["f"] }`} {
				policytest.WantErrors(t, underApproval("approved", body, use).Compile(t), "")
				elsewhere := underApproval("approved-not", body, use).With("approved/none.hcl", "")
				policytest.WantErrors(t, elsewhere.Compile(t), "floor-violation")
			}
			copied := underApproval("approved", body, body).Compile(t)
			policytest.WantErrors(t, copied, "floor-violation")
			d := policytest.Finding(t, copied, "floor-violation")
			if !strings.Contains(d.Detail, `fragment "f"`) && !strings.Contains(body, "!") {
				t.Errorf("the fragment is not offered: %+v", d)
			}
		})
	}
}

func TestWhatApprovalCannotDo(t *testing.T) {
	for _, body := range []string{
		`managed = { allowManagedHooksOnly = false }`,
		`managed = { cleanupPeriodDays = 31 }`,
		`managed = { sandbox = { enabled = false } }`,
		`managed = { env = { HTTP_PROXY = "http://proxy.example.com" } }`,
		`managed = { disableAllHooks = true }`,
		`managed = { permissions = { deny = ["Read(!.env*)"] } }`,
		`on "linux" { ` + policytest.DropSudo + ` }`,
		`on "linux" { drop = { seal = true } }`,
		`on "macos" { drop = { protect = true } }`,
	} {
		if result := underApproval("approved", body, `include = ["f"]`).Compile(t); !violates(result) {
			t.Errorf("%s: %+v", body, result.Diagnostics)
		}
	}
}

func TestApprovalAdmitsOnlyTheValuesThatWereWritten(t *testing.T) {
	const server = `mcp = { jira = { command = "/usr/bin/jira", args = ["--read-only"] } }`
	for team, fragment := range map[string]string{
		strings.Replace(gateway, "gateway", "other", 1):              gateway,
		`mcp = { jira = { env = { NODE_OPTIONS = "-r x" } } }`:       server,
		`on "linux" { drop = { mcp = { jira = { args = true } } } }`: server,
		`managed = { availableModels = ["c"] }`:                      `managed = { availableModels = ["b"] }`,
	} {
		policytest.WantErrors(t, underApproval("approved", fragment, "include = [\"f\"]\n"+team).Compile(t), "floor-violation")
	}
}

func TestAnApprovedFragmentUsesOnlyWhatItsOwnersWrote(t *testing.T) {
	for fragment, definition := range map[string]string{
		`managed = { env = { ANTHROPIC_BASE_URL = local.url } }`: `locals { url = "https://gateway.example.com" }`,
		`include = ["g"]`: policytest.Block("fragment", "g", gateway),
		`files = ["g"]`:   `file "g" { source = "SKILL.md" }`,
		`managed = { apiKeyHelper = file.g.path }`: `file "g" { source = "SKILL.md" }`,
	} {
		policy := underApproval("approved", fragment, `include = ["f"]`).With("approved/SKILL.md", "x")
		policytest.WantErrors(t, policy.With("approved/more.hcl", definition).Compile(t), "")
		policytest.WantErrors(t, policy.With("base.hcl", approvingRoot+definition).Compile(t), "")
		policytest.WantErrors(t, policy.With("team.hcl", definition).Compile(t), "floor-uses-foreign-local")
	}
}

func TestAFloorUsesOnlyItsOwnersFiles(t *testing.T) {
	const file = `file "g" { source = "SKILL.md" }`
	policy := underApproval("approved", "", "").With("approved/SKILL.md", "x").
		With("base.hcl", strings.Replace(approvingRoot, "floor = {", "floor = {\napiKeyHelper = file.g.path", 1))
	policytest.WantErrors(t, policy.With("approved/g.hcl", file).Compile(t), "")
	policytest.WantErrors(t, policy.With("g.hcl", file).Compile(t), "floor-uses-foreign-local")
}

func TestAFileCannotApproveItself(t *testing.T) {
	policytest.WantErrors(t, underApproval("approved", "", "").With("teams/list.hcl", `locals { approved = ["teams"] }`).
		With("base.hcl", strings.Replace(approvingRoot, `["approved"]`, "local.approved", 1)).Compile(t), "floor-uses-foreign-local")
}

func TestADescendantCannotSupplyAPathThatTheFloorNames(t *testing.T) {
	policy := underApproval("approved", "", `files = ["key"]`).With("key.hcl", `file "key" { source = "SKILL.md" }`)
	policytest.WantErrors(t, policy.Compile(t), "")
	named := strings.Replace(approvingRoot, "floor = {", "floor = {\napiKeyHelper = \"/opt/ccfleet/files/key/SKILL.md\"", 1)
	policytest.WantErrors(t, policy.With("base.hcl", named).Compile(t), "floor-violation")
}

func TestWhoseApprovalCounts(t *testing.T) {
	for middle, want := range map[string]string{
		`protect { read = ["~/.aws"] }`: "",
		`include = ["held"]`:            "",
		policytest.SudoFloor:            "floor-violation",
		policytest.SudoFloor + "\n" + `approve = ["../approved/f.hcl"]`: "",
	} {
		policy := underApproval("approved", gateway, middle).With("held.hcl", policytest.Block("fragment", "held", policytest.SudoFloor)).
			With("q.hcl", policytest.Block("profile", "q", `extends = "p"`, `include = ["f"]`))
		policytest.WantErrors(t, policy.Compile(t), want)
	}
	// A team's own approve opens nothing in its parent's floor.
	own := underApproval("teams", gateway, "include = [\"f\"]\napprove = [\".\"]\nguard {}").With("approved/none.hcl", "")
	policytest.WantErrors(t, own.Compile(t), "floor-violation")
}
