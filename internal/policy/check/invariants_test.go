package check_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

func TestHardDenyKeepsDefaults(t *testing.T) {
	const (
		good  = `managed = { autoMode = { hard_deny = ["$defaults", "x"] } }`
		bad   = `{ autoMode = { hard_deny = ["x"] } }`
		drop  = `drop = { autoMode = { hard_deny = ["$defaults"] } }`
		fault = "hard-deny-keeps-defaults"
		soft  = `managed = { autoMode = { soft_deny = ["x"] } }`
	)
	for name, c := range map[string]struct{ parent, child, want string }{
		"written":         {``, `managed = ` + bad, fault},
		"inherited":       {`managed = ` + bad, ``, fault},
		"dropped":         {good, drop, fault},
		"fragment":        {``, `include = ["f"]`, fault},
		"user snippet":    {good, `user = ` + bad, fault},
		"exception adds":  {policytest.ExceptionFor(`managed = ` + bad), ``, fault},
		"exception drops": {good + policytest.ExceptionFor(drop), ``, fault},
		"waived": {
			policytest.ExceptionFor(`waive = ["hard-deny-keeps-defaults"]`), `managed = ` + bad, fault + " invalid-exception",
		},
		"ignored":             {`ignore "hard-deny-keeps-defaults" { reason = "x" }`, `managed = ` + bad, fault},
		"near miss":           {good, `managed = { autoMode = { allow = ["$DEFAULTS "] } }`, "misspelt-defaults"},
		"parent supplies it":  {good, `managed = ` + bad, ""},
		"child supplies it":   {`managed = ` + bad, good, ""},
		"soft deny":           {``, soft, "soft-deny-keeps-defaults"},
		"soft deny is waived": {policytest.ExceptionFor(`waive = ["soft-deny-keeps-defaults"]`), soft, ""},
		"environment, allow":  {``, `managed = { autoMode = { environment = ["x"], allow = ["y"] } }`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			policytest.WantErrors(t,
				policytest.Compile(t, policytest.Family(c.parent, c.child), `fragment "f" { managed = `+bad+` }`), c.want)
		})
	}
}

func TestBypassNeedsIsolation(t *testing.T) {
	const (
		mode     = `{ permissions = { defaultMode = "bypassPermissions" } }`
		block    = "isolation {\negress = [\"api.anthropic.com\"]\nbypass = true\n}\n"
		isolated = block + "targets = [\"sandbox-runtime\"]\n"
		external = "isolation {\nexternal = \"throwaway VM\"\nbypass = true\n}\n"
		fault    = "bypass-needs-isolation"
		allBash  = `managed = { permissions = { allow = ["Bash(*)"] } }`
	)
	for name, c := range map[string]struct{ fleet, parent, child, want string }{
		"isolated":             {``, ``, isolated + `managed = ` + mode, ""},
		"written":              {``, ``, `managed = ` + mode, fault},
		"inherited":            {``, `managed = ` + mode, ``, fault},
		"user snippet":         {``, ``, `user = ` + mode, fault},
		"exception":            {``, policytest.ExceptionFor(`managed = ` + mode), ``, fault},
		"bypass not inherited": {``, block, "targets = [\"sandbox-runtime\"]\nmanaged = " + mode, fault},
		"egress is inherited":  {``, `isolation { egress = [] }`, "targets = [\"sandbox-runtime\"]\nisolation { bypass = true }", ""},
		"no egress":            {``, ``, "targets = [\"sandbox-runtime\"]\nisolation { bypass = true }", fault},
		"no target":            {``, ``, block, fault},
		"beside the lock":      {``, `managed = { permissions = { disableBypassPermissionsMode = "disable" } }`, isolated, fault},
		"root and no list":     {`root = "base"`, ``, isolated, fault},
		"not listed":           {`bypass_profiles = []`, ``, isolated, fault},
		"listed":               {"root = \"base\"\nbypass_profiles = [\"p\"]", ``, isolated, ""},
		"host target":          {`identifier = "com.example"`, ``, block + `targets = ["sandbox-runtime", "macos"]`, fault},
		"external listed":      {`bypass_profiles = ["p"]`, ``, external + `targets = ["ansible"]`, ""},
		"external unlisted":    {``, ``, external, fault},
		"egress over the cap":  {`allowed_egress = ["*.example.com"]`, ``, isolated, "egress-not-allowed"},
		"egress under the cap": {`allowed_egress = ["*.anthropic.com"]`, ``, isolated, ""},
		"policy helper":        {``, ``, `managed = { policyHelper = { path = "/bin/helper" } }`, "policy-helper"},
		"all of Bash":          {``, ``, allBash, "allows-all-bash"},
		"all of Bash isolated": {``, ``, isolated + allBash, ""},
		"all of Bash waived":   {``, policytest.ExceptionFor(`waive = ["allows-all-bash"]`), allBash, ""},
		"all of Bash, open":    {``, `managed = { sandbox = { enabled = true, failIfUnavailable = true } }`, allBash, "allows-all-bash"},
		"all of Bash, closed": {
			``, `managed = { sandbox = { enabled = true, failIfUnavailable = true, allowUnsandboxedCommands = false } }`, allBash, "",
		},
		"waived below the root": {
			`root = "base"`, ``, allBash + policytest.ExceptionFor(`waive = ["allows-all-bash"]`), "invalid-exception",
		},
	} {
		t.Run(name, func(t *testing.T) {
			policytest.WantErrors(t,
				policytest.Compile(t, policytest.Family(c.parent, c.child), fmt.Sprintf("fleet {\n%s\n}", c.fleet)), c.want)
		})
	}
	t.Run("only the bypass profile lacks the lock", func(t *testing.T) {
		result := policytest.Compile(t, policytest.Family("", isolated), `profile "child" { extends = "p" }`)
		policytest.WantValue(t, result, policytest.ManagedOfP, "permissions.disableBypassPermissionsMode", "null")
		policytest.WantValue(t, result, "child/managed-settings.json", "permissions.disableBypassPermissionsMode", `"disable"`)
	})
}

