package emit

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
)

var (
	noPowerShellTwin = diag.Define("no-powershell-twin", diag.Warning)
	windowsNoSandbox = diag.Define("windows-no-sandbox", diag.Warning)
	windowsUnixHook  = diag.Define("windows-unix-hook", diag.Warning)
)

// intuneScriptLimit is the most bytes that Intune takes in a script.
const intuneScriptLimit = 200_000

func checkWindows(o *output) {
	view := client.ManagedView(o.system(), catalog.WithWindowsGuard(o.profile.Managed))
	o.checkWindowsSandbox(view)
	o.checkWindowsHooks(view)
	o.checkPowerShellTwins()
}

// nearsScriptLimit reports whether the policy is so large that its scripts, which hold it at most twice, must be rendered and measured.
func nearsScriptLimit(p *resolve.Profile) bool {
	const perFile = 4 << 10
	size := perFile * len(p.Shipments())
	for _, file := range policyFiles(p.Managed, p.MCP) {
		size += len(asciiJSON(file.Data))
	}
	return size > intuneScriptLimit/4
}

func windows(o *output) {
	p := o.profile
	settings := catalog.WithWindowsGuard(p.Managed)
	files := policyFiles(settings, p.MCP)
	files[0].PolicyHash = catalog.PolicyHash(settings)
	for _, file := range files {
		file.Data = asciiJSON(file.Data)
		o.writeBelow("windows", file)
	}
	install := o.installer()
	install.Registry = string(asciiJSON([]byte(settings.String())))
	o.write("windows/"+p.Name+".reg", registryFile(install.Registry))
	o.write("windows/README.md", render("windows.md", install))
	for _, name := range []string{"install.ps1", "detect.ps1", "remove.ps1"} {
		script := bytes.ReplaceAll(render(name, install), []byte("\n"), []byte("\r\n"))
		if len(script) > intuneScriptLimit {
			o.refuse(p.Source.Pos, "%s of profile %q has %d bytes, and Intune takes %d", name, p.Name, len(script), intuneScriptLimit).
				Detail("The script holds the whole policy. Shorten it, or split the profile.")
		}
		o.write("windows/"+name, script)
	}
}

// registryFile returns a file for regedit that sets the policy to one line of JSON.
func registryFile(settings string) []byte {
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(settings)
	text := fmt.Appendf(nil, "Windows Registry Editor Version 5.00\r\n\r\n[HKEY_LOCAL_MACHINE\\%s]\r\n\"Settings\"=\"%s\"\r\n\r\n",
		catalog.RegistryKey, quoted)
	data, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text) // ASCII always encodes
	return data
}

func (o *output) checkWindowsSandbox(view *client.View) {
	sandbox := view.Sandbox()
	switch enabled := sandbox.Switch(); {
	case sandbox.Wanted() && sandbox.Required():
		o.refuse(view.Written(catalog.KeySandboxRequired).Pos, "the sandbox is required, and Windows has none").
			Key(catalog.KeySandboxRequired).
			Detail("The client would refuse to start. Put the sandbox in an on block for the other systems, " +
				"or run the client in WSL 2 under a Linux profile.")
	case enabled.IsTrue():
		o.Add(windowsNoSandbox, enabled.Pos, "on Windows, commands will run outside the sandbox").
			Key(catalog.KeySandboxEnabled).See(o.target.Entry.Pos, "the target").
			Detail("No sandbox setting holds there, and only permission rules enforce protect. " +
				"Put the sandbox in an on block for the other systems.")
	}
}

func (o *output) checkWindowsHooks(view *client.View) {
	if inherits := view.WSLInherits(); inherits != nil && view.NeedsGuard(o.system()) {
		o.refuse(inherits.Pos, "WSL would inherit a guard that it cannot run").Key(catalog.KeyWSLInherits).
			Detail("The hook names a Windows path, so it would block every shell command in WSL. " +
				"Remove the key, and install a Linux profile there.")
	}
	for _, hook := range catalog.HooksIn(view.Joined()) {
		if command := hook.Command(); strings.HasPrefix(command.Str(), "/") {
			o.Add(windowsUnixHook, command.Pos, "a hook runs %s, which is not a Windows path", command).
				Key(catalog.KeyHooks).See(o.target.Entry.Pos, "the target").
				Detail(`A hook that cannot start lets the call through, or with onFailure = "block" stops every call. ` +
					`Put each system's hook in an on block.`)
		}
	}
}

// checkPowerShellTwins finds the commands that are denied to Bash alone. On Windows the client has both shells.
func (o *output) checkPowerShellTwins() {
	deny := o.profile.Managed.Lookup(catalog.KeyDeny)
	// A twin is a PowerShell rule for the same command. It is parsed as a Bash rule, so that the two compare. PowerShell ignores case.
	asBash := func(pattern string) *permission.Rule {
		return permission.ParseRule("Bash"+strings.ToLower(pattern), permission.Deny)
	}
	written := map[string]bool{}
	var twins []*permission.Rule
	for _, text := range deny.Strings() {
		if pattern, ok := strings.CutPrefix(text, "PowerShell"); ok {
			written[pattern], twins = true, append(twins, asBash(pattern))
		}
	}
	for _, entry := range deny.Entries() {
		pattern, ok := strings.CutPrefix(entry.Str(), "Bash")
		if !ok || written[pattern] || pattern != "" && pattern[0] != '(' {
			continue
		}
		rule := asBash(pattern)
		if !slices.ContainsFunc(twins, func(twin *permission.Rule) bool { return twin.Covers(rule) }) {
			o.Add(noPowerShellTwin, entry.Pos, "%s does not bind the PowerShell tool", entry).
				Key(catalog.KeyDeny).See(o.target.Entry.Pos, "the target").
				Detail(`On Windows the same command can run there. Also deny %q, or deny "PowerShell" as a whole.`, "PowerShell"+pattern)
		}
	}
}
