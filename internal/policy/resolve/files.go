package resolve

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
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
func (p *Profile) Shipments() []Shipment {
	all := lists.FlatMap(p.Shipped, func(shipped Shipped) []Shipment { return shipped.Files })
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
	f, s := p.Fleet, shipping{profile: p, faults: &p.declared, shipped: slices.Clip(p.Parent.HandedDownFiles())}
	for _, part := range p.parts {
		for _, name := range part.Files.Entries() {
			if file := f.files[name.Text]; file == nil {
				f.unknown(&p.declared, "file", name, func() []string { return slices.Sorted(maps.Keys(f.files)) })
			} else {
				p.declared, p.broken = append(p.declared, file.Faults...), p.broken || file.Incomplete
				s.add(file, name.Pos)
			}
		}
		s.addUsed(part.Uses)
	}
	p.files = s.shipped
}

// shippedWith returns the profile's files, and those that its exceptions use.
func (p *Profile) shippedWith(exceptions []Exception, faults *diag.List) []Shipped {
	s := shipping{profile: p, faults: faults, shipped: slices.Clip(p.files)}
	for _, e := range exceptions {
		s.addUsed(e.Uses)
	}
	return s.shipped
}

// shipping is a profile's list of files while it grows.
type shipping struct {
	profile *Profile
	faults  *diag.List
	shipped []Shipped
	// These index the list from the first addition on. Paths are in lower case, since macOS and Windows ignore case.
	listed             map[*syntax.File]bool
	files, directories map[string]*syntax.File
}

func (s *shipping) addUsed(uses []syntax.Use) {
	for _, use := range uses {
		if use.Ships {
			s.add(use.File, use.At)
		} else if use.File != nil && use.File.On[s.profile.System] == nil && !use.File.Incomplete {
			s.faults.Add(invalidFile, use.At, "file %q has no source for this system", use.File.Name).
				Detail("Give the file one, or move this into an on block for the systems that have it.").See(use.Defined, "the file")
		}
	}
}

// add puts a file on the list, unless it is there, or is for other systems.
func (s *shipping) add(file *syntax.File, at tree.Pos) {
	if s.listed == nil {
		s.listed, s.files, s.directories = map[*syntax.File]bool{}, map[string]*syntax.File{}, map[string]*syntax.File{}
		for _, earlier := range s.shipped {
			s.claim(earlier)
		}
	}
	next := Shipped{file, s.profile.Fleet.Installed(file, s.profile.System), at}
	if next.Installed != nil && !s.listed[file] && s.claim(next) {
		s.shipped = append(s.shipped, next)
	}
}

// claim takes the places of a block's files. It reports the first that is another file's, or is both a file and a directory.
func (s *shipping) claim(block Shipped) bool {
	s.listed[block.File] = true
	for _, each := range block.Files {
		name := strings.ToLower(each.Path)
		other := s.directories[name]
		for above := name; above != "." && other == nil; above = path.Dir(above) {
			if other = s.files[above]; above != name {
				s.directories[above] = block.File
			}
		}
		if other != nil {
			s.faults.Add(invalidFile, block.At, "file %q would replace %s of file %q", block.File.Name, path.Base(each.Path), other.Name).
				Detail("A place holds one file, in upper or lower case, and a descendant cannot replace it. Choose another name.").
				See(other.Pos, "the other")
			return false
		}
		s.files[name] = block.File
	}
	return true
}
