package verify

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/settingsfile"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/check"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	policyMissing = diag.Define("policy-missing", diag.Error)
	policyAltered = diag.Define("policy-altered", diag.Error)
	policyHidden  = diag.Define("policy-hidden", diag.Error)
	bypassOnHost  = diag.Define("bypass-on-host", diag.Error)
	strayDropIn   = diag.Define("stray-drop-in", diag.Error)
)

// checkPolicy compares every managed source with the build, and returns the strongest source that has the build's settings.
func (h *host) checkPolicy() (source string) {
	name := path.Join(h.policyDir, catalog.ManagedFile)
	file, present := h.load(name)
	fileIsBuild := tree.Equal(file.value, h.build.settings.value)
	device := h.devicePolicy()

	switch {
	case device.value == nil:
		if !present {
			h.Add(policyMissing, h.at(name), "the policy is not installed").
				Detail("Nothing of the profile %s is enforced. Deploy the build.", h.build.Profile)
		}
		if h.compareFile(file, h.build.settings); fileIsBuild {
			source = file.Path
		}
	case tree.Equal(device.value, h.build.settings.value):
		source = device.Path
		if file.value != nil && !fileIsBuild {
			h.leftBelow(file, device)
		}
	case fileIsBuild:
		source = file.Path
		h.hides(device, "a device policy")
	default:
		h.altered(device, h.build.settings)
	}
	h.checkDropIns()
	h.checkAccountPolicies()
	return source
}

// imageMark is in the images that the container and kubernetes targets build.
const imageMark = "opt/ccfleet/bin/entrypoint"

// checkBypass reports a policy that is safe only inside a boundary, where nothing says that there is one.
func (h *host) checkBypass() {
	mode, _ := h.build.view.DefaultMode()
	if mode != catalog.Bypass && !h.build.NeedsIsolation || h.Isolated || h.has(dist.IsolatedMark) || h.has(imageMark) {
		return
	}
	what := "relies on isolation"
	if mode == catalog.Bypass {
		what = "bypasses permissions"
	}
	h.Add(bypassOnHost, h.at(h.build.SettingsPath()), "the policy %s, and nothing says that this host is isolated", what).
		Detail("Any claude started here runs with the person's own rights and network. "+
			"Deploy another profile, or pass --isolated if the whole host is isolated.").LowerIf(h.build.isLegacy, diag.Warning)
}

func (h *host) checkMCP() {
	name := path.Join(h.policyDir, catalog.ServersFile)
	switch file, present := h.load(name); {
	case h.build.mcp.value == nil && present:
		h.Add(policyAltered, h.at(name), "the build has no %s", catalog.ServersFile).
			Detail("The client uses the servers in it, and no others. Remove it, or write them in the profile's mcp.")
	case h.build.mcp.value != nil && !present:
		h.Add(policyMissing, h.at(name), "%s is not installed", catalog.ServersFile).
			Detail("Without it, people can add servers of their own. Deploy the build.")
	default:
		h.compareFile(file, h.build.mcp)
	}
}

// load reads a file that only root should write and everyone must read. It reports all but its absence.
func (h *host) load(name string) (d document, present bool) {
	h.checkReadable(name, othersRead)
	data, err := h.read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return document{}, false
	} else if err != nil {
		h.cannotRead(name, err)
		return document{}, true
	}
	return h.parse(text.File{Path: h.at(name).File, Data: data}), true
}

// parse reports text that the client cannot use. An empty file is a policy of nothing.
func (h *host) parse(file text.File) document {
	if len(bytes.TrimSpace(text.Decode(file.Data))) == 0 {
		return document{file, tree.NewObject(tree.Origin{Pos: tree.Pos{File: file.Path}})}
	}
	value, faults := settingsfile.Read(file, catalog.Managed)
	for _, fault := range faults {
		if fault.Severity == diag.Error {
			fault.Fixable = false // the remedy is to deploy the build
			h.List = append(h.List, fault)
		}
	}
	h.List = append(h.List, check.Replacements(value)...)
	return document{file, value}
}

// compareFile requires the build's exact text, in any encoding and with any line ends that the client accepts.
func (h *host) compareFile(file, built document) {
	if file.value != nil && !bytes.Equal(text.Decode(file.Data), built.Data) {
		h.altered(file, built)
	}
}

func (h *host) altered(found, built document) {
	finding := h.Add(policyAltered, tree.Pos{File: found.Path}, "this is not the build's %s", path.Base(built.Path))
	describe(finding, built.value, found.value, "It was edited, or is from another build or profile. On the host:",
		"Its values are the same, but something has rewritten it.")
}

// leftBelow reports a settings file that differs from the build, on a host whose device policy matches the build.
func (h *host) leftBelow(file, device document) {
	finding := h.Add(policyAltered, tree.Pos{File: file.Path}, "a file of other settings lies below the device policy")
	if device.view().JoinsSources() {
		describe(finding, device.value, catalog.Root().Merge(file.value, device.value),
			"The client joins the two. Remove the file.", "It changes nothing. Remove it.")
	} else {
		finding.Severity(diag.Warning).
			Detail("The client still takes env and some sandbox locks from it, and all of it if the device policy goes. Remove it.")
	}
}

// checkDropIns says what each drop-in changes in the build as the earlier ones left it.
func (h *host) checkDropIns() {
	dir := path.Join(h.policyDir, catalog.DropInDir)
	h.checkReadable(dir, othersRead|othersRun)
	names, err := h.list(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		h.cannotRead(dir, err)
	}
	before := h.build.settings.value
	for _, name := range names {
		if found, _, err := h.resolve(name); !settingsfile.IsDropInName(path.Base(name)) || err == nil && found.IsDir() {
			continue
		}
		dropIn, present := h.load(name)
		if !present {
			continue
		}
		finding := h.Add(strayDropIn, h.at(name), "the drop-in is not part of the build")
		if dropIn.value == nil {
			finding.Detail("Remove it.")
			continue
		}
		loaded := client.Stack{{Scope: catalog.Managed, Settings: dropIn.value}}.Loaded()
		after := append(client.Stack{{Scope: catalog.Managed, Settings: before}}, loaded...).Joined()
		changes := describe(finding, before, after,
			"The client applies it on top of the policy file. Remove it, or move its settings into the profile.",
			"It changes nothing in this build, but may in the next. Remove it.")
		finding.LowerIf(!changes, diag.Warning)
		before = after
	}
}

// hides reports a source that outranks the build.
func (h *host) hides(higher document, what string) {
	built, at := h.build.settings.value, tree.Pos{File: higher.Path}
	if !higher.view().JoinsSources() {
		keys := lists.SortedSet(higher.value.Names())
		h.Add(policyHidden, at, "%s hides the build", what).
			Detail("The client reads only its strongest managed source, and this one sets %s. Empty it, or put the build there.",
				strings.Join(keys[:min(len(keys), mostChanges)], ", "))
		return
	}
	finding := h.Add(policyHidden, at, "%s is joined with the build", what)
	changes := describe(finding, built, higher.view().LaidOver(built),
		"Of two values for a lock, the client takes the stricter. Move these settings into the profile.",
		"It changes nothing in this build.")
	finding.LowerIf(!changes, diag.Warning)
}
