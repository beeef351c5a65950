package resolve

import (
	"github.com/ccfleet/ccfleet/compiler/internal/syntax"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Every profile is written out whole, so a small policy can describe a huge output.
// These limits are checked before anything is merged.
const (
	maxProfileSize = 4 << 20
	maxFleetSize   = 256 << 20
	valueOverhead  = 16 // bytes of quotes, comma and indentation
)

// measure finds p's fragments and estimates the size of its output.
func (f *Fleet) measure(p *Profile) {
	s := p.Source
	p.fragments = f.includes(p)
	p.size = settingsSize(s.Settings) + size(s.Floor) + size(s.MCP) + 4*size(s.Protect) + size(s.Guard)
	for _, e := range s.Exceptions {
		p.size += size(e.Managed)
	}
	if p.Parent != nil {
		p.size += p.Parent.size
	}
	for _, fragment := range p.fragments {
		if _, known := f.fragmentSizes[fragment]; !known {
			f.fragmentSizes[fragment] = settingsSize(fragment.Settings)
		}
		p.size += f.fragmentSizes[fragment]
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
	}
	if total > maxFleetSize {
		f.Fatal.Add(diag.OverLimit, tree.Pos{}, "the profiles' settings come to more than %d MiB in all", maxFleetSize>>20).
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
