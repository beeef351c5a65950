//go:build e2e && linux

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// These tests stand in for hosts that the lab cannot be. None starts an engine.

// asSomeone runs a command as a user who is not root, in a user namespace with no network. It can write only in dir.
func asSomeone(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command("bwrap", slices.Concat([]string{
		"--unshare-all", "--uid", "1000", "--gid", "1000", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--bind", dir, dir,
		"--ro-bind", "/usr", "/usr", "--ro-bind", "/bin", "/bin", "--ro-bind", "/lib", "/lib", "--ro-bind-try", "/lib64", "/lib64",
	}, args)...)
	cmd.Env = []string{"HOME=" + dir + "/home", "PATH=" + dir + "/bin:/usr/bin:/bin"}
	return cmd
}

// scriptedDocker returns a directory with the container target, a project, a home, and a docker that prints how it would run the agent.
func scriptedDocker(t *testing.T) (dir string, launch func(env ...string) *exec.Cmd) {
	t.Helper()
	dir = t.TempDir()
	must(t, os.CopyFS(dir+"/container", os.DirFS(filepath.Join(compileHCL(t, vertexProfile), "ci", "container"))))
	for _, name := range []string{"project/key.json", "home/.config/gcloud/key.json"} {
		writeFile(t, filepath.Join(dir, name), "{}")
	}
	for name, script := range map[string]string{
		"docker": `case " $* " in *" run "*) echo "$* $GOOGLE_APPLICATION_CREDENTIALS"; exit "${STATUS:-0}" ;; esac`,
		// Like BSD's, it fails on a directory that it cannot read, though that be empty.
		"rm": `find "$2" >/dev/null && exec /bin/rm "$@"`,
	} {
		writeFile(t, filepath.Join(dir, "bin", name), "#!/bin/sh\n"+script+"\n")
		must(t, os.Chmod(filepath.Join(dir, "bin", name), 0o755))
	}
	return dir, func(env ...string) *exec.Cmd {
		return asSomeone(dir, slices.Concat([]string{"env", "-C", dir + "/project"}, env, []string{dir + "/container/run", "claude"})...)
	}
}

func TestRunKeepsTheCommandsStatusUnderBSDTools(t *testing.T) {
	t.Parallel()
	dir, launch := scriptedDocker(t)
	scratch := filepath.Join(dir, "scratch")
	must(t, os.Mkdir(scratch, 0o755))
	wantOutcome(t, run(t, launch("TMPDIR="+scratch)), 0, "agent claude")
	wantOutcome(t, run(t, launch("TMPDIR="+scratch, "STATUS=7")), 7, "agent claude")
	if left, err := os.ReadDir(scratch); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v %v", left, err)
	}
	wantOutcome(t, run(t, asSomeone(dir, "sh", "-c", "mkdir -m 0 /tmp/closed && rm -rf /tmp/closed")), 1, "Permission denied")
}

func TestRunMountsVertexsCredentials(t *testing.T) {
	t.Parallel()
	const variable, inside = "GOOGLE_APPLICATION_CREDENTIALS=", "/opt/ccfleet/credentials/GOOGLE_APPLICATION_CREDENTIALS"
	dir, launch := scriptedDocker(t)
	wantOutcome(t, run(t, launch(variable+"key.json")), 0, "--volume "+dir+"/project/key.json:"+inside+":ro ", "claude "+inside)
	wantRefusal(t, launch(variable+dir+"/home/.config/gcloud/key.json"), "protects from reads")
	if output := succeed(t, launch(variable+"/mnt/key.json")); !strings.HasSuffix(output, "claude /mnt/key.json\n") {
		t.Errorf("a path in a mount must pass as it is: %s", output)
	}
}

func TestTheImageRefusesAWorkspaceThatItCannotUse(t *testing.T) {
	t.Parallel()
	dir, _ := scriptedDocker(t)
	start := func(mode os.FileMode, owner int) *exec.Cmd {
		workspace := t.TempDir()
		must(t, os.Chmod(workspace, mode))
		must(t, os.Chown(workspace, owner, owner))
		return asSomeone(dir, "--bind", workspace, "/workspace",
			"env", "CCFLEET_PROXY=127.0.0.1", "CCFLEET_WAIT_SECONDS=0", "bash", dir+"/container/entrypoint", "true")
	}
	wantRefusal(t, start(0o755, 0), "does not answer") // the control gets as far as the next check
	wantRefusal(t, start(0o755, labUser), "rootless Docker")
	wantRefusal(t, start(0o700, labUser), "SELinux")
}
