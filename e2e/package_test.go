//go:build e2e

package e2e

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/live/jail"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
)

// shippingPolicy has a variant, files for every system, and settings that differ between systems.
const shippingPolicy = `
file "audit" {
  source     = "audit é.sh"
  executable = true
  on "windows" { source = "audit é.ps1" }
}
file "guidance" {
  source = "CLAUDE.md"
  to     = "CLAUDE.md"
}
file "skill" {
  source = "SKILL.md"
  to     = ".claude/skills/release/SKILL.md"
}
fragment "eu" {
  managed = { cleanupPeriodDays = 7 }
}
profile "team" {
  targets  = ["ansible", "macos", "windows"]
  variants = ["eu"]
  files    = ["audit", "guidance", "skill"]
  mcp      = {}
  guard { block = ["force-push"] }
  on "linux" { managed = { sandbox = { enabled = true, failIfUnavailable = true, autoAllowBashIfSandboxed = false } } }
  on "macos" { managed = { model = "opus" } }
}`

// barePolicy is a later build of the same profile, with none of that.
const barePolicy = `
fragment "eu" {}
profile "team" {
  targets  = ["ansible", "macos", "windows"]
  variants = ["eu"]
  managed  = { permissions = { deny = ["Bash(date *)", "PowerShell"] } }
}
profile "other_team" {}`

// compileRelease compiles with the real programs for this machine, and stand-ins for the other systems.
func compileRelease(t *testing.T, policy, revision string) string {
	t.Helper()
	dir, programs, out := policyDir(t, policy), t.TempDir(), filepath.Join(t.TempDir(), "dist")
	for _, name := range []string{"audit é.sh", "audit é.ps1", "CLAUDE.md", "SKILL.md"} {
		writeFile(t, filepath.Join(dir, name), "---\ndescription: {{ "+name+" }}\n---\n")
	}
	must(t, os.Symlink(binDir, filepath.Join(programs, "linux-"+runtime.GOARCH)))
	for _, arch := range dist.Archs {
		for _, name := range []string{
			"darwin-%/ccfleet", "darwin-%/ccfleet-guard", "windows-%/ccfleet.exe", "windows-%/ccfleet-guard.exe",
		} {
			name = strings.Replace(name, "%", arch, 1)
			writeFile(t, filepath.Join(programs, name), "a stand-in for "+name)
		}
	}
	succeed(t, ccfleet("compile", dir, "-o", out, "--programs", programs, "--revision", revision))
	return out
}

func makePackage(t *testing.T, build, format string) string {
	t.Helper()
	out := filepath.Join(t.TempDir(), "team."+format)
	succeed(t, ccfleet("package", "--profile", "team.eu", "--dist", build, "--format", format, "-o", out))
	return out
}

func scratchRoot(t *testing.T) string {
	root := t.TempDir()
	must(t, os.Chmod(root, 0o755))
	return root
}

// wantTree requires exactly those files and empty directories below each of the directories. A missing one has none.
func wantTree(t *testing.T, root string, dirs []string, want ...string) {
	t.Helper()
	var got []string
	for _, dir := range dirs {
		err := fs.WalkDir(os.DirFS(root), dir, func(name string, _ fs.DirEntry, err error) error {
			if inside, _ := os.ReadDir(filepath.Join(root, name)); err == nil && len(inside) == 0 && name != dir {
				got = append(got, name)
			}
			return err
		})
		if !errors.Is(err, fs.ErrNotExist) {
			must(t, err)
		}
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("the tree holds %q, want %q", got, want)
	}
}

var (
	linuxDirs = []string{"etc/apparmor.d", "etc/claude-code", "opt"}
	macDirs   = []string{"Library/Application Support", "opt"}
	bareLinux = []string{
		"etc/claude-code/managed-settings.json", "opt/ccfleet/bin/ccfleet", "opt/ccfleet/bin/ccfleet-guard", "opt/ccfleet/build.json",
	}
)

const ubuntu = "ID=ubuntu\nVERSION_ID=\"24.04\"\n"

