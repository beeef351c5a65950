//go:build e2e

package e2e

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
)

// channel is one way to put a build on the scratch root that it was made for.
type channel struct {
	install func(build string)
	remove  func()
}

func debChannel(t *testing.T, root string) channel {
	dpkg := dpkgIn(t, root)
	return channel{
		func(build string) { succeed(t, dpkg("--install", makePackage(t, build, "deb"))) },
		func() { succeed(t, dpkg("--remove", "ccfleet-policy-team.eu")) },
	}
}

func rpmChannel(t *testing.T, root string) channel {
	return channel{
		func(build string) {
			rpm := rpmIn(t, root, map[string]string{"/team.rpm": makePackage(t, build, "rpm")})
			succeed(t, rpm("--upgrade", "--nodeps", "--oldpackage", "--replacepkgs", "/team.rpm"))
		},
		func() { succeed(t, rpmIn(t, root, nil)("--erase", "ccfleet-policy-team.eu")) },
	}
}

// pkgChannel does what Apple documents of Installer: it runs the scripts around a copy, and removes what only the last package had.
func pkgChannel(t *testing.T, root string) channel {
	last := t.TempDir()
	return channel{
		func(build string) {
			succeed(t, exec.Command("sh", "-ec", `"$0/scripts/preinstall" team.pkg "$1" "$1"
				cp -R --remove-destination "$0/payload/." "$1"
				cd "$2" && find . -type f | while read -r file; do [ -e "$0/payload/$file" ] || rm -f "$1/$file"; done
				rm -rf "$2"/* && cp -R "$0/payload/." "$2"
				"$0/scripts/postinstall" team.pkg "$1" "$1"`, makePackage(t, build, "pkg"), root, last))
		},
		func() { succeed(t, exec.Command(filepath.Join(root, "opt/ccfleet/uninstall"))) },
	}
}

// scriptChannel runs a build's own script, and removes with that of the last build.
func scriptChannel(run func(build string, remove bool)) channel {
	last := ""
	return channel{func(build string) { last = build; run(build, false) }, func() { run(last, true) }}
}

func macScriptChannel(t *testing.T, root string) channel {
	return scriptChannel(func(build string, remove bool) {
		succeed(t, exec.Command("sh", filepath.Join(build, "team.eu/macos/install.sh"), "--prefix="+root, "--arch=arm64",
			map[bool]string{true: "--remove"}[remove]))
	})
}

func windowsChannel(t *testing.T, root string) channel {
	return scriptChannel(func(build string, remove bool) {
		script := filepath.Join(build, "team.eu/windows", map[bool]string{false: "install.ps1", true: "remove.ps1"}[remove])
		wantOutcome(t, powerShell(t, filepath.Join(root, "Program Files"), script), 0, "ed the p")
	})
}

func ansibleChannel(t *testing.T, root string) channel {
	return scriptChannel(func(build string, remove bool) {
		succeed(t, ansiblePlaybook(t, build, "-i", "localhost,", "-e", "ccfleet_profile=team.eu", "-e", "ccfleet_prefix="+root,
			"-e", "ccfleet_state="+map[bool]string{false: "present", true: "absent"}[remove]))
	})
}

// handWritten is a machine's own files, by their paths below its root. Each holds its path.
type handWritten struct {
	*testing.T
	root  string
	paths []string
}

func writeByHand(t *testing.T, paths ...string) handWritten {
	h := handWritten{t, scratchRoot(t), paths}
	for _, name := range paths {
		writeFile(t, filepath.Join(h.root, name), name)
		must(t, os.Chmod(filepath.Join(h.root, name), 0o640))
	}
	return h
}

// want requires each of the files to be as it was written, under its name with that suffix.
func (h handWritten) want(suffix string, paths ...string) {
	h.Helper()
	for _, name := range paths {
		info, err := os.Stat(filepath.Join(h.root, name+suffix))
		must(h, err)
		if got := readFile(h, h.root, name+suffix); string(got) != name || info.Mode() != 0o640 {
			h.Errorf("%s has mode %v, and holds %.40q", name+suffix, info.Mode(), got)
		}
	}
}

// wantOnly requires the machine to be as it was before ccfleet.
func (h handWritten) wantOnly(more ...string) {
	h.Helper()
	h.want("", h.paths...)
	all := slices.Sorted(slices.Values(append(more, h.paths...)))
	wantTree(h.T, h.root, []string{"Library", "Program Files", "etc/claude-code", "opt"}, all...)
}

