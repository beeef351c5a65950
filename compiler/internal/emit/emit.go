// Package emit turns resolved profiles into files. Each target has a file of its own, and
// refuses what it cannot express; none changes the policy.
package emit

import (
	"maps"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/internal/resolve"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/dist"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	unknownTarget = diag.Define("unknown-target", diag.Error)
	targetRefuses = diag.Define("target-refuses", diag.Error)
)

// output collects one profile's files and the targets' findings.
type output struct {
	fleet   *resolve.Fleet
	profile *resolve.Profile
	target  *tree.Node // the entry of targets being written
	files   []dist.File
	diag.List
}

var targets = map[string]func(*output){}

// Profile returns the files of one concrete profile, with paths relative to the output directory.
// Files that profiles share are returned by each of them, with the same bytes.
func Profile(fleet *resolve.Fleet, p *resolve.Profile) ([]dist.File, diag.List) {
	o := &output{fleet: fleet, profile: p}
	o.write("managed-settings.json", p.Managed.JSON())
	if p.User != nil {
		o.write("user-settings.json", p.User.JSON())
	}
	if p.Project != nil {
		o.write("project-settings.json", p.Project.JSON())
	}
	if p.MCP != nil {
		o.write("managed-mcp.json", managedMCP(p))
	}
	for _, target := range p.Source.Targets.Entries() {
		switch emit := targets[target.Text]; {
		case emit == nil:
			o.Add(unknownTarget, target.Pos, "there is no target %s", target).Detail("%s", text.Suggest(target.Text, slices.Sorted(maps.Keys(targets))))
		case p.Source.Targets.Find(target.Text) == target:
			o.target = target
			emit(o)
		}
	}
	return o.files, o.List
}

func managedMCP(p *resolve.Profile) []byte {
	return tree.NewObject(p.MCP.Origin, tree.Member("mcpServers", p.MCP)).JSON()
}

// write adds a file under the profile's directory.
func (o *output) write(path string, data []byte) {
	o.files = append(o.files, dist.File{Path: o.profile.Name + "/" + path, Data: data, Profile: o.profile.Name})
}

// refuse reports a setting that cannot work in the current target.
func (o *output) refuse(at tree.Pos, summary string, args ...any) diag.Draft {
	return o.Add(targetRefuses, at, summary, args...).See(o.target.Pos, "the target")
}
