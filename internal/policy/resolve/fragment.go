package resolve

import (
	"bytes"
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Fragment is what a fragment adds on one system, with all that it includes.
type Fragment struct {
	*syntax.Declaration
	Documents
	// Settings are its documents, as the client joins them.
	Settings *tree.Node
	Files    []*syntax.File
	// includes are the fragment itself, and all that it includes.
	includes []*syntax.Fragment
	tests    []*syntax.Test
	bans     *tree.Node
	steps    []step
	// uses lists the locals, files and fragments that it depends on.
	uses []syntax.Use
}

type fragmentOn struct {
	*syntax.Fragment
	system catalog.System
}

// whole returns what a fragment adds on a system. Profiles share the result.
func (f *Fleet) whole(fragment *syntax.Fragment, system catalog.System) *Fragment {
	return f.wholes.Get(fragmentOn{fragment, system}, func() *Fragment { return f.sum(fragment, system) })
}

func (f *Fleet) sum(fragment *syntax.Fragment, system catalog.System) *Fragment {
	w := walk{fleet: f, system: system}
	w.include(tree.NewString(fragment.Name, fragment.Origin))
	d := Documents{Managed: tree.NewObject(fragment.Origin)}.apply(w.steps, &diag.List{})
	whole := &Fragment{Declaration: &fragment.Declaration, Documents: d, Settings: d.Joined(), includes: w.fragments, steps: w.steps}
	for _, part := range w.parts {
		whole.uses, whole.tests = append(whole.uses, part.Uses...), append(whole.tests, part.Tests...)
		whole.bans = (*catalog.Entry)(nil).Merge(whole.bans, part.Bans)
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

// SameFragment reports whether a fragment of one policy and a fragment of another do the same on every system.
// The first may not exist.
func SameFragment(a *Fleet, inA string, b *Fleet, inB string) bool {
	if a.fragments[inA] == nil {
		return false
	}
	sameStep := func(x, y step) bool {
		return tree.Equal(x.drop, y.drop) && x.add.Agrees(y.add) &&
			tree.Equal(x.add.Protect, y.add.Protect) && tree.Equal(x.add.Guard, y.add.Guard)
	}
	sameTest := func(x, y *syntax.Test) bool { return tree.Equal(x.Body, y.Body) }
	return !slices.ContainsFunc(catalog.Systems, func(system catalog.System) bool {
		x, y := a.whole(a.fragments[inA], system), b.whole(b.fragments[inB], system)
		sameFile := func(inX, inY *syntax.File) bool { return a.Installed(inX, system).equals(b.Installed(inY, system)) }
		return !slices.EqualFunc(x.steps, y.steps, sameStep) || !slices.EqualFunc(x.tests, y.tests, sameTest) ||
			!slices.EqualFunc(x.Files, y.Files, sameFile) || !tree.Equal(x.bans, y.bans)
	})
}

func (i *Installed) equals(other *Installed) bool {
	if i == nil || other == nil {
		return i == other
	}
	return slices.EqualFunc(i.Files, other.Files, func(a, b Shipment) bool {
		return a.Path == b.Path && a.Executable == b.Executable && bytes.Equal(a.Data, b.Data)
	})
}
