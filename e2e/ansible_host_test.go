//go:build e2e && linux

package e2e

import (
	"path/filepath"
	"testing"
)

// The lab stands for a hardened, new image: its temporary directory is noexec, and apt has a source but no lists.
func TestAnsibleOnAHardenedNewImage(t *testing.T) {
	t.Parallel()
	build := compileHCL(t, `profile "team" {
  targets = ["ansible"]
  managed = { sandbox = { enabled = true } }
  guard {}
}`)
	l := newLab(t)
	l.shell(t, `for directory in /etc/apt /var/log; do mount -t tmpfs tmpfs $directory; done
		mkdir -p /run/noexec /var/lib/dpkg /var/lib/apt/lists/partial /var/cache/apt/archives/partial /var/log/apt
		mkdir -p /run/tool/DEBIAN /run/source
		mount -t tmpfs -o noexec tmpfs /run/noexec && touch /var/lib/dpkg/status && cd /run/source
		printf 'Package: tool\nVersion: 1\nArchitecture: all\nMaintainer: Example\nDescription: Holds no file\n' >/run/tool/DEBIAN/control
		dpkg-deb --build /run/tool tool.deb
		{ cat /run/tool/DEBIAN/control; echo Filename: ./tool.deb; echo Size: $(wc -c <tool.deb); } >Packages
		echo SHA256: $(sha256sum <tool.deb | cut -d ' ' -f 1) >>Packages
		echo 'deb [trusted=yes] copy:/run/source ./' >/etc/apt/sources.list`)
	const prefix = labFiles + "/100% new"
	playbook := func(guard string, args ...string) outcome {
		variables := `{"ccfleet_profile": "team", "ccfleet_prefix": "` + prefix + `", "ccfleet_guard_src": "` + guard + `",
			"ccfleet_guard_test": true, "ccfleet_install_packages": true, "ccfleet_sandbox_packages": ["tool"]}`
		cmd := l.command(t, ansiblePlaybook(t, build, append(args, "-i", "host,", "-e", variables)...).Args...)
		cmd.Env = append(cmd.Env, "LC_ALL=C.UTF-8", "ANSIBLE_REMOTE_TEMP=/run/noexec", "ANSIBLE_PIPELINING=1")
		return run(t, cmd)
	}
	guard, broken := filepath.Join(binDir, "ccfleet-guard"), filepath.Join(t.TempDir(), "ccfleet-guard")
	writeFile(t, broken, "#!/bin/sh\nexit 3\n")

	wantOutcome(t, playbook(guard, "--check"), 0)
	wantOutcome(t, playbook(broken), 2, "failed to validate", `"exit_status": 3`)
	wantOutcome(t, playbook(guard), 0)
	if got := l.shell(t, `dpkg-query --show tool; ls -A "$0/opt/ccfleet/bin"`, prefix); got != "tool\t1\nccfleet-guard\n" {
		t.Errorf("the host has:\n%s", got)
	}
	wantOutcome(t, playbook(guard), 0, "changed=0 ")
}
