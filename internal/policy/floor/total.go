package floor

import (
	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Total is the sum of the floors that a profile and its ancestors set for their descendants. An absent part is nil.
type Total struct {
	// Settings are the floors, with the deny rules that protect stands for, and what their bans stand for.
	Settings                    *tree.Node
	ProtectedEnv, Guard, Forbid *tree.Node
}

// TotalOf sums the floors of a profile and its ancestors. The profile may be nil.
func TotalOf(holder *resolve.Profile) (t Total) {
	var plain *catalog.Entry
	var protection []*tree.Node
	for _, p := range holder.Lineage() {
		s := p.Source
		t.Settings = stack(catalog.Root(), t.Settings, s.Floor)
		t.ProtectedEnv, t.Guard = plain.Merge(t.ProtectedEnv, s.Protect.Get("env")), plain.Merge(t.Guard, s.Guard)
		t.Forbid = plain.Merge(t.Forbid, s.Forbid)
		for _, path := range resolve.ProtectedPaths(s.Protect) {
			protection = append(protection, tree.NewStrings(resolve.Protecting(path.Entry), path.Rules()...).Items...)
		}
	}
	if len(protection) > 0 {
		rules := tree.NewList(protection[0].Origin, protection...)
		t.Settings = catalog.Root().Merge(t.Settings, (*tree.Node)(nil).Set(catalog.KeyDeny, rules))
	}
	t.Settings = catalog.Root().Merge(t.Settings, resolve.BanSettings(holder.HeldBans(), resolve.Documents{Managed: t.Settings}))
	return t
}

// stack merges a floor into its ancestors' floors. Where both limit a list of grants, the inner list replaces the outer.
func stack(entry *catalog.Entry, outer, inner *tree.Node) *tree.Node {
	switch {
	case inner.Is(tree.List) && entry.Gain() == result.Looser:
		return inner
	case !inner.Is(tree.Object) || !outer.Is(tree.Object):
		return entry.Merge(outer, inner)
	}
	for _, field := range inner.Fields {
		outer = outer.With(stack(entry.Child(field.Name), outer.Get(field.Name), field.Value), field.Name)
	}
	return outer
}
