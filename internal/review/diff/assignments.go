package diff

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/assign"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// assignments compares who gets which profile. Either plan may be nil.
func (f *fleets) assignments(before, after *assign.Plan, names []string, all bool) (moves []result.Move, found changes) {
	for i, plan := range []*assign.Plan{before, after} {
		if plan != nil && !plan.Usable() {
			found.incomparable("assignments", firstError(plan.Faults), i == 0)
			return nil, found
		}
	}
	moves, found = f.moves(before, after, names, all)
	if before != nil && after != nil {
		found.under(before, after)
		found.gateway(before.Block.Gateway, after.Block.Gateway)
		found.rollout(before, after)
	}
	return moves, found
}

// under reports a profile that is no longer held below an ancestor, or newly is.
func (c *changes) under(before, after *assign.Plan) {
	for i, sides := range [][2]*assign.Plan{{before, after}, {after, before}} {
		for _, rule := range sides[0].Block.Rules {
			under, name := rule.Body.Get("under"), rule.Label.Text
			holds := func(other syntax.Selection) bool {
				return other.Label.Text == name && tree.Equal(other.Body.Get("under"), under)
			}
			if under != nil && sides[1].Systems[name] != nil && !slices.ContainsFunc(sides[1].Block.Rules, holds) {
				c.entry(byPresence(i == 1, stricter), "assignments."+name+".under", under, i == 0).
					Detail = "Without it, the profile's own file chooses its parent."
			}
		}
	}
}

func (c *changes) gateway(before, after *tree.Node) {
	const key, hides = "assignments.gateway", "What the gateway serves hides a machine's own policy."
	switch {
	case before != nil && after == nil:
		c.add(looser, key, was(before.Origin), "is removed").Detail = "The gateway gets no more builds."
	case before == nil && after != nil:
		c.add(unclassified, key, is(after.Origin), "is added").Detail = hides
	case before != nil:
		for _, domain := range tree.Missing(before.Get("email_domains"), after.Get("email_domains")) {
			c.entry(looser, key+".email_domains", domain, true).Detail = "Its people are served no policy, unless they are in a group."
		}
		for _, domain := range tree.Missing(after.Get("email_domains"), before.Get("email_domains")) {
			c.entry(unclassified, key+".email_domains", domain, false).Detail = hides
		}
		if from, to := before.Get("system"), after.Get("system"); !tree.Equal(from, to) {
			c.replaced(unclassified, key+".system", from, to).Detail = "Everyone is served that system's settings."
		}
		if from, to := before.Get("require_loaded_settings"), after.Get("require_loaded_settings"); from.IsTrue() != to.IsTrue() {
			c.replaced(byPresence(to.IsTrue(), stricter), key+".require_loaded_settings", from, to)
		}
	}
}

// rollout reports the hosts that come, go or change ring, and any other change to the rings. None of that changes a setting.
func (c *changes) rollout(before, after *assign.Plan) {
	kept, reringed, joined := 0, 0, map[string]int{}
	for i, now := range after.Placed {
		if old := before.Inventory.Find(after.Inventory.Hosts[i].Name); old >= 0 {
			if kept++; before.Placed[old].Ring != now.Ring {
				reringed++
			}
		} else {
			joined[cmp.Or(now.Profile, "no profile")]++
		}
	}
	at := is(after.Block.Origin)
	if added := len(after.Placed) - kept; added > 0 {
		var profiles []string
		for _, name := range slices.Sorted(maps.Keys(joined)) {
			profiles = append(profiles, name+" on "+text.Count(joined[name], "host"))
		}
		c.add(same, "assignments.inventory", at, "gains %s", text.Count(added, "host")).neutral("They get " + text.Some(profiles) + ".")
	}
	if removed := len(before.Placed) - kept; removed > 0 {
		c.add(same, "assignments.inventory", at, "loses %s", text.Count(removed, "host")).
			neutral("They keep what they have installed, and status no longer expects them.")
	}
	sameRing := func(a, b syntax.Selection) bool { return tree.Equal(a.Label, b.Label) && tree.Equal(a.Body, b.Body) }
	if reringed > 0 || !slices.EqualFunc(before.Block.Rings, after.Block.Rings, sameRing) {
		c.add(same, "assignments.ring", at, "changes for %s", text.Count(reringed, "host")).
			neutral("Rings order a rollout, and change no settings.")
	}
}

// countHosts notes how many hosts of the inventory each profile and edit reaches. The edits' profiles must not be folded yet.
func countHosts(c *result.Comparison, plan *assign.Plan) {
	if !plan.Usable() || plan.Inventory == nil {
		return
	}
	hosts := lists.Count(plan.Placed, func(placed assign.Placement) string { return placed.Profile })
	for i, profile := range c.Profiles {
		c.Profiles[i].Hosts = new(hosts[profile.Name])
	}
	for i, edit := range c.Edits {
		total := 0
		for _, name := range edit.Profiles {
			total, c.Edits[i].Hosts = total+hosts[name], &total
		}
	}
}
