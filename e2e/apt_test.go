//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ccfleet/ccfleet/internal/client/live/jail"
)

// An aptHost is a scratch root that real apt manages, from a repository in a directory.
type aptHost struct{ root, repository, work string }

func newAptHost(t *testing.T) aptHost {
	h := aptHost{scratchRoot(t), t.TempDir(), t.TempDir()}
	for _, dir := range strings.Fields("etc/apt/apt.conf.d etc/apt/preferences.d var/lib/apt/lists var/cache/apt/archives var/log/apt") {
		must(t, os.MkdirAll(filepath.Join(h.root, dir), 0o755))
	}
	const present = "Package: %s\nStatus: install ok installed\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: none\n\n"
	writeFile(t, filepath.Join(h.root, "var/lib/dpkg/status"), fmt.Sprintf(present+present, "bubblewrap", "socat"))
	writeFile(t, filepath.Join(h.root, "etc/apt/sources.list"), "deb [trusted=yes] file:"+h.repository+" ./\n")
	// apt runs dpkg several times, and the host is looked at before each.
	look := `for file in ` + jail.ManagedSettings + ` ` + guardPath + `; do [ -s "` + h.root + `$file" ] || echo "$file"; done` +
		` >>"` + h.work + `/missing"`
	writeFile(t, filepath.Join(h.work, "dpkg"), "#!/bin/sh\n"+look+"\nexec dpkg \"$@\"\n")
	must(t, os.Chmod(filepath.Join(h.work, "dpkg"), 0o755))
	writeFile(t, filepath.Join(h.work, "apt.conf"), fmt.Sprintf(`Dir "%[1]s"; Dir::State::status "%[1]s/var/lib/dpkg/status";
		Dir::Bin::dpkg "%[2]s/dpkg"; APT::Sandbox::User "root"; Dpkg::Use-Pty "false";
		DPkg::Options { "--root=%[1]s"; "--log=/dev/null"; "--force-script-chrootless"; };
	`, h.root, h.work))
	return h
}

// get runs apt-get with no network, where it can write nothing but the host.
func (h aptHost) get(args ...string) *exec.Cmd {
	cmd := exec.Command("bwrap", append([]string{
		"--ro-bind", "/", "/", "--dev", "/dev", "--unshare-net", "--bind", h.root, h.root, "--bind", h.work, h.work,
		"apt-get", "--yes", "--quiet",
	}, args...)...)
	cmd.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "APT_CONFIG=" + h.work + "/apt.conf", "TMPDIR=" + h.work}
	return cmd
}

// publish adds a directory's .deb files to the repository, which keeps all the earlier ones.
func (h aptHost) publish(t *testing.T, packages string) {
	t.Helper()
	succeed(t, exec.Command("sh", "-ec", `cp "$0"/*.deb "$1"; cd "$1"; dpkg-scanpackages --multiversion . >Packages
		rm -f "$2"/var/lib/apt/lists/*Packages*`, packages, h.repository, h.root))
	succeed(t, h.get("update"))
}

// gaps runs apt-get, and returns the files of the policy that the host was without meanwhile.
func (h aptHost) gaps(t *testing.T, args ...string) string {
	t.Helper()
	writeFile(t, filepath.Join(h.work, "missing"), "")
	succeed(t, h.get(args...))
	return string(readFile(t, h.work, "missing"))
}

// asOfB06a0d5 rebuilds a .deb with the relations and the version that that release gave it.
func asOfB06a0d5(t *testing.T, deb string) (dir string) {
	dir = t.TempDir()
	succeed(t, exec.Command("sh", "-ec", `cd "$1"; dpkg-deb --raw-extract "$0" tree; chmod 755 tree/DEBIAN
		sed -i -e "s/^Version: .*/Version: $2+ffffffff/" -e 's/^Provides: .*/Provides: ccfleet-policy/' \
			-e 's/^Conflicts: .*/Conflicts: ccfleet-policy, ccfleet/' tree/DEBIAN/control
		dpkg-deb -Znone --build tree .`, deb, dir, time.Now().UTC().Format("20060102.150405")))
	return dir
}

func TestAptSwitchesProfileWithNoGap(t *testing.T) {
	t.Parallel()
	const team, other = "ccfleet-policy-team.eu", "ccfleet-policy-other+team"
	build, h, packages := compileRelease(t, shippingPolicy+"\n"+`profile "other_team" {}`, "r1"), newAptHost(t), t.TempDir()
	verify := func(profile string) {
		t.Helper()
		wantOutcome(t, run(t, ccfleet("verify", "--root", h.root, "--dist", build)), 0, "holds this build of "+profile)
	}
	h.publish(t, asOfB06a0d5(t, makePackage(t, build, "deb")))
	succeed(t, h.get("install", team))

	succeed(t, ccfleet("package", "--all", "--format", "deb", "--dist", build, "-o", packages))
	h.publish(t, packages)
	wantOutcome(t, run(t, h.get("upgrade", "--simulate")), 0, "1 upgraded")
	for _, next := range []struct{ name, profile string }{{other, "other_team"}, {team, "team.eu"}, {other, "other_team"}} {
		if missing := h.gaps(t, "install", next.name); missing != "" {
			t.Errorf("on the way to %s the host lacked:\n%s", next.name, missing)
		}
		verify(next.profile)
	}
	wantTree(t, h.root, linuxDirs, bareLinux...)
	wantOutcome(t, run(t, h.get("upgrade")), 0, "0 upgraded, 0 newly installed")
	succeed(t, h.get("purge", team))
	verify("other_team")

	// A package cannot replace a profile that its build does not have. The host keeps its policy, and dpkg can still move it.
	stranger := t.TempDir()
	succeed(t, ccfleet("package", "--all", "--format", "deb", "--dist", compileRelease(t, `profile "new" {}`, "r2"), "-o", stranger))
	h.publish(t, stranger)
	wantOutcome(t, run(t, h.get("install", "ccfleet-policy-new")), 100, "conflicting packages")
	verify("other_team")

	if h.gaps(t, "install", team, other+"-") == "" {
		t.Error("control: the gap was not seen when apt was told to remove the old package itself")
	}
	debs, _ := filepath.Glob(filepath.Join(stranger, "*.deb"))
	deselect := dpkgOf(h.root)("--set-selections")
	deselect.Stdin = strings.NewReader(team + " deinstall\n")
	succeed(t, deselect)
	wantOutcome(t, run(t, dpkgOf(h.root)("--install", debs[0])), 0, "in favour of ccfleet-policy-new")
	succeed(t, h.get("remove", "ccfleet-policy-new"))
	wantTree(t, h.root, linuxDirs)
}