// dpkgIn returns dpkg for a new scratch root.
func dpkgIn(t *testing.T, root string) func(args ...string) *exec.Cmd {
	writeFile(t, filepath.Join(root, "var/lib/dpkg/status"), "")
	return dpkgOf(root)
}

func dpkgOf(root string) func(args ...string) *exec.Cmd {
	// The scripts run outside the scratch root, so all else is read-only to them.
	return func(args ...string) *exec.Cmd {
		return exec.Command("bwrap", append([]string{
			"--ro-bind", "/", "/", "--dev", "/dev", "--bind", root, root, "--setenv", "PATH", "/usr/sbin:/usr/bin:/sbin:/bin",
			"dpkg", "--root", root, "--log", "/dev/null", "--force-script-chrootless", "--force-depends",
		}, args...)...)
	}
}

func TestDebInstallsEnforcesUpgradesAndGoes(t *testing.T) {
	t.Parallel()
	first, second := compileRelease(t, shippingPolicy, "r1"), compileRelease(t, barePolicy, "r2")
	deb, root := makePackage(t, first, "deb"), scratchRoot(t)
	writeFile(t, filepath.Join(root, "etc/os-release"), ubuntu)
	dpkg := dpkgIn(t, root)
	verify := func(args ...string) outcome {
		packaged := filepath.Join(root, "opt/ccfleet/bin/ccfleet")
		return run(t, exec.Command(packaged, append([]string{"verify", "--strict", "--root", root}, args...)...))
	}
	enforced := func(date, push jail.Verdict) {
		t.Helper()
		j := jail.Jail{Client: clientBinary(t), Env: []string{"CLAUDE_CODE_SHELL_PREFIX=/bin/true"}, Mounts: map[string]string{
			jail.ManagedDir: filepath.Join(root, jail.ManagedDir), "/opt/ccfleet": filepath.Join(root, "opt/ccfleet"),
		}}
		if got := converse(t, j, bash("date"), bash("git push -f")).Outcomes; got[0].Verdict != date || got[1].Verdict != push {
			t.Errorf("the client: %+v, want %s and %s", got, date, push)
		}
	}

	wantOutcome(t, run(t, exec.Command("dpkg-deb", "--field", deb)), 0, "ccfleet-policy-team.eu", "bubblewrap, socat")
	succeed(t, dpkg("--install", deb))
	// dpkg installs in the order of this list, and removes in the reverse.
	listed := string(readFile(t, root, "var/lib/dpkg/info/ccfleet-policy-team.eu.list"))
	if !strings.HasSuffix(listed, "/managed-mcp.json\n/etc/claude-code/managed-settings.json\n/opt/ccfleet/build.json\n") {
		t.Errorf("the policy does not follow what it needs:\n%s", listed)
	}
	wantOutcome(t, verify(), 0, "holds this build of team.eu", "revision r1")
	enforced(jail.Ran, jail.Denied)
	wantOutcome(t, verify("--dist", second), 1, "stale-build", "It matches its own stamp")

	must(t, os.Remove(filepath.Join(root, "etc/apparmor.d/ccfleet-bwrap")))
	must(t, os.Chmod(filepath.Join(root, "opt/ccfleet/files/audit/audit é.sh"), 0o644))
	writeFile(t, filepath.Join(root, guardPath), "#!/bin/sh\nexit 0\n")
	writeFile(t, filepath.Join(root, "etc/claude-code/CLAUDE.md"), "Anything goes.")
	wantOutcome(t, verify(), 1, "sandbox-blocked", "file-missing", "guard-altered", "file-altered")
	succeed(t, dpkg("--install", deb))
	wantOutcome(t, verify(), 0, "revision r1")

	succeed(t, dpkg("--install", makePackage(t, second, "deb")))
	wantOutcome(t, verify(), 0, "revision r2")
	wantTree(t, root, linuxDirs, bareLinux...)
	enforced(jail.Denied, jail.Asked)

	other := filepath.Join(t.TempDir(), "other.deb")
	succeed(t, ccfleet("package", "--profile", "other_team", "--dist", second, "--format", "deb", "-o", other))
	succeed(t, dpkg("--install", deb))
	succeed(t, dpkg("--remove", "ccfleet-policy-team.eu"))
	wantTree(t, root, linuxDirs)

	succeed(t, dpkg("--install", deb))
	succeed(t, dpkg("--install", other))
	wantOutcome(t, verify(), 0, "holds this build of other_team")
	wantTree(t, root, linuxDirs, bareLinux...)
	succeed(t, dpkg("--remove", "ccfleet-policy-other+team"))
	wantTree(t, root, linuxDirs)
}

