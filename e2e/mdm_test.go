//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ccfleet/ccfleet/internal/guard"
)

func compileForMDM(t *testing.T) string {
	return compileHCL(t, `profile "team" {
  targets = ["macos", "windows"]
  managed = {`+awkwardSettings+`}
  mcp     = { docs = { command = "docs", args = ["a\n'@\nEND_OF_JSON\n$HOME é"] } }
  guard { block = ["force-push"] }
}`)
}

func wantSameJSON(t *testing.T, what string, want []byte, got string) {
	t.Helper()
	var a, b any
	must(t, json.Unmarshal(want, &a))
	if err := json.Unmarshal([]byte(got), &b); err != nil || !cmp.Equal(a, b) {
		t.Errorf("%s: %v\n%s", what, err, cmp.Diff(a, b))
	}
}

func TestMacOSFormats(t *testing.T) {
	t.Parallel()
	out, prefix := compileForMDM(t), t.TempDir()
	dir, want := filepath.Join(out, "team", "macos"), readFile(t, out, "team", "managed-settings.json")
	for name, selector := range map[string]string{
		"com.anthropic.claudecode.plist": "",
		"team.mobileconfig": "['PayloadContent'][0]['PayloadContent']['com.anthropic.claudecode']" +
			"['Forced'][0]['mcx_preference_settings']",
	} {
		wantSameJSON(t, name, want, succeed(t, exec.Command("python3", "-c",
			"import json,plistlib,sys; print(json.dumps(plistlib.load(open(sys.argv[1],'rb'))"+selector+"))", filepath.Join(dir, name))))
	}

	install := func(args ...string) outcome {
		return run(t, exec.Command("sh", append([]string{filepath.Join(dir, "install.sh"), "--prefix=" + prefix}, args...)...))
	}
	verify := ccfleet("verify", "--profile", "team", "--dist", out, "--root", prefix)
	must(t, os.Chmod(prefix, 0o755))
	wantOutcome(t, install(), 1, "needs ccfleet-guard")
	wantOutcome(t, install("--guard="+filepath.Join(binDir, "ccfleet-guard")), 0, "Ready")
	writeFile(t, filepath.Join(prefix, "Library/Managed Preferences/com.anthropic.claudecode.plist"),
		string(readFile(t, dir, "com.anthropic.claudecode.plist")))
	wantOutcome(t, run(t, verify), 0, "holds this build")
	wantOutcome(t, install("--remove"), 0, "managed-mcp.json", "ccfleet-guard")
}

func TestWindowsFormats(t *testing.T) {
	t.Parallel()
	out, programFiles := compileForMDM(t), t.TempDir()
	dir := filepath.Join(out, "team", "windows")
	windowsPath, _ := json.Marshal(guard.WindowsPath)
	want := []byte(strings.ReplaceAll(string(readFile(t, out, "team", "managed-settings.json")), `"`+guardPath+`"`, string(windowsPath)))
	wantSameJSON(t, "managed-settings.json", want, string(readFile(t, dir, "managed-settings.json")))

	// hivex parses the file, and hands each value to a hive that only prints it.
	wantSameJSON(t, "team.reg", want, succeed(t, exec.Command("perl", "-MEncode", "-MWin::Hivex::Regedit=reg_import", "-e", `
		package Hive; sub root {1} sub node_get_child {1} sub node_values {()}
		sub node_set_values { print Encode::encode("UTF-8", Encode::decode("UTF-16LE", $_->{value})) =~ s/\0$//r
			for grep { $_->{key} eq "Settings" && $_->{t} == 1 } @{$_[2]} }
		package main; open my $file, "<:raw:encoding(UTF-16):crlf", $ARGV[0] or die;
		reg_import($file, sub { $_[0] eq 'HKEY_LOCAL_MACHINE\SOFTWARE\Policies\ClaudeCode' or die $_[0]; (bless({}, "Hive"), "\\") })`,
		filepath.Join(dir, "team.reg"))))

	script := func(name string, args ...string) outcome {
		return powerShell(t, "", filepath.Join(dir, name), append([]string{"-ProgramFiles", programFiles}, args...)...)
	}
	wantOutcome(t, script("install.ps1"), 1, "needs the guard")
	wantOutcome(t, script("install.ps1", "-Guard", filepath.Join(binDir, "ccfleet-guard")), 0, "Installed")
	wantSameJSON(t, "install.ps1", want, string(readFile(t, programFiles, "ClaudeCode", "managed-settings.json")))
	wantSameJSON(t, "its servers", readFile(t, out, "team", "managed-mcp.json"),
		string(readFile(t, programFiles, "ClaudeCode", "managed-mcp.json")))
	wantOutcome(t, script("detect.ps1"), 0, "is in force")
	wantOutcome(t, script("remove.ps1"), 0, "Removed")
	wantOutcome(t, script("detect.ps1"), 1, "managed-settings.json is missing", "the guard is missing")
}

