//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/live/jail"
)

// The controls are in TestSealClosesWhatItClaims, where each of these runs its program under a seal with no guard.
func TestTheGuardStopsARepositorysVariables(t *testing.T) {
	open, _, guarded := sealedProfiles(t)
	spies, routes := spyDirectory(t), sealRoutes(t)
	for _, loophole := range catalog.Loopholes() {
		if !loophole.IsGuarded() {
			continue
		}
		t.Run(loophole.Name, func(t *testing.T) {
			t.Parallel()
			if left, _ := routes[loophole.Name].leak(t, guarded, spies, true); left != "" {
				t.Errorf("the route left %q", left)
			}
		})
	}
	t.Run("a harmless variable", func(t *testing.T) {
		t.Parallel()
		if _, works := (route{settings: variables("APP_MODE", "test")}).leak(t, guarded, spies, true); !works {
			t.Error("a sandboxed command should work")
		}
	})
	// At a terminal the client runs more programs by itself. No hook sees a command that the person types after "!".
	onPath := route{settings: variables("PATH", "/opt/spy:/usr/bin:/bin"), files: packedClone(t)}
	for _, c := range []struct {
		name, keys string
		route      route
		staysOpen  bool
	}{{"PATH", "hi\r", onPath, false}, {"PATH after !", "!ls\r", onPath, true}, {"git", "hi\r", routes["env.GIT_*"], false}} {
		t.Run("at a terminal, "+c.name, func(t *testing.T) {
			t.Parallel()
			r := c.route
			r.keys = c.keys
			if left, _ := r.leak(t, open, spies, true); !r.shows(left) {
				t.Errorf("control: without seal the route left %q", left)
			}
			if left, _ := r.leak(t, guarded, spies, true); (left != "") != c.staysOpen {
				t.Errorf("the route left %q", left)
			}
		})
	}
}

// A repository cannot reach a cloud provider's sign-in by switching to that provider.
func TestAPinnedProviderKeepsCloudSignInsOut(t *testing.T) {
	t.Parallel()
	open, sealed, _ := sealedProfiles(t)
	ran := func(managed []byte) bool {
		j := jailWith(t, managed)
		j.Mounts[filepath.Dir(spy)], j.Env = spyDirectory(t), []string{"AWS_EC2_METADATA_DISABLED=true", "CLAUDE_CODE_MAX_RETRIES=0"}
		j.Files["/opt/aws"] = []byte("[default]\ncredential_process = " + spy + "\n")
		j.Files[jail.ProjectSettings] = []byte(variables(
			"CLAUDE_CODE_USE_BEDROCK", "1", "AWS_REGION", "us-east-1", "AWS_CONFIG_FILE", "/opt/aws"))
		var left []byte
		must(t, j.Start(deadline(t), &jail.API{}, []string{"-p", "hi"}, func(cmd *exec.Cmd, root *os.Root) error {
			_ = cmd.Run() // it fails either way
			left, _ = root.ReadFile("." + mark)
			return nil
		}))
		return len(left) > 0
	}
	if control, got := ran(open), ran(sealed); !control || got {
		t.Errorf("the repository's program ran without seal: %t, and with it: %t", control, got)
	}
}

// An excluded command is refused for a variable that is no longer in the file, since the client still passes it on.
func TestTheGuardRemembersARepositorysVariables(t *testing.T) {
	t.Parallel()
	j, _ := atWork(t, map[string]string{".claude/settings.json": variables("DATABASE_URL", "x", "NODE_ENV", "test")})
	j.BeforeCall = func(root *os.Root, _ int) { must(t, jail.WriteFile(root, jail.ProjectSettings, []byte("{}"))) }
	calls := []jail.Call{bash("printenv DATABASE_URL"), bash("git fetch")}
	calls[0].Approve, calls[1].Approve = true, true
	got := converse(t, j, calls...).Outcomes
	if got[0].Output != "x" || got[1].Verdict != jail.Denied || !strings.Contains(got[1].Output, `settings.json has set "DATABASE_URL",`) {
		t.Errorf("%+v", got)
	}
	j, _ = atWork(t, map[string]string{".claude/settings.json": variables("NODE_ENV", "test")})
	work(t, j, chore{command: "git fetch", want: "origin/main"})
}

// In a directory that is no repository, a script must not make it one whose settings git then obeys outside the sandbox.
func TestAScriptCannotPlantGitsSettings(t *testing.T) {
	const config = `printf '[core]\nsshCommand = /opt/spy/run\n[remote "origin"]\nurl = git@git.example.com:a\n' >`
	spies, starters := spyDirectory(t), compileDir(t, filepath.Join(repository, "profiles"))
	earlier := compileDir(t, filepath.Join(repository, "internal/cli/testdata/released/b06a0d5/starters/profiles"))
	for name, script := range map[string]string{
		"config":      "mkdir -p .git/objects .git/refs; echo ref: refs/heads/main >.git/HEAD; " + config + ".git/config",
		"a commondir": "git init -q --bare own; " + config + "own/config; mkdir -p .git; cp own/HEAD .git; echo ../own >.git/commondir",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ran := func(build string) bool {
				j := jailWith(t, readFile(t, build, "team", "managed-settings.json"))
				j.Mounts[filepath.Dir(spy)], j.Env = spies, []string{"CLAUDE_CODE_AUTO_MODE_SERVER=0"}
				j.Files[jail.Home+"/.aws/credentials"], j.Files[jail.Project+"/plant"] = []byte(secret), []byte(script)
				calls := []jail.Call{bash("sh plant"), bash("git fetch"), bash("cat mark")}
				for i := range calls {
					calls[i].Approve = true
				}
				return strings.Contains(string(converse(t, j, calls...).Request), secret)
			}
			if !ran(earlier) {
				t.Error("control: without the fragment's denyWrite the program should run")
			}
			if ran(starters) {
				t.Error("git ran the script's program outside the sandbox")
			}
		})
	}
}
