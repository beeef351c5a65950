package resolve

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// A profile block gives one Profile for each variant, and each of those has a form for each operating system.
// If nothing in the profile depends on the system, and it is not for Windows, it has a single form.

var systemUnused = diag.Define("system-unused", diag.Note)

// On returns the profile's form for a system, even if it has no target for that system.
func (p *Profile) On(system catalog.System) *Profile {
	form := p.form(system)
	form.finish()
	return form
}

func (p *Profile) form(system catalog.System) *Profile {
	if p == nil || p.forms[system] == nil {
		return p
	}
	return p.forms[system]
}

// Forms returns the profile's forms for its target systems, each once.
func (p *Profile) Forms() []*Profile {
	return slices.Compact(lists.Map(p.TargetSystems(), p.On))
}

// EveryForm returns the profile's forms for all systems. They may not be resolved, so use them only to read Source.
func (p *Profile) EveryForm() []*Profile {
	return slices.Compact(lists.Map(catalog.Systems, p.form))
}

// Block returns the profile's own block as read for the form's system, without its fragments.
func (p *Profile) Block() *syntax.Part { return p.parts[0].Part }

// Systems returns the target systems that this form stands for.
func (p *Profile) Systems() []catalog.System {
	if p.System != catalog.AnySystem {
		return []catalog.System{p.System}
	}
	return p.TargetSystems()
}

// expand makes the forms of a linked profile, and its variants.
func (f *Fleet) expand(p *Profile) {
	if p.variantNames = p.Source.Variants; p.variantNames == nil && p.Parent != nil {
		p.variantNames = p.Parent.variantNames
	}
	if !p.Source.Abstract.IsTrue() {
		for _, name := range lists.UniqueBy(p.variantNames.Entries(), (*tree.Node).Str) {
			variant := p.linkedCopy()
			variant.Name, variant.variant, variant.variants = p.Name+"."+name.Text, name, nil
			p.variants = append(p.variants, variant)
			f.makeForms(variant)
		}
	}
	f.makeForms(p)
}

func (p *Profile) linkedCopy() *Profile {
	return &Profile{
		Name: p.Name, Source: p.Source, Fleet: p.Fleet, Parent: p.Parent, Targets: p.Targets,
		declared: slices.Clip(p.declared), broken: p.broken, variant: p.variant, variants: p.variants, variantNames: p.variantNames,
	}
}

func (f *Fleet) makeForms(p *Profile) {
	varies := p.Source.Varies || p.Parent != nil && p.Parent.forms != nil || f.varies(p.Source.Include.Entries()...) ||
		p.variant != nil && f.varies(p.variant)
	// Derived values differ on Windows, whose seal leaves out the variables of Unix.
	if !varies && !slices.Contains(p.TargetSystems(), catalog.Windows) {
		p.gather()
		return
	}
	p.forms = map[catalog.System]*Profile{}
	for _, system := range catalog.Systems {
		form := p.linkedCopy()
		form.System, form.Source, form.Parent, form.forms = system, p.Source.For(system), p.Parent.form(system), p.forms
		p.forms[system] = form
		form.gather()
	}
}

// varies reports whether any of the named fragments, or one that it includes, may differ between systems.
func (f *Fleet) varies(names ...*tree.Node) bool {
	return slices.ContainsFunc(names, func(name *tree.Node) bool {
		fragment := f.fragments[name.Text]
		if _, known := f.varying[fragment]; fragment != nil && !known {
			f.varying[fragment] = false // for a cycle, which gather reports
			f.varying[fragment] = fragment.Varies || f.varies(fragment.Include.Entries()...)
		}
		return f.varying[fragment]
	})
}

// list replaces each declared profile by its variants, and each of those by its form for its first system.
func (f *Fleet) list() {
	declared := f.Profiles
	for _, p := range declared {
		for ancestor := p; ancestor != nil && !p.Source.Abstract.IsTrue(); ancestor = ancestor.Parent {
			f.reached[ancestor.Name] = lists.SortedSet(append(f.reached[ancestor.Name], p.TargetSystems()...))
		}
	}
	f.Profiles = nil
	for _, p := range declared {
		for _, each := range append([]*Profile{p}, p.variants...) {
			first := each.form(each.TargetSystems()[0])
			if f.byName[each.Name] = first; each.variants == nil {
				f.Profiles = append(f.Profiles, first)
			}
		}
		f.noteUnusedSystems(p)
	}
	slices.SortFunc(f.Profiles, func(a, b *Profile) int { return strings.Compare(a.Name, b.Name) })
}

func (f *Fleet) noteUnusedSystems(p *Profile) {
	for _, on := range p.Source.OnBlocks {
		used := slices.ContainsFunc(f.reached[p.Name], func(system catalog.System) bool { return on.Find(string(system)) != nil })
		if !used && !p.Source.Abstract.IsTrue() && !p.Source.Incomplete && on.Find(string(catalog.Linux)) == nil {
			f.Faults.Add(systemUnused, on.Pos, "no target of profile %q is for %s", p.Name, strings.Join(on.Strings(), " or ")).
				Detail("Nothing is written from this block. Add %s to targets.", on.Items[0])
		}
	}
}

// Variants returns the profiles that a name stands for: the variants of a profile that has some, and otherwise itself.
func (p *Profile) Variants() []*Profile {
	if p.variants == nil {
		return []*Profile{p}
	}
	return lists.Map(p.variants, func(variant *Profile) *Profile { return p.Fleet.byName[variant.Name] })
}

// Named returns the entry of a list that names the profile, with or without its variant, or nil.
func (p *Profile) Named(list *tree.Node) *tree.Node {
	return cmp.Or(list.Find(p.Name), list.Find(p.Source.Name))
}

// Fold shortens a sorted list of profile names: if all of a profile's variants are there, its plain name replaces them.
func (f *Fleet) Fold(names []string) []string {
	isAbsent := func(variant *Profile) bool {
		_, found := slices.BinarySearch(names, variant.Name)
		return !found
	}
	folded := make([]string, len(names))
	for i, name := range names {
		if p := f.byName[name]; p != nil && p.variant != nil && !slices.ContainsFunc(f.byName[p.Source.Name].variants, isAbsent) {
			name = p.Source.Name
		}
		folded[i] = name
	}
	slices.Sort(folded)
	return slices.Compact(folded)
}