func TestEveryInstallerPutsBackWhatItReplaced(t *testing.T) {
	t.Parallel()
	full, bare := compileRelease(t, shippingPolicy, "r1"), compileRelease(t, barePolicy, "r2")
	for name, c := range map[string]struct {
		system catalog.System
		open   func(*testing.T, string) channel
	}{
		"deb": {catalog.Linux, debChannel}, "rpm": {catalog.Linux, rpmChannel}, "ansible": {catalog.Linux, ansibleChannel},
		"pkg": {catalog.MacOS, pkgChannel}, "install.sh": {catalog.MacOS, macScriptChannel},
		"install.ps1": {catalog.Windows, windowsChannel},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := func(name string) string { return path.Join(c.system.ManagedDirectory(), name) }
			always := []string{dist.ProgramPath(c.system, dist.Guard)}
			onlyFull := []string{in(catalog.ServersFile), in("CLAUDE.md"), in(".claude/skills/release/SKILL.md")}
			if name != "install.sh" { // which leaves the settings to a configuration profile
				always = append(always, in(catalog.ManagedFile))
			}
			host := writeByHand(t, slices.Concat(always, onlyFull)...)
			channel := c.open(t, host.root)

			channel.install(full)
			host.want(dist.KeptSuffix, host.paths...)
			if name != "install.sh" {
				wantOutcome(t, run(t, ccfleet("verify", "--strict", "--root", host.root)), 0, "revision r1")
			}
			writeFile(t, filepath.Join(host.root, in(catalog.ServersFile)), "a local edit of ccfleet's file")
			channel.install(bare)
			host.want(dist.KeptSuffix, always...)
			host.want("", onlyFull...)
			channel.install(full)
			host.want(dist.KeptSuffix, host.paths...)
			channel.remove()
			host.wantOnly()
		})
	}
}

func TestPackagesTellTheirOwnFilesFromOthers(t *testing.T) {
	t.Parallel()
	const settings, servers = "etc/claude-code/managed-settings.json", "etc/claude-code/managed-mcp.json"
	build := compileRelease(t, shippingPolicy, "r1")
	for name, open := range map[string]func(*testing.T, string) channel{"deb": debChannel, "rpm": rpmChannel} {
		t.Run(name+" on a host that has lost its stamp", func(t *testing.T) {
			host := writeByHand(t, settings)
			channel := open(t, host.root)
			channel.install(build)
			must(t, os.Remove(filepath.Join(host.root, dist.StampPath(catalog.Linux))))
			channel.install(build)
			channel.remove()
			host.wantOnly()
		})
		t.Run(name+" beside an older copy and a link", func(t *testing.T) {
			host := writeByHand(t, settings, "etc/claude-code/servers.json")
			writeFile(t, filepath.Join(host.root, settings+dist.KeptSuffix), "older")
			must(t, os.Symlink("servers.json", filepath.Join(host.root, servers)))
			channel := open(t, host.root)
			channel.install(build)
			channel.remove()
			host.wantOnly(servers, settings+dist.KeptSuffix+".1")
			if target, err := fs.ReadLink(os.DirFS(host.root), servers); target != "servers.json" {
				t.Errorf("the link leads to %q: %v", target, err)
			}
		})
	}
	t.Run("after Ansible", func(t *testing.T) {
		host := writeByHand(t, settings)
		ansibleChannel(t, host.root).install(build)
		deb := debChannel(t, host.root)
		deb.install(build)
		deb.remove()
		host.wantOnly()
	})
	t.Run("through another profile's package", func(t *testing.T) {
		host, other := writeByHand(t, settings, servers), filepath.Join(t.TempDir(), "other.deb")
		bare := compileRelease(t, barePolicy, "r2")
		succeed(t, ccfleet("package", "--profile", "other_team", "--dist", bare, "--format", "deb", "-o", other))
		dpkg := dpkgIn(t, host.root)
		succeed(t, dpkg("--install", makePackage(t, build, "deb")))
		succeed(t, dpkg("--install", other))
		succeed(t, dpkg("--purge", "ccfleet-policy-team.eu"))
		host.want(dist.KeptSuffix, settings)
		host.want("", servers)
		succeed(t, dpkg("--purge", "ccfleet-policy-other+team"))
		host.wantOnly()
	})
}

// On Linux a file's mode stands in for its access list.
func TestWindowsInstallerLosesNothingWhenItFails(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(compileHCL(t, `profile "team" { targets = ["windows"] }`), "team/windows")
	const settings = "Program Files/ClaudeCode/managed-settings.json"
	host, install := writeByHand(t, settings), filepath.Join(dir, "install.ps1")
	programFiles := filepath.Join(host.root, "Program Files")

	// A breakpoint takes the new file away once the old one has been moved aside, as a virus scanner might.
	before, _, _ := strings.Cut(string(readFile(t, install)), `[IO.File]::Move("$staged.ccfleet-new"`)
	failing := filepath.Join(t.TempDir(), "failing.ps1")
	writeFile(t, failing, `$null = Set-PSBreakpoint -Script $args[0] -Line $args[1] -Action {
		if ($Path -like '*settings.json') { [IO.File]::Delete("$staged.ccfleet-new") } }
		& $args[0]; exit $LASTEXITCODE`)
	wantOutcome(t, powerShell(t, programFiles, failing, install, strconv.Itoa(strings.Count(before, "\n")+1)), 1, "ccfleet-new")
	host.wantOnly("Program Files/ClaudeCode/.ccfleet-installed", settings+dist.KeptSuffix)

	// Even a file that has the right content gets new rights.
	writeFile(t, filepath.Join(host.root, settings), string(readFile(t, dir, "managed-settings.json")))
	must(t, os.Chmod(filepath.Join(host.root, settings), 0o777))
	wantOutcome(t, powerShell(t, programFiles, install), 0, "Installed")
	if info, err := os.Stat(filepath.Join(host.root, settings)); err != nil || info.Mode() == 0o777 {
		t.Errorf("the new file has the old one's rights: %v", err)
	}
	wantOutcome(t, powerShell(t, programFiles, filepath.Join(dir, "remove.ps1")), 0, "Removed")
	host.wantOnly()
}
