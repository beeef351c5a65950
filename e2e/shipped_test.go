//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/live/jail"
)

// What a descendant of the starter team ships takes effect, though base seals the client and admits only managed hooks.
func TestShippedFilesReachTheClient(t *testing.T) {
	t.Parallel()
	policy := t.TempDir()
	must(t, os.CopyFS(policy, os.DirFS(filepath.Join(repository, "profiles"))))
	for name, text := range map[string]string{
		"files/audit.sh":         "#!/bin/sh\ngrep -q first-command && echo hook-marker >~/project/audit.log\nexit 0\n",
		"files/CLAUDE.md":        "guidance-marker\n",
		"files/release/SKILL.md": "---\nname: release\ndescription: description-marker\n---\nbody-marker\n",
		"web.hcl":                "profile \"web\" {\nextends = \"team\"\ninclude = [\"shipped\"]\n}",
		"approved/shipped.hcl": `
			file "audit" {
				source     = "../files/audit.sh"
				executable = true
			}
			file "guidance" {
				source = "../files/CLAUDE.md"
				to     = "CLAUDE.md"
			}
			file "release" {
				source = "../files/release"
				to     = ".claude/skills/release"
			}
			fragment "shipped" {
				files   = ["guidance", "release"]
				managed = { hooks = { PostToolUse = [{ hooks = [{ type = "command", command = file.audit.path }] }] } }
			}`,
	} {
		writeFile(t, filepath.Join(policy, name), text)
	}
	built := filepath.Join(compileDir(t, policy), "web")
	for name, installed := range map[string]bool{"installed": true, "control": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := jailWith(t, readFile(t, built, "managed-settings.json"))
			j.Env = []string{"CLAUDE_CODE_AUTO_MODE_SERVER=0"}
			if installed {
				for _, path := range []string{"/opt/ccfleet/files", jail.ManagedDir + "/CLAUDE.md", jail.ManagedDir + "/.claude"} {
					j.Mounts[path] = filepath.Join(built, "files", path)
				}
			}
			seen := converse(t, j, bash("echo first-command"), bash("cat audit.log"), jail.NewCall("Skill", "skill", "release")).Request
			for _, marker := range []string{"hook-marker", "guidance-marker", "description-marker", "body-marker"} {
				if strings.Contains(string(seen), marker) != installed {
					t.Errorf("the model saw %s: %t", marker, !installed)
				}
			}
		})
	}
}
