package client

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/tree"
)

const keySourcesBehavior = "managedSourcesBehavior"

// HoldsPolicy reports whether the client counts the managed settings as a source. The strongest source hides the others.
func (v *View) HoldsPolicy() bool {
	return slices.ContainsFunc(v.managed.Members(), func(field tree.Field) bool {
		return field.Name != keySourcesBehavior && field.Name != KeyWSLInherits && field.Name != "$schema"
	})
}

// JoinsSources reports whether the client joins weaker managed sources with this one, in place of hiding them.
func (v *View) JoinsSources() bool { return v.managed.Get(keySourcesBehavior).Str() == "merge" }

// LaidOver returns a weaker managed source with the settings of this one joined to it, less the key that asks for that.
func (v *View) LaidOver(weaker *tree.Node) *tree.Node {
	return Root().Merge(weaker, v.managed.With(weaker.Get(keySourcesBehavior), keySourcesBehavior))
}

// WSLInherits returns the value by which a Windows policy also binds the client in WSL, or nil.
func (v *View) WSLInherits() *tree.Node { return ifTrue(v.managed.Get(KeyWSLInherits)) }
