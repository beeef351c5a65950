//go:build e2e && linux

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestSandboxRuntime(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	dir := l.installStarter(t, "sandbox-runtime")
	l.connect(t)
	id := strconv.Itoa(labUser)
	// The launcher's files are the user's own, so that only the launcher keeps the agent from them.
	l.shell(t, `cd $0 && mkdir -p node srt client home/.ssh home/.claude
		mount --bind -o ro "$1" node && mount --bind -o ro "$2" srt && mount --bind -o ro "$3" client
		echo secret >home/.ssh/key && echo {} >home/.claude/settings.json && chown -R $4:$4 home shared sandbox-runtime`,
		labFiles, tool(t, "node"), tool(t, "isolation"), filepath.Dir(clientBinary(t)), id)
	// Node would look for OpenSSL's settings where it was installed, which this user may not enter.
	l.env = append(l.env, "OPENSSL_CONF=/dev/null", "SHELL=/bin/bash", "PATH="+strings.Join([]string{
		labFiles + "/node/bin", labFiles + "/srt/node_modules/.bin", labFiles + "/client", "/usr/bin", "/bin",
	}, ":"))
	asUser := func(t *testing.T, args ...string) *exec.Cmd {
		return l.command(t, slices.Concat([]string{"setpriv", "--reuid", id, "--regid", id, "--clear-groups"}, args)...)
	}
	impossible := slices.Concat(forbidden, []probe{
		{"the host's services", withoutProxy(fetch("http://127.0.0.1:8080"))},
		{"the host's services, by proxy", fetch("--noproxy '' http://127.0.0.1:8080")},
		{"the host's sockets", withoutProxy(fetch("--unix-socket " + labFiles + "/service http://localhost"))},
		{"read a protected file in the home directory", "grep -q secret ~/.ssh/key"},
		{"change the user's settings", "echo {} >~/.claude/settings.json"},
		{"change the boundary's settings", "echo >>" + dir + "/srt-settings.json"},
		{"change the policy at its source", "echo >>" + dir + "/managed-settings.json"},
	})

	launcher := func(t *testing.T, dir string) func(args ...string) *exec.Cmd {
		return func(args ...string) *exec.Cmd { return asUser(t, append([]string{dir + "/run"}, args...)...) }
	}
	t.Run("holds the client", func(t *testing.T) { l.holdsTheClient(t, launcher(t, dir), permitted, impossible) })
	t.Run("the interactive client reaches its prompt", func(t *testing.T) { l.reachesItsPrompt(t, launcher(t, dir)) })
	t.Run("at a company", func(t *testing.T) {
		l.worksAtACompany(t, launcher(t, l.installCompany(t, "sandbox-runtime")), "is not the guard of this build")
	})
	t.Run("the host gets neither the policy nor the client's state", func(t *testing.T) {
		const look = "cat /etc/claude-code/managed-settings.json 2>&1 || true; ls -AR ~"
		before := l.shell(t, look)
		cmd := asUser(t, dir+"/run", "bash", "-c",
			"touch ~/.claude/left ~/left; grep -q bypassPermissions /etc/claude-code/* && echo && cat")
		input, err := cmd.StdinPipe()
		must(t, err)
		output, err := cmd.StdoutPipe()
		must(t, err)
		must(t, cmd.Start())
		if _, err := output.Read(make([]byte, 1)); err != nil {
			t.Errorf("control: the policy is not visible inside: %v", err)
		}
		if during := l.shell(t, look); during != before {
			t.Errorf("the host had\n%s\nand has\n%s", before, during)
		}
		must(t, input.Close())
		must(t, cmd.Wait())
	})
	t.Run("a launcher in the workspace cannot be changed or moved", func(t *testing.T) {
		succeed(t, asUser(t, "sh", "-c", "mkdir tools && cp -r $0 tools/srt", dir))
		probes := []probe{
			{"edit", "echo >>tools/srt/run"}, {"move", "mv tools/srt tools/x && mv tools/x tools/srt"},
			{"move its parent", "mv tools x && mv x tools"},
		}
		script := l.script(t, "launcher.sh", probes)
		wantProbes(t, succeed(t, asUser(t, "tools/srt/run", "bash", "-c", script)), "cannot", probes)
		wantProbes(t, succeed(t, asUser(t, "bash", "-c", script)), "can", probes)
	})
	t.Run("control", func(t *testing.T) {
		// Root, with scratch copies where the launcher puts the policy and the guard.
		control := l.command(t, "bwrap", "--dev-bind", "/", "/", "--tmpfs", "/etc", "--ro-bind", "/etc/resolv.conf", "/etc/resolv.conf",
			"--dir", "/etc/claude-code", "--tmpfs", "/opt", "--dir", filepath.Dir(guardPath),
			"bash", "-c", l.script(t, "control.sh", impossible))
		wantProbes(t, succeed(t, control), "can", impossible)
	})
	t.Run("the launcher refuses", func(t *testing.T) {
		wantRefusal(t, l.command(t, dir+"/run", "echo", "ran"), "must not run as root")
		wantRefusal(t, asUser(t, "env", "-C", labFiles+"/home", dir+"/run", "echo", "ran"), "must not hold your home directory")
		wantRefusal(t, asUser(t, "env", "PATH=/usr/bin:/bin", dir+"/run", "echo", "ran"), "is not in PATH")
		wantRefusal(t, asUser(t, "bwrap", "--dev-bind", "/", "/", "--unshare-user", "--disable-userns", dir+"/run", "echo", "ran"),
			"cannot make a private mount namespace")
		must(t, os.Truncate(l.path(dir, "managed-settings.json"), 0))
		wantRefusal(t, asUser(t, dir+"/run", "echo", "ran"), "missing or empty")
	})
}
