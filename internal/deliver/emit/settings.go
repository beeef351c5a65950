package emit

import (
	"encoding/json"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// writeSettings writes the documents and shipped files for one system. Linux uses the profile's directory, and others a subdirectory.
// macOS gets none if the profile has no macos target, and its files would equal those already written for Linux.
func (o *output) writeSettings(first *resolve.Profile) {
	p, dir := o.profile, string(o.profile.System)
	switch {
	case p.System == catalog.AnySystem || p.System == catalog.Linux:
		dir = ""
	case p.Source.Targets.Find(dir) == nil && first.System == catalog.Linux && p.Agrees(first.Documents) &&
		len(p.Shipped)+len(first.Shipped) == 0:
		return
	}
	files := slices.Concat(policyFiles(p.Managed, p.MCP), shippedFiles(p.Shipments()))
	files[0].PolicyHash = catalog.PolicyHash(p.Managed)
	o.writeBelow(dir, files...)
	if p.System == catalog.AnySystem && p.Source.Targets.Find(string(catalog.MacOS)) != nil {
		o.writeBelow(string(catalog.MacOS), files...)
	}
	for name, snippet := range map[string]*tree.Node{"user-settings.json": p.User, "project-settings.json": p.Project} {
		if snippet != nil {
			o.writeBelow(dir, result.File{Path: name, Data: snippet.JSON()})
		}
	}
}

// policyFiles returns managed-settings.json, and then managed-mcp.json unless servers is nil.
func policyFiles(settings, servers *tree.Node) []result.File {
	files := []result.File{{Path: catalog.ManagedFile, Data: settings.JSON()}}
	if servers != nil {
		document := tree.NewObject(servers.Origin, tree.Member(catalog.ServersKey, servers))
		files = append(files, result.File{Path: catalog.ServersFile, Data: document.JSON()})
	}
	return files
}

// shippedFiles returns the profile's own files, by their paths beside the policy.
func shippedFiles(shipments []resolve.Shipment) []result.File {
	return lists.Map(shipments, func(file resolve.Shipment) result.File {
		return result.File{Path: "files/" + file.Path, Data: file.Data, Executable: file.Executable}
	})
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
