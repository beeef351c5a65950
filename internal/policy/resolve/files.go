package resolve

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Shipped is a file block that a profile ships, with what it installs on the form's system.
type Shipped struct {
	File *syntax.File
	*Installed
	// At is where a profile first lists or uses it.
	At tree.Pos
}

// Installed returns what a file block installs on a system, or nil.
func (f *Fleet) Installed(file *syntax.File, system catalog.System) *Installed {
	return f.installed[file][system]
}

// File returns the file block of that name, or nil.
func (f *Fleet) File(name string) *syntax.File { return f.files[name] }

// Shipments returns the files that the form installs on its system, sorted by path.
func (p *Profile) Shipments() (all []Shipment) {
	for _, shipped := range p.Shipped {
		all = append(all, shipped.Files...)
	}
	slices.SortFunc(all, func(a, b Shipment) int { return strings.Compare(a.Path, b.Path) })
	return all
}

// HandedDownFiles returns the shipped files that the profile's descendants inherit.
func (p *Profile) HandedDownFiles() []Shipped {
	if p == nil {
		return nil
	}
	return p.files
}

// gatherFiles adds the files that the profile lists or uses to those that it inherits.
func (p *Profile) gatherFiles() {
	f := p.Fleet
	p.files = slices.Clip(p.Parent.HandedDownFiles())
	for _, part := range p.parts {
		for _, name := range part.Files.Entries() {
			if file := f.files[name.Text]; file == nil {
				f.unknown(&p.declared, "file", name, func() []string { return slices.Sorted(maps.Keys(f.files)) })
			} else {
				p.declared, p.broken = append(p.declared, file.Faults...), p.broken || file.Incomplete
				p.files = p.ship(p.files, file, name.Pos, &p.declared)
			}
		}
		p.files = p.shipUsed(p.files, part.Uses, &p.declared)
	}
}

func (p *Profile) shipUsed(shipped []Shipped, uses []syntax.Use, faults *diag.List) []Shipped {
	for _, use := range uses {
		if use.Ships {
			shipped = p.ship(shipped, use.File, use.At, faults)
		} else if use.File != nil && use.File.On[p.System] == nil && !use.File.Incomplete {
			faults.Add(invalidFile, use.At, "file %q has no source for this system", use.File.Name).
				Detail("Give the file one, or move this into an on block for the systems that have it.").See(use.Defined, "the file")
		}
	}
	return shipped
}

// ship adds a file to a list, unless it is there, or is for other systems.
func (p *Profile) ship(shipped []Shipped, file *syntax.File, at tree.Pos, faults *diag.List) []Shipped {
	installed := p.Fleet.Installed(file, p.System)
	if installed == nil || slices.ContainsFunc(shipped, func(s Shipped) bool { return s.File == file }) {
		return shipped
	}
	shipped = append(shipped, Shipped{file, installed, at})
	// macOS and Windows take names that differ only in case for one, and no file can be a directory too.
	taken, directories := map[string]*syntax.File{}, map[string]*syntax.File{}
	for _, s := range shipped {
		for _, each := range s.Files {
			name := strings.ToLower(each.Path)
			other := directories[name]
			for above := name; above != "." && other == nil; above = path.Dir(above) {
				if other = taken[above]; above != name {
					directories[above] = s.File
				}
			}
			if taken[name] = s.File; other != nil && s.File == file {
				faults.Add(invalidFile, at, "file %q would replace %s of file %q", file.Name, path.Base(each.Path), other.Name).
					Detail("A place holds one file, in upper or lower case, and a descendant cannot replace it. Choose another name.").
					See(other.Pos, "the other")
				return shipped[:len(shipped)-1]
			}
		}
	}
	return shipped
}
