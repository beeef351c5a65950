package emit_test

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/settingsfile"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

func TestTargetsRefuseWhatCannotWorkThere(t *testing.T) {
	const (
		sandbox  = `managed = { sandbox = { enabled = true, failIfUnavailable = true, allowUnsandboxedCommands = false } }`
		isolated = `isolation { egress = ["api.anthropic.com"] }`
	)
	// In a Windows script, each of these letters takes six bytes or more.
	prose := func(letters int) string { return `managed = { claudeMd = "` + strings.Repeat("é", letters) + `" }` }
	for lines, want := range map[[3]string]string{
		{`targets = ["macos", "ansible"]`, sandbox}:    "",
		{`targets = ["windows"]`, sandbox}:             "target-refuses",
		{`targets = ["container"]`, sandbox, isolated}: "target-refuses",
		{`targets = ["kubernetes"]`, "isolation {", `egress = ["api.anthropic.com"]` + "\nmounts = [\"/srv\"]\n}"}: "target-refuses",
		{`targets = ["sandbox-runtime"]`, sandbox, isolated}:                                                       "target-refuses",
		{`targets = ["macos"]`, `managed = { language = "a\u0001" }`}:                                              "target-refuses",
		{`targets = ["windows"]`, `managed = { permissions = { deny = ["Bash(a)"] } }`}:                            "no-powershell-twin",
		{`targets = ["windows"]`, prose(8_000)}:                                                                    "",
		{`targets = ["windows"]`, prose(40_000)}:                                                                   "target-refuses",
	} {
		policy := policytest.Files{"policy.hcl": policytest.Block("profile", "p", lines[:]...)}
		if got := policytest.FaultsOf(policy.Compile(t).Diagnostics); got != want {
			t.Errorf("%.100s: %q, want %q", lines, got, want)
		}
		if _, findings, err := policy.Load().Validate(); err != nil || policytest.FaultsOf(findings) != want {
			t.Errorf("%.100s: validate gives %+v (%v), want %q", lines, findings, err, want)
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

func TestAPropertyListHasNoDollarForAnMDMToExpand(t *testing.T) {
	result := policytest.Compile(t, policytest.Block("profile", "p", `targets = ["macos"]`, `description = "For $TEAM"`,
		`managed = { autoMode = { hard_deny = ["$defaults", "Keep \\$HOME, $${USER} and &#36;"] }, modelOverrides = { "$a" = "b" } }`))
	for _, name := range []string{"p.mobileconfig", "com.anthropic.claudecode.plist"} {
		file := text.File{Path: name, Data: policytest.FileOf(t, result, "p/macos/"+name)}
		want, _ := settingsfile.Read(text.File{Data: policytest.FileOf(t, result, policytest.ManagedOfP)}, catalog.Managed)
		if got, faults := settingsfile.Read(file, catalog.Managed); bytes.Contains(file.Data, []byte("$")) || !tree.Equal(got, want) {
			t.Errorf("%s reads as %s (%v):\n%s", name, got, faults, file.Data)
		}
	}
}
