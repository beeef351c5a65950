package floor_test

import (
	"testing"

	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

const wholeFragment = `fragment "f" {
  floor = { permissions = { ask = ["Bash(kubectl *)"] } }
  managed = {
    env                  = { OTEL_EXPORTER_OTLP_ENDPOINT = "https://otel.example.com", HTTPS_PROXY = "http://proxy.example.com" }
    cleanupPeriodDays    = 7
    disableRemoteControl = true
    enableWorkflows      = true
    availableModels      = ["a", "b"]
    permissions          = { deny = ["Bash(helm *)", "Read(*.key)"], allow = ["Bash(make *)", "Edit(src/*)", "Edit(!src/keys)"] }
    sandbox              = { excludedCommands = ["kubectl *"], filesystem = { denyRead = ["/srv/keys"] } }
    hooks                = { PostToolUse = [{ hooks = [{ type = "http", url = "https://audit.example.com" }] }] }
  }
  mcp = { db = { command = "/opt/db", args = ["--read-only"] } }
  protect { read = ["~/.kube"] }
  guard {
    rule "wipe" {
      program = "db"
      reason  = "No."
    }
  }
  test "t" { deny = ["Bash(helm list)"] }
}
`

// taking has base approve the fragment, and team, which has a floor of its own, stand between base and p.
func taking(base, team, p string) policytest.Files {
	const approves = "\nabstract = true\napprove = [\"approved.hcl\"]\ndelegate = [\"env\", \"mcp\"]\n"
	return policytest.Files{
		"approved.hcl": wholeFragment + `fragment "other" { managed = { cleanupPeriodDays = 9 } }`,
		"0.hcl": policytest.Block("profile", "base", policytest.SudoFloor+approves+base) +
			policytest.Block("profile", "team", `extends = "base"`, `floor = { theme = "dark" }`+approves+team) +
			policytest.Block("profile", "p", `extends = "team"`, p) + policytest.Block("fragment", "own", `include = ["f"]`),
	}
}

const includeF = "include = [\"f\"]\n"

var breaksFragment = []string{
	`drop = { permissions = { ask = ["Bash(kubectl *)"] } }`, `drop = { permissions = { deny = ["Read(*.key)"] } }`,
	`drop = { permissions = { allow = ["Edit(!src/keys)"] } }`, `drop = { env = { OTEL_EXPORTER_OTLP_ENDPOINT = true } }`,
	`drop = { env = { HTTPS_PROXY = true } }`, `drop = { hooks = true }`, `drop = { availableModels = true }`,
	`drop = { disableRemoteControl = true }`, `drop = { mcp = { db = { args = true } } }`, `drop = { protect = true }`,
	`drop = { guard = { block = ["wipe"] } }`, managed(`env = { OTEL_EXPORTER_OTLP_ENDPOINT = "https://example.net" }`),
	managed(`cleanupPeriodDays = 30`), managed(`disableRemoteControl = false`),
}

func TestAnApprovedFragmentIsTakenWholeHoweverItIsReached(t *testing.T) {
	changes := append([]string{
		managed(`availableModels = ["c"]`), managed(`permissions = { deny = ["Read(!*.key)"] }`), managed(`allowedHttpHookUrls = []`),
		managed(`permissions = { ask = ["Bash(helm uninstall app)"] }`), sandbox(`filesystem = { allowRead = ["/srv/keys/a"] }`),
		managed(`env = { OTEL_EXPORTER_OTLP_LOGS_ENDPOINT = "https://example.net" }`), `mcp = { db = { args = ["--write"] } }`,
		"guard {\nrule \"wipe\" {\nprogram = \"other\"\nreason = \"No.\"\n}\n}", `include = ["other"]`,
	}, breaksFragment...)
	allowed := []string{
		``, `drop = { permissions = { allow = ["Bash(make *)"] } }`, `drop = { sandbox = { excludedCommands = true } }`,
		`drop = { availableModels = ["b"] }`, `drop = { mcp = { db = true } }`, managed(`enableWorkflows = false`),
	}
	routes := map[string]func(change string) policytest.Files{
		"itself": func(change string) policytest.Files { return taking("", "", includeF+`on "linux" {`+"\n"+change+"\n}") },
		"its own fragment": func(change string) policytest.Files {
			return taking("", "", `include = ["own"]`+"\non \"macos\" {\n"+change+"\n}")
		},
		"its parent":   func(change string) policytest.Files { return taking("", includeF, change) },
		"the approver": func(change string) policytest.Files { return taking(includeF, "", change) },
	}
	for name, route := range routes {
		for _, change := range changes {
			if compiled := route(change).Compile(t); !violates(compiled) {
				t.Errorf("reached by %s, the fragment is changed by\n%s\n%+v", name, change, compiled.Diagnostics)
			}
		}
		for _, change := range allowed {
			if compiled := route(change).Compile(t); compiled.Files == nil {
				t.Errorf("reached by %s, the fragment should allow\n%s\n%+v", name, change, compiled.Diagnostics)
			}
		}
	}
}

func TestOnlyTheHighestApproverRelaxesAFragment(t *testing.T) {
	const dropsDeny = `drop = { permissions = { deny = ["Bash(helm *)"] } }` + "\nwaive = [\"t\"]"
	for _, change := range append([]string{dropsDeny}, breaksFragment...) {
		exception := policytest.ExceptionFor(change)
		for _, refused := range []policytest.Files{
			taking("", "", includeF+exception), taking("", exception, includeF), taking("", includeF+exception, ""),
			taking("", "", includeF+exception+`approve = ["approved.hcl"]`+"\nfloor = { language = \"French\" }"),
			taking("", "", `variants = ["f"]`+exception),
		} {
			if compiled := refused.Compile(t); !violates(compiled) {
				t.Errorf("%s\nshould be refused: %+v", refused["0.hcl"], compiled.Diagnostics)
			}
		}
		for _, relaxed := range []policytest.Files{taking(exception, "", includeF), taking(exception, includeF, "")} {
			if compiled := relaxed.Compile(t); compiled.Files == nil {
				t.Errorf("%s\nshould build: %+v", relaxed["0.hcl"], compiled.Diagnostics)
			}
		}
	}
}

func TestAnApproversExceptionRelaxesNoOtherPartOfATeamsFloor(t *testing.T) {
	policytest.WantErrors(t, taking(policytest.ExceptionFor(managed(`theme = "light"`)), includeF, "").Compile(t), "floor-violation")
}

func TestTheOwnersMayChangeTheirOwnFragment(t *testing.T) {
	const longer = "managed = { cleanupPeriodDays = 30 }"
	policytest.WantErrors(t, taking(includeF+longer, "", "").Compile(t), "")
	wrapped := taking("", "", `include = ["g"]`)
	policytest.WantErrors(t, wrapped.With("approved.hcl", wholeFragment+policytest.Block("fragment", "g", includeF+longer)).Compile(t), "")
	// A team that approves a fragment of its own is no owner of what that includes.
	own := taking("", "", "include = [\"g\"]\napprove = [\"g.hcl\", \"approved.hcl\"]").
		With("g.hcl", policytest.Block("fragment", "g", includeF+longer))
	policytest.WantErrors(t, own.Compile(t), "floor-violation")
}

func TestABoundaryReplacesAFragmentsProxy(t *testing.T) {
	const isolated = "targets = [\"container\"]\nisolation { egress = [\"api.anthropic.com\"] }\ndrop = { env = { HTTPS_PROXY = true } }"
	if compiled := taking("", includeF, isolated).Compile(t); violates(compiled) {
		t.Errorf("%+v", compiled.Diagnostics)
	}
}
