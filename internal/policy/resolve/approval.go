package resolve

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	foreignLocal   = diag.Define("floor-uses-foreign-local", diag.Error)
	invalidApprove = diag.Define("invalid-approve", diag.Error)
)

// Fragment is what a fragment adds on one system, with all that it includes.
type Fragment struct {
	*syntax.Declaration
	// Settings are its documents, as the client joins them.
	Settings, MCP *tree.Node
	Files         []*syntax.File
	// uses lists the locals, files and fragments that it depends on.
	uses []syntax.Use
}

type fragmentOn struct {
	*syntax.Fragment
	system catalog.System
}

func (f *Fleet) whole(fragment *syntax.Fragment, system catalog.System) *Fragment {
	return f.wholes.Get(fragmentOn{fragment, system}, func() *Fragment { return f.sum(fragment, system) })
}

func (f *Fleet) sum(fragment *syntax.Fragment, system catalog.System) *Fragment {
	w := walk{fleet: f, system: system}
	w.include(tree.NewString(fragment.Name, fragment.Origin))
	d := Documents{Managed: tree.NewObject(fragment.Origin)}.apply(w.steps, &diag.List{})
	whole := &Fragment{Declaration: &fragment.Declaration, Settings: d.Joined(), MCP: d.MCP}
	for _, part := range w.parts {
		whole.uses = append(whole.uses, part.Uses...)
		for _, name := range part.Include.Entries() {
			if included := f.fragments[name.Text]; included != nil {
				whole.uses = append(whole.uses, syntax.Use{Name: included.Owner, At: name.Pos, Defined: included.Pos})
			}
		}
		for _, name := range part.Files.Entries() {
			if file := f.files[name.Text]; file != nil {
				whole.uses = append(whole.uses,
					syntax.Use{Name: "file." + file.Name, At: name.Pos, Defined: file.Pos, File: file, Ships: true})
				for _, use := range file.Uses {
					use.At = name.Pos
					whole.uses = append(whole.uses, use)
				}
			}
		}
	}
	for _, use := range whole.uses {
		if use.Ships {
			whole.Files = append(whole.Files, use.File)
		}
	}
	return whole
}

// Approvers returns the profiles whose approve and delegate lists apply to this profile's floor.
// A profile without a floor attribute also uses its ancestors' lists.
func (p *Profile) Approvers() []*Profile {
	if p.ownFloor {
		return []*Profile{p}
	}
	return p.Lineage()
}

func (p *Profile) listsForApproval(file string) bool {
	return slices.ContainsFunc(p.Source.Approve.Entries(), func(entry *tree.Node) bool { return p.covers(entry, file) })
}

func (p *Profile) covers(approved *tree.Node, file string) bool {
	listed := path.Join(path.Dir(p.Source.File), approved.Text)
	return !path.IsAbs(approved.Text) && approved.Text != "" && (listed == "." || pattern.Within(path.Clean(file), listed))
}

// approves reports whether the file is one that the floor's owners approve.
func (p *Profile) approves(file string) bool {
	return slices.ContainsFunc(p.Approvers(), func(owner *Profile) bool { return owner.listsForApproval(file) })
}

// Approved returns the fragments that the holder approves, of those included between it and this profile.
// A variant that the holder itself lists counts as approved.
func (p *Profile) Approved(holder *Profile) []*Fragment { return p.fragmentsBelow(holder, true) }

// Unapproved returns the other fragments that are included between the holder and this profile.
func (p *Profile) Unapproved(holder *Profile) []*Fragment { return p.fragmentsBelow(holder, false) }

func (p *Profile) fragmentsBelow(holder *Profile, approved bool) (found []*Fragment) {
	for below := p; below != nil && below != holder; below = below.Parent {
		for _, fragment := range below.fragments {
			holdersVariant := fragment.Name == below.variant.Str() && holder.variantNames.Find(fragment.Name) != nil
			if (holder.approves(fragment.File) || holdersVariant) == approved {
				found = append(found, p.Fleet.whole(fragment, p.System))
			}
		}
	}
	return found
}

// Offers returns, by name, every fragment that the holder approves, as this profile would include it.
func (p *Profile) Offers(holder *Profile) (offers []*Fragment) {
	for _, name := range slices.Sorted(maps.Keys(p.Fleet.fragments)) {
		if fragment := p.Fleet.fragments[name]; holder.approves(fragment.File) {
			offers = append(offers, p.Fleet.whole(fragment, p.System))
		}
	}
	return offers
}

// checkApproval reports a floor or an approved fragment that depends on a file that other people could edit.
func (p *Profile) checkApproval() {
	for _, entry := range p.Source.Approve.Entries() {
		if !slices.ContainsFunc(p.Fleet.Declarations.Paths, func(file string) bool { return p.covers(entry, file) }) {
			p.declared.Add(invalidApprove, entry.Pos, "%s holds no .hcl file of the policy", entry).
				Detail("Name a file or a directory, relative to this file and with forward slashes.")
		}
	}
	for _, part := range p.parts {
		file := p.Source.File
		if part.in != nil {
			file = part.in.File
		}
		p.checkFloorUses(part.Uses, file)
	}
	for _, e := range p.Source.Exceptions {
		p.checkFloorUses(e.Uses, e.File)
	}
	for owner := p; owner != nil; owner = owner.Parent {
		for _, fragment := range p.fragments {
			if !owner.listsForApproval(fragment.File) {
				continue
			}
			for _, use := range p.Fleet.whole(fragment, p.System).uses {
				if !owner.trusts(use.Defined.File) {
					p.declared.Add(foreignLocal, use.At, "an approved fragment uses %s from a file that is not approved", use.Name).
						Detail("Whoever owns that file could change what %q approves. Move it into %s.", owner.Source.Name, use.At.File).
						See(use.Defined, "defined here")
				}
			}
		}
	}
}

func (p *Profile) trusts(file string) bool {
	return p.approves(file) || slices.ContainsFunc(p.Approvers(), func(owner *Profile) bool { return owner.Source.File == file })
}

func (p *Profile) checkFloorUses(uses []syntax.Use, writtenIn string) {
	for _, use := range uses {
		from := use.Defined.File
		// An approved file could otherwise approve more, or itself.
		trusted := use.Attribute != "approve" && (p.approves(from) || writtenIn != p.Source.File && p.trusts(from))
		if use.InFloor && from != writtenIn && !trusted {
			kind, _, _ := strings.Cut(use.Name, ".")
			p.declared.Add(foreignLocal, use.At, "a floor or its exception uses %s from another file", use.Name).
				Detail("Whoever owns that file could change the floor without its owners' review. Move the %s into %s.", kind, writtenIn).
				See(use.Defined, "defined here")
		}
	}
}
