package cli

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// checkCompany holds examples/company to what its README says.
func checkCompany(t *testing.T, policy string) {
	out := filepath.Join(t.TempDir(), "dist")
	for _, args := range [][]string{{"compile", policy, "-o", out, "--strict"}, {"fmt", policy, "--check"}} {
		if output, err := exec.Command("ccfleet", args...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", args, err, output)
		}
	}
	text := func(path ...string) string {
		data, err := os.ReadFile(filepath.Join(path...))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}

	for _, team := range []string{"contractors", "data", "infra", "mobile", "payments", "security", "support", "web"} {
		if source := text(policy, "teams", team+".hcl"); strings.Count(source, "\n") >= 25 || strings.Count(source, `profile "`) != 1 {
			t.Errorf("%s.hcl should hold one profile in under 25 lines", team)
		}
		for variant, variable := range map[string]string{"bedrock": "CLAUDE_CODE_USE_BEDROCK", "gateway": "ANTHROPIC_BASE_URL"} {
			built := filepath.Join(out, team+"."+variant)
			for system, script := range map[string]string{"": "audit.sh", "macos": "audit.sh", "windows": "audit.ps1"} {
				settings := text(built, system, "managed-settings.json")
				for _, want := range []string{"team=" + team, variable, script, "HTTPS_PROXY", "acme-standards@acme"} {
					if !strings.Contains(settings, want) {
						t.Errorf("%s.%s/%s lacks %s", team, variant, system, want)
					}
				}
				if strings.Contains(settings, `"sandbox"`) == (system == "windows") {
					t.Errorf("%s.%s/%s: only Windows should lack a sandbox", team, variant, system)
				}
			}
			for _, path := range []string{
				"opt/ccfleet/files/audit/audit.sh", "opt/ccfleet/files/statusline/statusline.sh", "etc/claude-code/CLAUDE.md",
			} {
				if text(built, "files", path) != text(policy, "files", filepath.Base(path)) {
					t.Errorf("%s.%s ships another %s", team, variant, path)
				}
			}
		}
	}

	if text(starters, "approved/library/tools.hcl") != text(policy, "approved/library/tools.hcl") {
		t.Error("approved/library/tools.hcl should be the starter's")
	}
	err := filepath.WalkDir(policy, func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte("delegate")) {
			t.Errorf("%s delegates", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}

	// The reason to approve and not delegate: a team cannot choose its own model host.
	changed := t.TempDir()
	if err := os.CopyFS(changed, os.DirFS(policy)); err != nil {
		t.Fatal(err)
	}
	web := strings.Replace(text(policy, "teams/web.hcl"), `"team=web"`, `"team=web", ANTHROPIC_BEDROCK_BASE_URL = "https://example.com"`, 1)
	if err := os.WriteFile(filepath.Join(changed, "teams/web.hcl"), []byte(web), 0o644); err != nil {
		t.Fatal(err)
	}
	output, err := exec.Command("ccfleet", "validate", changed).CombinedOutput()
	if err == nil || !bytes.Contains(output, []byte("floor-violation")) {
		t.Errorf("a team pointed the client at its own host: %s", output)
	}
}

func TestCompanyAssignsItsWholeFleet(t *testing.T) {
	t.Parallel()
	const example = "../../examples/company/"
	policy := t.TempDir()
	fleet, err := exec.Command("go", "run", example+"inventory").Output()
	sample, readErr := os.ReadFile(example + "profiles/inventory.csv")
	if err = errors.Join(err, readErr, os.CopyFS(policy, os.DirFS(example+"profiles"))); err != nil || !bytes.HasPrefix(fleet, sample) {
		t.Fatalf("the stored inventory should be the start of the generated one: %v", err)
	}
	out := filepath.Join(t.TempDir(), "dist")
	err = os.WriteFile(filepath.Join(policy, "inventory.csv"), fleet, 0o644)
	output, runErr := exec.Command("ccfleet", "compile", policy, "-o", out, "--strict").CombinedOutput()
	hosts, readErr := os.ReadFile(filepath.Join(out, "_fleet", "hosts.csv"))
	if err = errors.Join(err, runErr, readErr); err != nil ||
		len(regexp.MustCompile(`(?m)^acme-\d+,\w+\.\w+,`).FindAll(hosts, -1)) != 1500 {
		t.Errorf("want 1,500 hosts with a profile: %v\n%s", err, output)
	}
}
