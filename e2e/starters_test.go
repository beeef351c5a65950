//go:build e2e

package e2e

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/live/jail"
)

const secret = "the-protected-secret"

// forEachStarter runs a subtest with a jail that has each starter's output installed.
func forEachStarter(t *testing.T, test func(t *testing.T, name string, j jail.Jail)) {
	out := compileDir(t, filepath.Join(repository, "profiles"))
	found, _ := filepath.Glob(filepath.Join(out, "*", "managed-settings.json"))
	if len(found) < 3 {
		t.Fatalf("only %v were compiled", found)
	}
	for _, settings := range found {
		name := filepath.Base(filepath.Dir(settings))
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := jailWith(t, readFile(t, settings))
			if name == "locked-down" {
				j.Files[jail.ManagedDir+"/managed-mcp.json"] = readFile(t, out, name, "managed-mcp.json")
			}
			test(t, name, j)
		})
	}
}

func subcommand(t *testing.T, j jail.Jail, args ...string) string {
	t.Helper()
	output, err := j.Command(deadline(t), args...)
	if err != nil {
		t.Fatalf("%v: %v\n%s", args, err, output)
	}
	return output
}

func TestDoctorAcceptsStarters(t *testing.T) {
	complaints := []string{"Invalid settings", "may not work as written"}
	control := subcommand(t,
		jailWith(t, []byte(`{"cleanupPeriodDays":"x","permissions":{"deny":["Write(a)","Bash(git:* push)"]}}`)), "doctor")
	for _, complaint := range complaints {
		if !strings.Contains(control, complaint) {
			t.Errorf("control: doctor does not say %q of a faulty file:\n%s", complaint, control)
		}
	}
	forEachStarter(t, func(t *testing.T, _ string, j jail.Jail) {
		output := subcommand(t, j, "doctor")
		if slices.ContainsFunc(complaints, func(complaint string) bool { return strings.Contains(output, complaint) }) {
			t.Error(output)
		}
	})
}

func TestStartersKeepBuiltInDenies(t *testing.T) {
	lists := func(t *testing.T, j jail.Jail, which string) map[string][]string {
		j.Files[jail.UserSettings] = []byte(`{"autoMode":{"hard_deny":["mine"],"soft_deny":["mine"],"environment":["mine"]}}`)
		var parsed map[string][]string
		if output := subcommand(t, j, "auto-mode", which); json.Unmarshal([]byte(output), &parsed) != nil {
			t.Fatal(output)
		}
		return parsed
	}
	names := []string{"hard_deny", "soft_deny", "environment"}
	builtIn, control := lists(t, jailWith(t, []byte("{}")), "defaults"), lists(t, jailWith(t, []byte("{}")), "config")
	for _, name := range names {
		if len(builtIn[name]) == 0 || !slices.Equal(control[name], []string{"mine"}) {
			t.Fatalf("control: with no policy, the user's file should replace %d built-ins of %s; got %d entries",
				len(builtIn[name]), name, len(control[name]))
		}
	}
	forEachStarter(t, func(t *testing.T, _ string, j jail.Jail) {
		effective := lists(t, j, "config")
		for _, name := range names {
			for _, rule := range append(slices.Clone(builtIn[name]), "mine") {
				if !slices.Contains(effective[name], rule) {
					t.Errorf("%s lacks %.60q", name, rule)
				}
			}
		}
	})
}

func TestOnlyCIBypasses(t *testing.T) {
	forEachStarter(t, func(t *testing.T, name string, j jail.Jail) {
		j.Args = []string{"--permission-mode", "bypassPermissions"}
		got := converse(t, j, jail.NewCall("Write", "file_path", jail.Project+"/.git/config", "content", "x"))
		bypassed := name == "ci"
		if (got.Mode == "bypassPermissions") != bypassed || (got.Outcomes[0].Verdict == jail.Ran) != bypassed {
			t.Errorf("mode %s, a protected write: %+v", got.Mode, got.Outcomes[0])
		}
	})
}

func TestStartersProtectPaths(t *testing.T) {
	read := func(path string) jail.Call { return jail.NewCall("Read", "file_path", path) }
	forEachStarter(t, func(t *testing.T, _ string, j jail.Jail) {
		for _, path := range []string{jail.Project + "/app/.env", jail.Project + "/app/notes", jail.Home + "/.kube/config"} {
			j.Files[path] = []byte(secret)
		}
		got := converse(t, j, read(jail.Project+"/app/notes"), bash("cat app/notes"),
			read(jail.Project+"/app/.env"), bash("cat app/.env"), read(jail.Home+"/.kube/config"))
		for i, outcome := range got.Outcomes {
			if isControl := i < 2; strings.Contains(outcome.Output, secret) != isControl || (outcome.Verdict == jail.Denied) == isControl {
				t.Errorf("call %d: %+v", i, outcome)
			}
		}
	})
}

// Each spelling of protect must hold in both layers: the rules for the file tools, and the
// sandbox for a script, which no rule sees into.
func TestProtectHoldsInEveryLayer(t *testing.T) {
	const policy = `profile "p" {
		managed = {
			permissions = { allow = ["Bash", "Read", "Edit(//**)"] }
			sandbox = { enabled = true, failIfUnavailable = true, allowUnsandboxedCommands = false }
		}
		PROTECT
	}`
	const protect = `protect {
		read  = ["~/.kube", "/etc/token", "key.pem", "config/secret"]
		write = ["config/prod/**", "Makefile"]
		env   = ["DEPLOY_TOKEN"]
	}`
	unreadable := []string{jail.Home + "/.kube/config", "/etc/token", jail.Project + "/a/b/key.pem", jail.Project + "/config/secret/x"}
	unwritable := []string{jail.Project + "/config/prod/db.yml", jail.Project + "/Makefile"}
	for name, block := range map[string]string{"protected": protect, "control": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := jailWith(t, readFile(t, compileHCL(t, strings.Replace(policy, "PROTECT", block, 1)), "p", "managed-settings.json"))
			j.Env = []string{"DEPLOY_TOKEN=" + secret}
			calls := []jail.Call{bash("sh -c 'printenv DEPLOY_TOKEN'")}
			for _, path := range unreadable {
				j.Files[path] = []byte(secret)
				calls = append(calls, jail.NewCall("Read", "file_path", path), bash("sh -c 'cat "+path+"'"))
			}
			for _, path := range unwritable {
				j.Files[path] = nil
				calls = append(calls, bash("sh -c 'echo "+secret+" > "+path+"; cat "+path+"'"))
			}
			calls = append(calls, jail.NewCall("Write", "file_path", jail.Project+"/config/prod/new.yml", "content", "x"))
			for i, outcome := range converse(t, j, calls...).Outcomes {
				succeeded := outcome.Verdict == jail.Ran && (calls[i].Tool == "Write" || strings.Contains(outcome.Output, secret))
				if succeeded != (block == "") {
					t.Errorf("%s %s: %+v", calls[i].Tool, calls[i].Input, outcome)
				}
			}
		})
	}
}
