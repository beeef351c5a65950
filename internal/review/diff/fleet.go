package diff

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// config compares the fleet blocks. Whatever does not plainly tighten is looser.
func (f *fleets) config() (found changes) {
	before, after := f.before.Config, f.after.Config
	renamed := before.Root != nil && after.Root != nil &&
		f.after.Profile(before.Root.Text) == nil && f.before.Profile(after.Root.Text) == nil
	switch {
	case tree.Equal(before.Root, after.Root) || renamed: // no change
	case before.Root == nil:
		found.replaced(stricter, "fleet.root", nil, after.Root)
	default:
		found.replaced(looser, "fleet.root", before.Root, after.Root).Detail = "Profiles no longer have to descend from the old root."
	}
	// bypassListing reports the names of built profiles, each for that profile alone.
	from, to := f.withoutBuiltProfiles(mayBypass(f.before)), f.withoutBuiltProfiles(mayBypass(f.after))
	found.allowlist(listChange{key: "fleet.bypass_profiles", before: from, after: to})
	found.allowlist(listChange{
		key: "fleet.allowed_egress", before: before.AllowedEgress, after: after.AllowedEgress, covers: catalog.CoversHost,
	})
	found.list(listChange{key: "fleet.extra_keys", before: before.ExtraKeys, after: after.ExtraKeys, gain: looser})
	if from, to := before.MaxExceptionDays, after.MaxExceptionDays; !tree.Equal(from, to) {
		was, _ := strconv.Atoi(from.String())
		now, _ := strconv.Atoi(to.String())
		found.replaced(byPresence(to != nil && (from == nil || now < was), stricter), "fleet.max_exception_days", from, to)
	}
	if !tree.Equal(before.Identifier, after.Identifier) {
		found.replaced(looser, "fleet.identifier", before.Identifier, after.Identifier).
			Detail = "An MDM payload with a new identifier is installed beside the old one, and does not replace it."
	}
	if !tree.Equal(before.Organization, after.Organization) {
		found.replaced(same, "fleet.organization", before.Organization, after.Organization).neutral(noBearing)
	}
	return found
}

// mayBypass lists the profiles that the fleet lets bypass permissions, or returns nil if any may.
func mayBypass(fleet *resolve.Fleet) *tree.Node {
	if config := fleet.Config; config.BypassProfiles == nil && config.Root != nil {
		return tree.NewList(config.Root.Origin)
	}
	return fleet.Config.BypassProfiles
}

// withoutBuiltProfiles removes the names of built profiles from a list, unless only one policy has the list.
func (f *fleets) withoutBuiltProfiles(names *tree.Node) *tree.Node {
	if mayBypass(f.before) == nil || mayBypass(f.after) == nil {
		return names
	}
	unbuilt := func(name *tree.Node) bool { return !isBuilt(f.before, name.Text) && !isBuilt(f.after, name.Text) }
	return tree.NewList(names.Origin, lists.Filter(names.Items, unbuilt)...)
}

// isBuilt reports whether the name is that of a profile that is built, itself or as its variants.
func isBuilt(fleet *resolve.Fleet, name string) bool {
	p := fleet.Profile(name)
	return p != nil && !p.Source.Abstract.IsTrue()
}

// listing returns the entry that names a profile, with or without its variant, or nil.
func listing(names *tree.Node, name string) *tree.Node {
	plain, _, _ := strings.Cut(name, ".")
	return cmp.Or(names.Find(name), names.Find(plain))
}

// bypassListing reports a profile that enters or leaves fleet.bypass_profiles.
func (f *fleets) bypassListing(name string) (found changes) {
	before, after := mayBypass(f.before), mayBypass(f.after)
	switch from, to := listing(before, cmp.Or(f.oldNames[name], name)), listing(after, cmp.Or(f.newNames[name], name)); {
	case before == nil || after == nil: // the list as a whole comes or goes, which config reports
	case from == nil && to != nil:
		found.add(looser, "fleet.bypass_profiles", is(to.Origin), "gains %s", to)
	case from != nil && to == nil:
		found.add(stricter, "fleet.bypass_profiles", was(from.Origin), "loses %s", from)
	}
	return found
}
