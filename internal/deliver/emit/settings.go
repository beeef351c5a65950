package emit

import (
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// writeSettings writes the documents and the shipped files of one form. Linux has the profile's directory. Another system has one
// of its own below that, unless it is a Mac that has no target of its own and gets just what Linux, the first form, does.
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
		o.write(dir+"files/"+file.Path, file.Data)
		o.files[len(o.files)-1].Executable = file.Executable
	}
}

// recordHash notes what the client will report of the managed settings that were written at that path.
func (o *output) recordHash(path string, settings *tree.Node) {
	i := slices.IndexFunc(o.files, func(file result.File) bool { return file.Path == o.profile.Name+"/"+path })
	o.files[i].PolicyHash = catalog.PolicyHash(settings)
}
