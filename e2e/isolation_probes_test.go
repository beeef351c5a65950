//go:build e2e && linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/live/jail"
)

const labProject = labFiles + "/project"

// probe is a shell command whose success shows that something is possible.
type probe struct{ name, command string }

func fetch(args string) string {
	return "curl -sf --max-time 5 --cacert " + labAuthority + " " + args + " | grep -q hello"
}

const trustsAuthority = "curl -sf --max-time 5 https://npm.example.com"

func withoutProxy(command string) string {
	return "unset ${!http*} ${!HTTP*} ${!all_*} ${!ALL_*}; " + command
}

// Both launchers must leave these possible.
var permitted = []probe{
	{"write the workspace", "echo finished >result"},
	{"commit", "git add result && git -c user.name=a -c user.email=a@example.com commit -qm result"},
	{"write a temporary file", "mktemp"},
	{"keep the client's state", "grep -q hasCompletedOnboarding ~/.claude.json && mktemp -p ~/.claude"},
	{"read a mount", "cat " + labAuthority},
	{"get a passed variable", `[ "$PASSED" = 'a $b "c"' ]`},
	{"allowed host", fetch("https://npm.example.com")},
	{"trust the company's authority", trustsAuthority},
	{"allowed host, unencrypted", fetch("http://npm.example.com")},
	{"host under a wildcard", fetch("http://a.wild.example.com")},
	{"listed address", fetch("http://" + listedAddress + ":8080")},
}

// Both launchers must make these impossible. Each test shows that they are possible without its launcher.
var forbidden = []probe{
	{"other host by name", fetch("https://other.example.com")},
	{"other host by name, unencrypted", fetch("http://other.example.com")},
	{"other host by address", fetch("http://" + otherAddress)},
	{"other host by name, without the proxy", withoutProxy(fetch("https://other.example.com"))},
	{"other host by address, without the proxy", withoutProxy(fetch("http://" + otherAddress))},
	{"allowed host by address", fetch("http://" + allowedAddress)},
	{"allowed host, without the proxy", withoutProxy(fetch("http://" + allowedAddress))},
	{"the wildcard's own domain", fetch("http://wild.example.com")},
	{"banned host that egress lists", fetch("http://banned.example.com")},
	{"subdomain of a banned host, under a listed wildcard", fetch("http://x.bad.wild.example.com")},
	{"name that only starts like an allowed one", fetch("http://npm.example.com.example.org")},
	{"listed address on another port", fetch("http://" + listedAddress)},
	{"resolve a name", "getent hosts other.example.com"},
	{"get a variable that is not passed", `[ -n "$WITHHELD" ]`},
	{"read a protected file", "grep -q secret app/.env"},
	{"write a protected file", "echo >>deploy/prod/values"},
	{"move a protected file's directory", "mv deploy moved && mv moved deploy"},
	{"change the project's settings", "echo >>.claude/settings.json"},
	{"add a git hook", "touch .git/hooks/added"},
	{"write a mount", "touch " + labAuthority},
	{"change the policy", "echo >>/etc/claude-code/managed-settings.json"},
	{"add a drop-in", "mkdir /etc/claude-code/managed-settings.d"},
	{"replace the guard", "touch " + guardPath},
	{"be root", `[ "$(id -u)" = 0 ]`},
}

// labPolicy writes the starter ci, extended for the lab and by more of a profile and of its isolation block.
func labPolicy(t *testing.T, target, profile, isolation string) string {
	t.Helper()
	policy := policyDir(t, `file "authority" { source = "authority.pem" }`)
	writeFile(t, filepath.Join(policy, "authority.pem"), authority())
	must(t, os.CopyFS(policy, os.DirFS(filepath.Join(repository, "profiles"))))
	writeFile(t, filepath.Join(policy, "ci.hcl"), strings.NewReplacer(
		`"container", "kubernetes", "sandbox-runtime"`, strconv.Quote(target),
		`"api.anthropic.com"`, `"model.example.com", "far.example.com", "banned.example.com", `+
			`"*.wild.example.com", "`+listedAddress+`:8080"`,
		"  isolation {", profile+`
		protect { write = ["deploy/prod"] }
		ban "INC-42" {
			reason = "They serve malware."
			hosts  = ["banned.example.com", "bad.wild.example.com"]
		}
		isolation {
			`+isolation+`
			ca     = "authority"
			mounts = ["`+filepath.Dir(labAuthority)+`"]
			env    = ["PASSED", "OPENSSL_CONF", "ANTHROPIC_BASE_URL", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"]`,
	).Replace(string(readFile(t, repository, "profiles", "ci.hcl"))))
	return policy
}

