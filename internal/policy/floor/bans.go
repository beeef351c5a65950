package floor

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
)

// checkBans refuses a drop of a ban, unless it is in an exception of the ban's owners. Such a drop lifts nothing in any case.
// A ban alone does not close a profile as other floors do, since that could fail its descendants in an emergency.
func checkBans(p *resolve.Profile, findings *diag.List) {
	const advice = "Only an exception in the profile that holds a ban, or that approves its fragment, can lift it."
	for _, drop := range lists.FlatMap(p.Lineage(), (*resolve.Profile).Drops) {
		if dropped := drop.Get(resolve.BanKey); dropped != nil {
			findings.Add(floorViolation, dropped.Pos, "a profile cannot drop a ban").Key(resolve.BanKey).Detail(advice)
		}
	}
	for _, e := range p.Exceptions {
		for _, ban := range p.Bans {
			if name := e.Drop.Get(resolve.BanKey).Find(ban.Name); name != nil && !liftsOne(e, p, ban.Name) {
				findings.Add(floorViolation, name.Pos, "ban %s is dropped, against the floor of %q", name, ban.Lifter.Name).
					Key(resolve.BanKey).See(ban.Body.Pos, "the ban").Detail(advice)
			}
		}
	}
}

// liftsOne reports whether the exception's own profile has a ban of that name too.
func liftsOne(e resolve.Exception, p *resolve.Profile, name string) bool {
	return slices.ContainsFunc(p.HeldBans(), func(b resolve.Ban) bool { return b.Name == name && b.Lifter == e.Holder })
}
