package verify

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/settingsfile"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var registryUnchecked = diag.Define("registry-unchecked", diag.Note)

// The managed sources that outrank the file.
const (
	managedPreferences = "Library/Managed Preferences"
	plistName          = catalog.PreferenceDomain + ".plist"
	consoleCache       = ".claude/remote-settings.json"
	wslWindowsDrive    = "mnt/c"
)

// devicePolicy returns what an MDM has set for the whole machine. Its value is nil if that is nothing.
func (h *host) devicePolicy() (device document) {
	switch {
	case h.System == catalog.MacOS:
		device, _ = h.load(path.Join(managedPreferences, plistName))
		device.value = withoutBookkeeping(device.value)
	case h.System == catalog.Linux:
		device = h.inheritedPolicy()
	case h.Registry != nil:
		device = h.parse(*h.Registry)
	}
	if !device.view().HoldsPolicy() {
		return document{}
	}
	return device
}

// inheritedPolicy returns the policy of Windows, if that binds WSL. The registry or the files may ask for it, and the registry wins.
func (h *host) inheritedPolicy() document {
	dir := path.Join(wslWindowsDrive, catalog.Windows.ManagedDirectory())
	files := document{File: text.File{Path: h.at(dir).File}, value: h.joinedFiles(dir)}
	var registry document
	if h.Registry != nil {
		registry.File = *h.Registry
		registry.value, _ = settingsfile.Read(registry.File, catalog.Managed)
	} else if windows := path.Join(wslWindowsDrive, "Windows"); h.has(windows) {
		h.Add(registryUnchecked, h.at(windows), "the registry of Windows was not checked").
			Detail("With %s, a policy there hides this one. Name an export of it with --registry.", catalog.KeyWSLInherits)
	}
	switch inherits := cmp.Or(registry.view().WSLInherits(), files.view().WSLInherits()); {
	case inherits == nil:
		return document{}
	case registry.view().HoldsPolicy():
		return registry
	}
	if name := path.Join(dir, catalog.ManagedFile); tree.Equal(h.peek(name).value, files.value) {
		files.Path = h.at(name).File // no drop-in has a part in it
	}
	return files
}

// isManaged reports whether the machine has any policy, whoever wrote it.
func (h *host) isManaged() bool {
	quiet := *h // checkPolicy reports the faults
	return quiet.devicePolicy().value != nil || client.ManagedView(h.System, h.joinedFiles(h.policyDir)).HoldsPolicy()
}

// joinedFiles returns the settings of a managed directory with its drop-ins laid over them.
func (h *host) joinedFiles(dir string) *tree.Node {
	names, _ := h.list(path.Join(dir, catalog.DropInDir))
	names = slices.DeleteFunc(names, func(name string) bool { return !settingsfile.IsDropInName(path.Base(name)) })
	var stack client.Stack
	for _, name := range append([]string{path.Join(dir, catalog.ManagedFile)}, names...) {
		if file := h.peek(name); file.value != nil {
			stack = append(stack, client.Layer{Scope: catalog.Managed, Settings: file.value})
		}
	}
	return stack.Loaded().Joined()
}

// checkAccountPolicies looks at the sources that bind one account. None of them can stand in for a missing policy.
func (h *host) checkAccountPolicies() {
	check := func(name, what string) {
		higher := h.peek(name)
		higher.value = withoutBookkeeping(higher.value)
		if higher.view().HoldsPolicy() && !tree.Equal(higher.value, h.build.settings.value) {
			h.hides(higher, what)
		}
	}
	for _, home := range h.homeDirs() {
		check(path.Join(home, consoleCache), "the admin console's policy, as this account last fetched it,")
	}
	if h.System == catalog.MacOS {
		accounts, _ := h.list(managedPreferences)
		for _, account := range accounts {
			check(path.Join(account, plistName), "this account's configuration profile")
		}
	}
}

// peek reads a settings file without reporting its faults.
func (h *host) peek(name string) document {
	data, err := h.read(name)
	found := document{File: text.File{Path: h.at(name).File, Data: data}}
	if err == nil {
		found.value, _ = settingsfile.Read(found.File, catalog.Managed)
	}
	return found
}

// withoutBookkeeping drops the keys of a payload, such as PayloadUUID, which macOS may keep among the preferences.
func withoutBookkeeping(settings *tree.Node) *tree.Node {
	if settings == nil {
		return nil
	}
	return tree.NewObject(settings.Origin, lists.Filter(settings.Fields, func(field tree.Field) bool {
		return !strings.HasPrefix(field.Name, "Payload") && field.Name != "_manualProfile"
	})...)
}
