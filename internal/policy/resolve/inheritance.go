package resolve

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
)

var (
	inheritanceCycle = diag.Define("inheritance-cycle", diag.Error)
	outsideRoot      = diag.Define("outside-root", diag.Error)
)

const maxInheritanceDepth = 100

// link sets p's parent, linking that first. below holds the descendants that are being linked, to find cycles.
func (f *Fleet) link(p *Profile, below []*Profile) {
	if p.linked {
		return
	}
	if extends := p.Source.Extends; extends != nil {
		below = append(below, p)
		parent := f.byName[extends.Text]
		switch start := slices.Index(below, parent); {
		case parent == nil:
			f.unknown(&p.declared, "profile", extends, func() []string {
				return slices.DeleteFunc(f.Names(), func(name string) bool { return name == p.Name })
			})
		case start >= 0:
			cycle := lists.Map(below[start:], func(member *Profile) string { return member.Name })
			p.declared.Add(inheritanceCycle, extends.Pos, "profiles extend each other in a cycle: %s -> %s",
				strings.Join(cycle, " -> "), parent.Name).
				Detail("Remove one of the extends.")
		default:
			if len(below) <= maxInheritanceDepth {
				f.link(parent, below)
			}
			if parent.linked && parent.depth < maxInheritanceDepth {
				p.Parent, p.depth = parent, parent.depth+1
			} else {
				p.declared.Add(diag.OverLimit, extends.Pos, "inheritance is more than %d profiles deep", maxInheritanceDepth).
					Detail("Share settings through fragments instead.")
			}
		}
		p.broken = p.broken || p.Parent == nil || p.Parent.broken
	}
	p.linked = true
	if root := f.byName[f.Config.Root.Str()]; f.Config.Root != nil && root != nil && p.Source.Extends == nil && p != root && !p.broken {
		p.declared.Add(outsideRoot, p.Source.Pos, "profile %q does not descend from the root %q", p.Name, root.Name).
			Detail("It would escape the root's floor. Add extends = %q, or extend one of its descendants.", root.Name).
			See(f.Config.Root.Pos, "the root is set here")
	}
	f.expand(p)
}
