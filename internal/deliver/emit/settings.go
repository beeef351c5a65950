package emit

import (
	"encoding/json"
	"path"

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
		o.writeDocuments("")
		if p.System == catalog.AnySystem && p.Source.Targets.Find(string(catalog.MacOS)) != nil {
			o.writeDocuments(string(catalog.MacOS) + "/")
		}
	case p.Source.Targets.Find(string(p.System)) != nil || first.System != catalog.Linux || !p.Agrees(first.Documents) ||
		len(p.Shipped)+len(first.Shipped) > 0:
		o.writeDocuments(string(p.System) + "/")
	}
}

func (o *output) writeDocuments(dir string) {
	p := o.profile
	for name, document := range map[string]*tree.Node{
		catalog.ManagedFile: p.Managed, "user-settings.json": p.User, "project-settings.json": p.Project,
	} {
		if document != nil && (dir == "" || p.System != catalog.AnySystem || name == catalog.ManagedFile) {
			o.write(dir+name, document.JSON())
		}
	}
	o.recordHash(dir+catalog.ManagedFile, p.Managed)
	if p.MCP != nil {
		o.write(dir+catalog.ServersFile, managedMCP(p))
	}
	for _, file := range p.Shipments() {
		o.writeBelow(dir+"files", result.File{Path: file.Path, Data: file.Data, Executable: file.Executable})
	}
}

// recordHash notes what the client will report of the managed settings that were written at that path.
func (o *output) recordHash(path string, settings *tree.Node) {
	o.files[o.written[o.profile.Name+"/"+path]].PolicyHash = catalog.PolicyHash(settings)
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
		name := path.Join(dist.SystemDir(o.profile.Name, system), dist.StampName)
		o.files = append(o.files, result.File{Path: name, Data: o.stamp(system).Encode(), Profile: o.profile.Name})
	}
}