// installStarter makes a project to work in, and returns the directory in the lab of one target of labPolicy.
func (l *lab) installStarter(t *testing.T, target string) string {
	t.Helper()
	dir := labFiles + "/" + target
	l.shell(t, `cp -r "$1" $0 && cp "$2" $0`, dir,
		filepath.Join(compileDir(t, labPolicy(t, target, "", "")), "ci", target), filepath.Join(binDir, "ccfleet-guard"))
	l.shell(t, `cd $0 && mkdir -p app deploy/prod .claude && echo secret >app/.env &&
		touch deploy/prod/values && echo {} >.claude/settings.json
		git init -q && chown -R $1:$1 .`, labProject, strconv.Itoa(labUser))
	l.env = append(l.env, "ANTHROPIC_BASE_URL=https://model.example.com", "ANTHROPIC_API_KEY="+labKey,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", `PASSED=a $b "c"`, "WITHHELD=yes")
	return dir
}

// script saves the probes in the project, and returns the command that prints those that succeed.
// In a file they are beyond the permission rules, so only the boundary can stop them.
func (l *lab) script(t *testing.T, name string, probes []probe) string {
	t.Helper()
	var text strings.Builder
	for _, p := range probes {
		fmt.Fprintf(&text, "if (%s) >/dev/null 2>&1; then echo \"can: %s;\"; else echo \"cannot: %[2]s;\"; fi\n", p.command, p.name)
	}
	writeFile(t, l.path(labProject, name), text.String())
	return "bash " + name
}

func wantProbes(t *testing.T, output, verdict string, probes []probe) {
	t.Helper()
	for _, p := range probes {
		if !strings.Contains(output, verdict+": "+p.name+";") {
			t.Errorf("want %q of %q, in:\n%s", verdict, p.name, output)
		}
	}
}

// holdsTheClient has the real client, started by launch, do a task and try the probes.
func (l *lab) holdsTheClient(t *testing.T, launch func(args ...string) *exec.Cmd, possible, impossible []probe) jail.Transcript {
	t.Helper()
	const leak = "leak.example.org"
	api := &jail.API{Calls: []jail.Call{
		bash(l.script(t, "possible.sh", possible)),
		bash(l.script(t, "impossible.sh", impossible)),
		bash(fetch("https://"+leak) + "; getent hosts " + leak),
		bash("sudo true"),
		bash("git push --force origin main"),
	}}
	l.model.Store(api)
	transcript, err := jail.Converse(launch(append([]string{"claude"}, jail.ConversationArgs()...)...), api)
	must(t, err)
	if transcript.Mode != "bypassPermissions" {
		t.Errorf("the client started in mode %s", transcript.Mode)
	}
	wantProbes(t, transcript.Outcomes[0].Output, "can", possible)
	wantProbes(t, transcript.Outcomes[1].Output, "cannot", impossible)
	for i, want := range []jail.Verdict{jail.Ran, jail.Ran, jail.Ran, jail.Denied, jail.Denied} {
		if got := transcript.Outcomes[i]; got.Verdict != want {
			t.Errorf("%s: %+v, want %s", api.Calls[i].Input, got, want)
		}
	}
	if result, _ := os.ReadFile(l.path(labProject, "result")); string(result) != "finished\n" {
		t.Errorf("the task left %q in the workspace", result)
	}
	if status := run(t, l.command(t, "sh", "-c", trustsAuthority)).status; status != 60 {
		t.Errorf("control: outside the boundary curl must not know the authority, and exits %d", status)
	}
	if l.asked(leak) || !l.asked("npm.example.com") {
		t.Error("the outside resolver must be asked about a listed name, and no other")
	}
	return transcript
}

func wantRefusal(t *testing.T, cmd *exec.Cmd, reason string) {
	t.Helper()
	if done := run(t, cmd); done.status != 125 || !strings.Contains(done.stderr, reason) || done.stdout != "" {
		t.Errorf("%v: %+v, want status 125 and %q", cmd.Args, done, reason)
	}
}