// powerShell runs a script where the environment has that directory for Program Files.
func powerShell(t *testing.T, programFiles, script string, args ...string) outcome {
	cmd := exec.Command(os.Getenv("PWSH"), append([]string{"-NoProfile", "-File", script}, args...)...)
	cmd.Env = []string{
		"HOME=" + t.TempDir(), "PATH=/usr/bin:/bin", "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off",
		"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", "DOTNET_ROOT=" + tool(t, "powershell/lib/dotnet"), "ProgramW6432=" + programFiles,
	}
	return run(t, cmd)
}

func TestMacOSScriptShipsARelease(t *testing.T) {
	t.Parallel()
	first, second, prefix := compileRelease(t, shippingPolicy, "r1"), compileRelease(t, barePolicy, "r2"), scratchRoot(t)
	const plist = "Library/Managed Preferences/com.anthropic.claudecode.plist"
	install := func(build string, args ...string) outcome {
		script := filepath.Join(build, "team.eu/macos/install.sh")
		return run(t, exec.Command("sh", append([]string{script, "--prefix=" + prefix, "--arch=arm64"}, args...)...))
	}
	deploy := func(build, revision string) {
		t.Helper()
		writeFile(t, filepath.Join(prefix, plist), string(readFile(t, build, "team.eu/macos", filepath.Base(plist))))
		wantOutcome(t, install(build), 0, "Ready")
		wantOutcome(t, run(t, ccfleet("verify", "--strict", "--root", prefix)), 0, "revision "+revision)
	}
	deploy(first, "r1")
	writeFile(t, filepath.Join(prefix, plist), "<string>/opt/ccfleet/files/audit/audit é.sh</string>")
	wantOutcome(t, install(second), 0, "Kept "+prefix+"/opt/ccfleet/files/audit")
	deploy(second, "r2")
	wantTree(t, prefix, macDirs, append([]string{"Library/Application Support/ClaudeCode/.ccfleet-installed"}, bareLinux[1:]...)...)
	deploy(first, "r1")
	wantOutcome(t, install(second, "--remove"), 0, "Removed")
	wantTree(t, prefix, macDirs)

	writeFile(t, filepath.Join(first, "team.eu/macos/files/opt/ccfleet/files/audit/audit é.sh"), "exit 0")
	wantOutcome(t, install(first), 1, "is not what ccfleet compiled")
	wantTree(t, prefix, macDirs)
}

// Intune gives the scripts no arguments, and runs the detection script apart from the others.
func TestIntuneFolder(t *testing.T) {
	t.Parallel()
	folder, second := makePackage(t, compileRelease(t, shippingPolicy, "r1"), "intune"), compileRelease(t, barePolicy, "r2")
	root, detect := scratchRoot(t), filepath.Join(t.TempDir(), "detect.ps1")
	writeFile(t, detect, string(readFile(t, folder, "detect.ps1")))
	script := func(path ...string) outcome {
		return powerShell(t, filepath.Join(root, "Program Files"), filepath.Join(path...))
	}
	verify := func() outcome { return run(t, ccfleet("verify", "--strict", "--root", root, "--format", "intune")) }

	wantOutcome(t, script(folder, "install.ps1"), 0, "Installed")
	wantOutcome(t, script(detect), 0, "is in force")
	wantOutcome(t, verify(), 0, `{"Compliant":true,"Profile":"team.eu","Revision":"r1"`)
	writeFile(t, filepath.Join(root, "Program Files/ccfleet/ccfleet-guard.exe"), "exit 0")
	writeFile(t, filepath.Join(root, "Program Files/ccfleet/files/audit/audit é.ps1"), "exit 0")
	wantOutcome(t, script(detect), 1, "ccfleet-guard.exe is missing or altered", ".ps1 is missing or altered")

	// The discovery script passes on what ccfleet says, and succeeds even if that is bad news.
	cli := filepath.Join(root, "Program Files/ccfleet/ccfleet.exe")
	writeFile(t, cli, "#!/bin/sh\nexec '"+filepath.Join(binDir, "ccfleet")+"' \"$@\" --root '"+root+"'\n")
	must(t, os.Chmod(cli, 0o755))
	wantOutcome(t, script(folder, "compliance.ps1"), 0, `{"Compliant":false`, "guard-altered", `"Evidence":"[ccfleet `)
	// Intune takes a setting that its rules name, and the answer lacks, for an error.
	writeFile(t, cli, "#!/bin/sh\nexit 1\n")
	wantOutcome(t, script(folder, "compliance.ps1"), 0, `"Findings":"ccfleet.exe does not run","Evidence":""}`)

	wantOutcome(t, script(second, "team.eu/windows/install.ps1"), 0, "Installed")
	wantOutcome(t, verify(), 0, `"Revision":"r2"`)
	wantTree(t, root, []string{"Program Files"}, "Program Files/ClaudeCode/.ccfleet-installed",
		"Program Files/ClaudeCode/managed-settings.json", "Program Files/ccfleet/build.json",
		"Program Files/ccfleet/ccfleet-guard.exe", "Program Files/ccfleet/ccfleet.exe")
	wantOutcome(t, script(folder, "install.ps1"), 0, "Installed")
	wantOutcome(t, script(folder, "remove.ps1"), 0, "Removed")
	wantTree(t, root, []string{"Program Files"})

	writeFile(t, filepath.Join(folder, "ccfleet-guard.exe"), "exit 0")
	wantOutcome(t, script(folder, "install.ps1"), 1, "is not what ccfleet compiled")
	wantTree(t, root, []string{"Program Files"})
}

