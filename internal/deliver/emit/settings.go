package emit

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// writeSettings writes the documents and the shipped files of one form. Linux has the profile's directory. Another system has one
// of its own below that, unless it is a Mac that has no target of its own and gets just what Linux, the first form, does.
func (o *output) writeSettings(first *resolve.Profile) {
	p := o.profile
	switch {
	case p.System == client.AnySystem || p.System == client.Linux:
		o.writeDocuments("")
		if p.System == client.AnySystem && p.Source.Targets.Find(string(client.MacOS)) != nil {
			o.writeDocuments(string(client.MacOS) + "/")
		}
	case p.Source.Targets.Find(string(p.System)) != nil || first.System != client.Linux || !p.Agrees(first.Documents) ||
		len(p.Shipped)+len(first.Shipped) > 0:
		o.writeDocuments(string(p.System) + "/")
	}
}

func (o *output) writeDocuments(dir string) {
	p := o.profile
	for name, document := range map[string]*tree.Node{
		client.ManagedFile: p.Managed, "user-settings.json": p.User, "project-settings.json": p.Project,
	} {
		if document != nil && (dir == "" || p.System != client.AnySystem || name == client.ManagedFile) {
			o.write(dir+name, document.JSON())
		}
	}
	o.recordHash(dir+client.ManagedFile, p.Managed)
	if p.MCP != nil {
		o.write(dir+client.ServersFile, managedMCP(p))
	}
	for _, file := range p.Shipments() {
		o.write(dir+"files/"+file.Path, file.Data)
		o.files[len(o.files)-1].Executable = file.Executable
	}
}

// recordHash notes what the client will report of the managed settings that were written at that path.
func (o *output) recordHash(path string, settings *tree.Node) {
	i := slices.IndexFunc(o.files, func(file dist.File) bool { return file.Path == o.profile.Name+"/"+path })
	o.files[i].PolicyHash = client.PolicyHash(settings)
}
