package resolve

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Every profile is written out whole, so a small policy can describe a huge output.
// These limits are checked before anything is merged.
const (
	maxFleetSize     = 256 << 20
	valueOverhead    = 16  // bytes of quotes, comma and indentation
	shipmentOverhead = 128 // bytes of a shipped file's path and record
)

// measure estimates the size of the profile's settings.
func (p *Profile) measure() {
	s, sizes := p.Source, p.Fleet.partSizes
	for _, e := range s.Exceptions {
		p.size += size(e.Managed)
	}
	if p.Parent != nil {
		p.size += p.Parent.size
	}
	for _, part := range p.parts {
		if _, known := sizes[part.Part]; !known {
			sizes[part.Part] = size(part.Managed) + size(part.User) + size(part.Project) + size(part.Floor) + size(part.MCP) +
				4*size(part.Protect) + size(p.Fleet.spelledOut(part.Guard))
		}
		p.size += sizes[part.Part]
	}
	if p.size > text.MaxFileSize && !p.broken {
		p.broken = true
		p.refuseSize(&p.declared)
	}
}

// checkSize holds the finished documents to the size that every reader of settings takes. Escapes and indentation can
// make them larger than the estimate.
func (p *Profile) checkSize() {
	const mostGrowth = 16
	servers := tree.NewObject(tree.Origin{}).With(p.MCP, catalog.ServersKey)
	if p.size > text.MaxFileSize/mostGrowth && slices.ContainsFunc([]*tree.Node{p.Managed, p.User, p.Project, servers},
		func(document *tree.Node) bool { return document != nil && len(document.JSON()) > text.MaxFileSize }) {
		p.refuseSize(&p.derived)
	}
}

func (p *Profile) refuseSize(faults *diag.List) {
	faults.Add(diag.OverLimit, p.Source.Pos, "the settings of profile %q come to more than %d MiB", p.Name, text.MaxFileSize>>20).
		Detail("The client reads them at every start. Replace long lists of rules with wildcards.")
}

func (f *Fleet) withinSize() bool {
	total := 0
	for _, p := range f.Profiles {
		if !p.broken {
			total += p.size
		}
		total += p.shippedSize()
	}
	if total > maxFleetSize {
		f.Fatal.Add(diag.OverLimit, tree.Pos{}, "the profiles' settings and files come to more than %d MiB in all", maxFleetSize>>20).
			Detail("Each profile is written out whole, with all that it inherits. Shorten the shared lists, or split the fleet.")
	}
	return total <= maxFleetSize
}

// shippedSize returns the most that the profile ships to one system.
func (p *Profile) shippedSize() (most int) {
	for _, system := range p.TargetSystems() {
		form, total := p.form(system), 0
		for _, block := range form.shippedWith(form.applicableExceptions(), new(diag.List)) { // finish reports the faults
			for _, file := range block.Files {
				total += shipmentOverhead + len(file.Data)
			}
		}
		most = max(most, total)
	}
	return most
}

func size(n *tree.Node) int {
	if n == nil {
		return 0
	}
	total := valueOverhead + len(n.Text)
	for _, item := range n.Items {
		total += size(item)
	}
	for _, field := range n.Fields {
		total += len(field.Name) + size(field.Value)
	}
	return total
}
