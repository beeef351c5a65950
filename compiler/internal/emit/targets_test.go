package emit_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/compiler/internal/policytest"
)

func TestTargetsRefuseWhatCannotWorkThere(t *testing.T) {
	const (
		sandbox  = `managed = { sandbox = { enabled = true, failIfUnavailable = true, allowUnsandboxedCommands = false } }`
		isolated = `isolation { egress = ["api.anthropic.com"] }`
	)
	for lines, want := range map[[3]string]string{
		{`targets = ["macos", "ansible"]`, sandbox}:    "",
		{`targets = ["windows"]`, sandbox}:             "target-refuses",
		{`targets = ["container"]`, sandbox, isolated}: "target-refuses",
		{`targets = ["kubernetes"]`, "isolation {", `egress = ["api.anthropic.com"]` + "\nmounts = [\"/srv\"]\n}"}: "target-refuses",
		{`targets = ["sandbox-runtime"]`, sandbox, isolated}:                                                       "target-refuses",
		{`targets = ["macos"]`, `managed = { language = "a\u0001" }`}:                                              "target-refuses",
		{`targets = ["windows"]`, `managed = { permissions = { deny = ["Bash(a)"] } }`}:                            "no-powershell-twin",
	} {
		if got := policytest.FaultsOf(policytest.Compile(t, policytest.Block("profile", "p", lines[:]...)).Diagnostics); got != want {
			t.Errorf("%s: %q, want %q", lines, got, want)
		}
	}
}

func TestANewBuildReplacesTheOldConfigurationProfile(t *testing.T) {
	identity := func(name, settings string) string {
		profile := policytest.FileOf(t, policytest.Compile(t, policytest.Block("profile", name, `targets = ["macos"]`, settings)),
			name+"/macos/"+name+".mobileconfig")
		return strings.Join(regexp.MustCompile(`Payload(Identifier|UUID)</key>\s*<string>[^<]*`).FindAllString(string(profile), -1), "\n")
	}
	if first := identity("a", ""); first != identity("a", `managed = { model = "m" }`) || first == identity("b", "") {
		t.Errorf("identifiers must follow the name alone:\n%s", first)
	}
}