func TestAllowingEveryCommandNeedsASandboxThatHolds(t *testing.T) {
	const closed = "enabled = true, failIfUnavailable = true, allowUnsandboxedCommands = false"
	refused := func(t *testing.T, body string, want bool) {
		t.Helper()
		result := policytest.Compile(t, policytest.Block("profile", "p", body))
		if slices.Contains(policytest.ChecksOf(result.Diagnostics, "error"), "allows-all-bash") != want {
			t.Errorf("%s\ngot %+v", body, result.Diagnostics)
		}
	}
	with := func(rules, sandbox string) string {
		return fmt.Sprintf("managed = { permissions = { %s }, sandbox = { %s } }\n", rules, sandbox)
	}
	for _, rule := range []string{
		"Bash", "Bash( *)", "Bash(**)", "Bash(* *)", "Bash(\t* )", "PowerShell", "PowerShell( *)", "Monitor",
		"Bash(bash *)", "Bash(sh -c:*)", "Bash(b*)", "PowerShell(pwsh *)",
	} {
		refused(t, with(fmt.Sprintf("allow = [%q]", rule), ""), true)
		refused(t, with(fmt.Sprintf("allow = [%q]", rule), closed), false)
	}
	for _, rule := range []string{"Bash(git *)", "Bash(bash scripts/test.sh *)", "Bash(python3 *)", "Bash(* --version)", "Edit"} {
		refused(t, with(fmt.Sprintf("allow = [%q]", rule), ""), false)
	}
	const all = `allow = ["Bash"]`
	for exit, want := range map[string]bool{
		`enabledPlatforms = ["macos"]`: true, `excludedCommands = ["*"]`: true, `excludedCommands = ["make deploy"]`: true,
		`filesystem = { disabled = true }`: true, `limits = "network"`: true, `filesystem = { allowWrite = ["~"] }`: true,
		`network = { allowAllUnixSockets = true }`: true, `network = { allowUnixSockets = ["/run/docker.sock"] }`: true,
		`enabledPlatforms = ["macos", "linux"]`: false, `excludedCommands = []`: false, `filesystem = { allowWrite = ["/srv/x"] }`: false,
	} {
		refused(t, with(all, closed+", "+exit), want)
	}
	refused(t, with(all+`, ask = ["Bash(git push *)"]`, closed+`, excludedCommands = ["git push *"]`), false)
	refused(t, with(all, closed+`, enabledPlatforms = ["linux", "macos"]`)+`targets = ["windows"]`, true)
	refused(t, with(all, "")+"user = { sandbox = { "+closed+" } }", true)
}

func TestAllowingAWrapperIsAllowingEveryCommand(t *testing.T) {
	for want, rules := range map[string][]string{
		"allows-all-bash": {
			"/usr/bin/env *", "env:*", "env *", "env FOO=1 *", "env*", "/usr/bin/*", "*env *",
			"timeout *", "timeout 60 *", "timeout * make",
			"nice -n 5 *", "nohup *", "xargs *", "xargs -n1 *", "stdbuf -oL *", "command *", "/bin/busybox *", "flock /tmp/x *", "setsid *",
			"time *", "npx *", "uv run *", "bundle exec *", "mise exec *", "ssh *", "env -i timeout 5 *", "/opt/homebrew/bin/bash *",
			"/usr/local/bin/fish -c *", "./node_modules/.bin/cross-env *", "/usr/bin/find *", "su *", "nix-shell *",
		},
		"": {
			"/usr/bin/env make *", "env", "timeout 60 make *", "command -v *", "npx prettier *", "uv run pytest *",
			"find *", "envsubst *", "./scripts/*", "git *", "bash ./build.sh *", "xargs grep *",
		},
	} {
		for _, rule := range rules {
			body := `managed = { permissions = { allow = ["Bash(` + rule + `)"] } }`
			compiled := policytest.Compile(t, policytest.Block("profile", "p", body))
			if got := strings.Join(policytest.ChecksOf(compiled.Diagnostics, "error"), " "); got != want {
				t.Errorf("Bash(%s): got %q, want %q", rule, got, want)
			}
		}
	}
}
