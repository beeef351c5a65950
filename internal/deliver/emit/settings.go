package emit

import (
	"encoding/json"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// writeSettings writes the documents and shipped files for one system. Linux uses the profile's directory, and others a subdirectory.
// macOS gets none if the profile has no macos target and the Mac's files would equal those of Linux, which is first.
func (o *output) writeSettings(first *resolve.Profile) {
	p := o.profile
	switch {
	case p.System == catalog.AnySystem || p.System == catalog.Linux:
		files := installedFiles(p)
		o.writeBelow("", slices.Concat(files, snippetFiles(p))...)
		if p.System == catalog.AnySystem && p.Source.Targets.Find(string(catalog.MacOS)) != nil {
			o.writeBelow(string(catalog.MacOS), files...)
		}
	case p.Source.Targets.Find(string(p.System)) != nil || first.System != catalog.Linux || !p.Agrees(first.Documents) ||
		len(p.Shipped)+len(first.Shipped) > 0:
		o.writeBelow(string(p.System), slices.Concat(installedFiles(p), snippetFiles(p))...)
	}
}

// installedFiles returns the policy and the shipped files, by their paths in a system's directory.
func installedFiles(p *resolve.Profile) []result.File {
	files := []result.File{managedFile(p.Managed, p.Managed.JSON())}
	if p.MCP != nil {
		files = append(files, result.File{Path: catalog.ServersFile, Data: managedMCP(p)})
	}
	for _, file := range p.Shipments() {
		files = append(files, result.File{Path: "files/" + file.Path, Data: file.Data, Executable: file.Executable})
	}
	return files
}

// managedFile returns the managed settings in one spelling, with the hash that the client will report of them.
func managedFile(settings *tree.Node, spelled []byte) result.File {
	return result.File{Path: catalog.ManagedFile, Data: spelled, PolicyHash: catalog.PolicyHash(settings)}
}

func snippetFiles(p *resolve.Profile) (files []result.File) {
	for name, document := range map[string]*tree.Node{"user-settings.json": p.User, "project-settings.json": p.Project} {
		if document != nil {
			files = append(files, result.File{Path: name, Data: document.JSON()})
		}
	}
	return files
}

// stamp describes what the profile installs on a system. Its settings and files must have been written already.
// A target installs the stamp only if o.release.Stamped().
func (o *output) stamp(system catalog.System) dist.Stamp {
	stamp := dist.NewStamp(o.files, o.profile.Name, system, o.release)
	stamp.Exceptions = o.profile.HeldExceptions()
	stamp.NeedsIsolation = o.profile.Bypass() || o.isolation.Isolated
	view := o.profile.On(system).View(system)
	stamp.NeedsGuard = view.NeedsGuard(catalog.Linux) || view.NeedsGuard(system)
	stamp.NeedsSandbox = system == catalog.Linux && view.Sandbox().On()
	return stamp
}

// writeStamps puts a stamp beside the settings of each system. The exceptions are recorded even in a build without stamps.
func (o *output) writeStamps() {
	if held := o.profile.HeldExceptions(); len(held) > 0 {
		data, _ := json.MarshalIndent(held, "", "  ") // strings always encode
		o.write(dist.ExceptionsName, append(data, '\n'))
	}
	if !o.release.Stamped() {
		return
	}
	for _, system := range o.profile.TargetSystems() {
		o.put(result.File{Path: dist.StampIn(o.profile.Name, system), Data: o.stamp(system).Encode()})
	}
}