// Intune installs again while detection fails, and uninstalls only while it succeeds.
func TestIntuneDetectsOnlyWhatInstallingMends(t *testing.T) {
	t.Parallel()
	const profile = `profile "team" {
  targets = ["windows"]
  %s
}`
	plain, withServers := compileHCL(t, fmt.Sprintf(profile, "")), compileHCL(t, fmt.Sprintf(profile, "mcp = {}"))
	programFiles := t.TempDir()
	script := func(build, name string) outcome {
		return powerShell(t, programFiles, filepath.Join(build, "team/windows", name))
	}
	wantOutcome(t, script(withServers, "install.ps1"), 0, "Installed")
	wantOutcome(t, script(plain, "detect.ps1"), 1, "managed-mcp.json is left from an earlier build")
	wantOutcome(t, script(plain, "install.ps1"), 0, "Installed")

	strays := []string{"ClaudeCode/managed-mcp.json", "ClaudeCode/managed-settings.d/10-own.json"}
	for _, stray := range strays {
		writeFile(t, filepath.Join(programFiles, stray), "{}")
	}
	detected := script(plain, "detect.ps1")
	wantOutcome(t, detected, 0, "is installed, but", "10-own.json is not part", "managed-mcp.json is not part")
	if detected.stderr != "" {
		t.Errorf("Intune takes anything on standard error for a failure: %s", detected.stderr)
	}
	withRegistry := filepath.Join(t.TempDir(), "registry.ps1") // Linux has no registry, so a function stands in for it
	writeFile(t, withRegistry, `function Get-ItemProperty { @{ Settings = '{"model":"a"}' } }; & $args[0]; exit $LASTEXITCODE`)
	wantOutcome(t, powerShell(t, programFiles, withRegistry, filepath.Join(plain, "team/windows/detect.ps1")), 0, "holds another policy")
	wantOutcome(t, script(plain, "remove.ps1"), 0, "Removed")
	wantOutcome(t, script(plain, "detect.ps1"), 1, "managed-settings.json is missing")
	wantTree(t, programFiles, []string{"."}, strays...)
}

func TestWindowsScriptsNoticeConstrainedLanguageMode(t *testing.T) {
	t.Parallel()
	dir, programFiles := filepath.Join(compileHCL(t, `profile "team" { targets = ["windows"] }`), "team/windows"), t.TempDir()
	constrained := filepath.Join(t.TempDir(), "constrained.ps1")
	writeFile(t, constrained, "$ExecutionContext.SessionState.LanguageMode = 'ConstrainedLanguage'\n& $args[0]\nexit $LASTEXITCODE")
	const says = "Constrained Language Mode keeps"
	wantOutcome(t, powerShell(t, programFiles, constrained, filepath.Join(dir, "install.ps1")), 1, says)
	wantTree(t, programFiles, []string{"."})
	wantOutcome(t, powerShell(t, programFiles, filepath.Join(dir, "install.ps1")), 0, "Installed")
	for _, name := range []string{"detect.ps1", "remove.ps1"} {
		wantOutcome(t, powerShell(t, programFiles, constrained, filepath.Join(dir, name)), 1, says)
	}
	wantOutcome(t, powerShell(t, programFiles, filepath.Join(dir, "detect.ps1")), 0, "is in force")
}
