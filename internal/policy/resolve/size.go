package resolve

import (
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Every profile is written out whole, so a small policy can describe a huge output.
// These limits are checked before anything is merged.
const (
	maxProfileSize = 4 << 20
	maxFleetSize   = 256 << 20
	valueOverhead  = 16 // bytes of quotes, comma and indentation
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
			sizes[part.Part] = settingsSize(part.Settings) + size(part.Floor) + size(part.MCP) + 4*size(part.Protect) +
				size(p.Fleet.spelledOut(part.Guard))
		}
		p.size += sizes[part.Part]
	}
	if p.size > maxProfileSize && !p.broken {
		p.broken = true
		p.declared.Add(diag.OverLimit, s.Pos, "the settings of profile %q come to more than %d MiB", p.Name, maxProfileSize>>20).
			Detail("The client reads them at every start. Replace long lists of rules with wildcards.")
	}
}

func (f *Fleet) withinSize() bool {
	total := 0
	for _, p := range f.Profiles {
		if !p.broken {
			total += p.size
		}
		for _, shipped := range p.files {
			for _, file := range shipped.Files {
				total += len(file.Data)
			}
		}
	}
	if total > maxFleetSize {
		f.Fatal.Add(diag.OverLimit, tree.Pos{}, "the profiles' settings and files come to more than %d MiB in all", maxFleetSize>>20).
			Detail("Each profile is written out whole, with all that it inherits. Shorten the shared lists, or split the fleet.")
	}
	return total <= maxFleetSize
}

func settingsSize(s syntax.Settings) int { return size(s.Managed) + size(s.User) + size(s.Project) }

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
