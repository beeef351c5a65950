package resolve

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	// ForeignLocal is a value from a file that other people could edit, where only the floor's owners may decide.
	ForeignLocal   = diag.Define("floor-uses-foreign-local", diag.Error)
	invalidApprove = diag.Define("invalid-approve", diag.Error)
)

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

// admits reports whether the profile approves a fragment that a descendant includes. A variant that it lists counts as approved.
func (p *Profile) admits(includer *Profile, fragment *syntax.Fragment) bool {
	return p.approves(fragment.File) || fragment.Name == includer.variant.Str() && p.variantNames.Find(fragment.Name) != nil
}

// approverOf returns the highest profile with a floor, of this one and its ancestors, that admits the fragment, or nil. p may be nil.
func (p *Profile) approverOf(includer *Profile, fragment *syntax.Fragment) *Profile {
	return lists.Find(p.Lineage(), func(holder *Profile) bool { return holder.HasFloor() && holder.admits(includer, fragment) })
}

// Taken is an approved fragment that a profile has, and must keep whole.
type Taken struct {
	*Fragment
	// Includer is the profile, or its ancestor, that includes the fragment. Approver is the highest that approves it.
	Includer, Approver *Profile
}

// Taken returns the approved fragments that the profile has, however it reaches them.
// It leaves out one that is part of another with the same approver or a higher one, which may have changed it.
func (p *Profile) Taken() (taken []Taken) {
	for _, includer := range p.Lineage() {
		for _, fragment := range includer.fragments {
			if approver := includer.approverOf(includer, fragment); approver != nil {
				taken = append(taken, Taken{p.Fleet.whole(fragment, p.System), includer, approver})
			}
		}
	}
	return lists.Filter(taken, func(inner Taken) bool {
		return !slices.ContainsFunc(taken, func(outer Taken) bool {
			return slices.Contains(outer.includes[1:], inner.includes[0]) && outer.Approver.depth <= inner.Approver.depth
		})
	})
}

// Approved returns the fragments that the holder, an ancestor with a floor, approves, of those included between it and this profile.
func (p *Profile) Approved(holder *Profile) []*Fragment { return p.fragmentsBelow(holder, true) }

// Unapproved returns the other fragments that are included between the holder and this profile.
func (p *Profile) Unapproved(holder *Profile) []*Fragment { return p.fragmentsBelow(holder, false) }

func (p *Profile) fragmentsBelow(holder *Profile, approved bool) (found []*Fragment) {
	for below := p; below != nil && below != holder; below = below.Parent {
		for _, fragment := range below.fragments {
			if holder.admits(below, fragment) == approved {
				found = append(found, p.Fleet.whole(fragment, p.System))
			}
		}
	}
	return found
}

// Offers returns, by name, every fragment that the holder approves, as this profile would include it.
func (p *Profile) Offers(holder *Profile) []*Fragment {
	return lists.Map(holder.OfferNames(), func(name string) *Fragment { return p.Fleet.whole(p.Fleet.fragments[name], p.System) })
}

// OfferNames returns the names of the fragments that the profile approves, sorted.
func (p *Profile) OfferNames() (names []string) {
	for name, fragment := range p.Fleet.fragments {
		if p.approves(fragment.File) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Delegated returns the list of the keys that descendants may set in spite of the profile's floor, or nil.
func (p *Profile) Delegated() (keys *tree.Node) {
	for _, owner := range p.Approvers() {
		keys = (*catalog.Entry)(nil).Merge(keys, owner.Source.Delegate)
	}
	return keys
}

// ApprovedPaths returns the list of the files and directories that the profile approves, as its root ancestor's file would write them.
func (p *Profile) ApprovedPaths() *tree.Node {
	paths, from := tree.NewList(p.Source.Origin), path.Dir(p.Lineage()[0].Source.File)
	for _, owner := range p.Approvers() {
		for _, entry := range owner.Source.Approve.Entries() {
			relative, _ := filepath.Rel(from, path.Join(path.Dir(owner.Source.File), entry.Text)) // both start at the same place
			paths.Items = append(paths.Items, tree.NewString(filepath.ToSlash(relative), entry.Origin))
		}
	}
	return paths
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
				if !owner.Trusts(use.Defined.File) {
					p.declared.Add(ForeignLocal, use.At, "an approved fragment uses %s from a file that is not approved", use.Name).
						Detail("Whoever owns that file could change what %q approves. Move it into %s.", owner.Source.Name, use.At.File).
						See(use.Defined, "defined here")
				}
			}
		}
	}
}

// Trusts reports whether the file is that of the floor's owners, or one that they approve.
func (p *Profile) Trusts(file string) bool {
	return p.approves(file) || slices.ContainsFunc(p.Approvers(), func(owner *Profile) bool { return owner.Source.File == file })
}

func (p *Profile) checkFloorUses(uses []syntax.Use, writtenIn string) {
	for _, use := range uses {
		from := use.Defined.File
		// An approved file could otherwise approve more, or itself.
		trusted := use.Attribute != "approve" && (p.approves(from) || writtenIn != p.Source.File && p.Trusts(from))
		if use.InFloor && from != writtenIn && !trusted {
			kind, _, _ := strings.Cut(use.Name, ".")
			p.declared.Add(ForeignLocal, use.At, "a floor or its exception uses %s from another file", use.Name).
				Detail("Whoever owns that file could change the floor without its owners' review. Move the %s into %s.", kind, writtenIn).
				See(use.Defined, "defined here")
		}
	}
}