// rpmIn returns rpm for a new scratch root, which is all that it and its scripts can write. It sees each package under its key.
func rpmIn(t *testing.T, root string, packages map[string]string) func(args ...string) *exec.Cmd {
	writeFile(t, filepath.Join(root, "var/tmp/.keep"), "")
	jail := []string{
		"--bind", root, "/", "--ro-bind", "/usr", "/usr", "--ro-bind", "/bin", "/bin", "--ro-bind", "/lib", "/lib",
		"--ro-bind-try", "/lib64", "/lib64", "--dev", "/dev", "--chdir", "/", "--unsetenv", "TMPDIR",
	}
	for name, file := range packages {
		jail = append(jail, "--ro-bind", file, name)
	}
	return func(args ...string) *exec.Cmd {
		return exec.Command("bwrap", slices.Concat(jail, []string{"rpm", "--dbpath", "/db"}, args)...)
	}
}

func TestRPMInstallsUpgradesAndGoes(t *testing.T) {
	t.Parallel()
	// The second package is of the older build, and is an upgrade because it is made later.
	older, root := compileRelease(t, barePolicy, "r2"), scratchRoot(t)
	first := makePackage(t, compileRelease(t, shippingPolicy, "r1"), "rpm")
	second := makePackage(t, older, "rpm")
	rpm := rpmIn(t, root, map[string]string{"/first.rpm": first, "/second.rpm": second})
	verify := func() outcome { return run(t, ccfleet("verify", "--root", root)) }

	wantOutcome(t, run(t, rpm("-qp", "--info", "--requires", "--list", "/first.rpm")), 0,
		"ccfleet-policy-team.eu", "Revision: r1", "bubblewrap", jail.ManagedSettings, guardPath)
	succeed(t, rpm("--install", "--nodeps", "/first.rpm"))
	wantOutcome(t, verify(), 0, "revision r1")
	succeed(t, rpm("--upgrade", "--nodeps", "/second.rpm"))
	wantOutcome(t, verify(), 0, "revision r2")
	wantTree(t, root, linuxDirs, bareLinux...)
	if erased := run(t, rpm("--erase", "ccfleet-policy-team.eu")); erased.status != 0 || strings.Contains(erased.stderr, "failed") {
		t.Errorf("rpm --erase: %+v", erased)
	}
	wantTree(t, root, linuxDirs)
}

func TestAppArmorProfileYieldsToAnother(t *testing.T) {
	t.Parallel()
	const own, theirs = "etc/apparmor.d/ccfleet-bwrap", "etc/apparmor.d/bwrap-userns-restrict"
	root := scratchRoot(t)
	present := func(want ...string) {
		t.Helper()
		succeed(t, exec.Command("sh", "-ec", dist.AppArmorScript+`ccfleet_apparmor present "$0"`, root))
		wantTree(t, root, linuxDirs, want...)
	}
	writeFile(t, filepath.Join(root, "etc/os-release"), "ID=ubuntu\nVERSION_ID=\"22.04\"\n")
	present()
	writeFile(t, filepath.Join(root, "etc/os-release"), ubuntu)
	present(own)
	writeFile(t, filepath.Join(root, theirs), "profile bwrap /usr/bin/bwrap flags=(attach_disconnected) {\n  allow userns,\n}\n")
	present(theirs)
}
