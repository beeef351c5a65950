package assign

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/inventory"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	hostUnassigned = diag.Define("host-unassigned", diag.Warning)
	matchesNobody  = diag.Define("assignment-matches-nobody", diag.Warning)
	wrongOrder     = diag.Define("assignment-order", diag.Warning)
)

// checkColumns reports a column that the rules need and the inventory lacks, or leaves empty. Its hosts would fall to later rules.
func (p *Plan) checkColumns() (found diag.List) {
	others := slices.Clone(p.Inventory.Header)
	for _, column := range slices.Concat(slices.Collect(maps.Values(p.Inventory.Columns))...) {
		others[column] = ""
	}
	others = slices.DeleteFunc(others, func(title string) bool { return strings.TrimSpace(title) == "" })
	for role, attribute := range map[inventory.Role]string{inventory.Groups: "groups", inventory.User: "users"} {
		if !p.Uses(role) || p.Inventory.Gives(role) {
			continue
		}
		const summary = "the assignments select by %s, and the inventory gives none"
		if at := p.Block.Inventory.Pos; len(others) > 0 && !p.Inventory.Has(role) {
			found.Add(invalidInventory, at, summary, attribute).
				Detail(`Its other columns are %s. Name one with columns = { %s = "TITLE" }, or add one.`, text.Some(others), role)
		} else {
			found.Add(matchesNobody, at, summary, attribute).Detail("No host matches that way. Fill in a column titled %q.", role)
		}
	}
	return found
}

// checkHosts reports the rows that get no profile, once for each cause.
func (p *Plan) checkHosts() (found diag.List) {
	names, first := map[string][]string{}, map[string]int{}
	for i, placed := range p.Placed {
		if host := p.Inventory.Hosts[i]; placed.Profile == "" {
			names[placed.Why], first[placed.Why] = append(names[placed.Why], host.Name), cmp.Or(first[placed.Why], host.Line)
		}
	}
	for why, hosts := range names {
		found.Add(hostUnassigned, p.Row(first[why]), "host %q is left unassigned: %s", hosts[0], why).
			Detail("No output gives a profile to %s: %s. Add a rule or a target that covers them, or correct the inventory.",
				text.Count(len(hosts), "host"), text.Some(hosts))
	}
	if rows := p.Inventory.Nameless; len(rows) > 0 {
		found.Add(hostUnassigned, p.Row(rows[0].Line), "this row is passed over: %s", rows[0].Cause).
			Detail("In all, no host could be read from %s.", text.Count(len(rows), "row"))
	}
	return found
}

// checkSpelling reports a group of the inventory that no rule names, and that seems to be meant for one that a rule does.
func (p *Plan) checkSpelling() (found diag.List) {
	held, named := map[string]bool{}, map[string]*tree.Node{}
	key := func(group string) string { return p.general.fold(trait{inventory.Groups, group}).text }
	for _, host := range p.Inventory.Hosts {
		for _, group := range host.Groups {
			held[key(group)] = true
		}
	}
	for _, block := range slices.Concat(p.Block.Rules, p.Block.Rings) {
		for _, group := range block.Body.Get("groups").Entries() {
			named[key(group.Text)] = group
		}
	}
	empty := slices.DeleteFunc(slices.Sorted(maps.Keys(named)), func(name string) bool { return held[name] })
	letters := func(name string) string { return strings.Join(strings.FieldsFunc(name, unicode.IsDigit), "") }
	for _, other := range slices.Sorted(maps.Keys(held)) {
		meant := strings.FieldsFunc(other, func(r rune) bool { return r == '|' || r == '\\' })
		for _, name := range empty[:min(len(empty), text.MostHints)] {
			if (text.OneSlip(name, other) && len(name) > 3 || strings.Contains(other, name)) && letters(name) != letters(other) {
				meant = append(meant, name)
			}
		}
		for _, name := range meant {
			if group := named[name]; group != nil && named[other] == nil && !found.Reports(matchesNobody, group.Pos) {
				found.Add(matchesNobody, group.Pos, "%s does not match the inventory's group %q", group, other).
					Detail("Its members fall to a later rule. Spell the two alike, or list both. With a gateway, case counts.")
			}
		}
	}
	return found
}

// mostContests bounds the pairs of rules whose profiles checkOrder compares. Those that share the most hosts come first.
const mostContests = 200

// checkOrder reports a rule that wins hosts from a later, plainly stricter one. A rule for everyone else is meant to lose.
// Without an inventory, any two groups may share a member.
func (p *Plan) checkOrder(outranks func(a, b *resolve.Profile) bool) (found diag.List) {
	shared := map[[2]int][]string{}
	contested := func(first, later int) bool {
		return !p.Rules[later].TakesAll() && p.Rules[first].Profile != p.Rules[later].Profile && !p.singlesOut(first, later)
	}
	for i, placed := range p.Placed {
		for _, later := range placed.Rules {
			if pair := [2]int{placed.Rules[0], later}; placed.Profile != "" && contested(pair[0], later) {
				shared[pair] = append(shared[pair], p.Inventory.Hosts[i].Name)
			}
		}
	}
	for later := 0; p.Inventory == nil && later < len(p.Rules); later++ {
		for first := range later {
			if p.Rules[first].Groups != nil && p.Rules[later].Groups != nil && contested(first, later) {
				shared[[2]int{first, later}] = nil
			}
		}
	}
	pairs := slices.SortedFunc(maps.Keys(shared), func(a, b [2]int) int {
		return cmp.Or(len(shared[b])-len(shared[a]), slices.Compare(a[:], b[:]))
	})
	compared := map[[2]string]bool{}
	for _, pair := range pairs {
		first, later := p.Block.Rules[pair[0]].Label, p.Block.Rules[pair[1]].Label
		names := [2]string{later.Text, first.Text}
		if _, known := compared[names]; !known && len(compared) < mostContests {
			compared[names] = outranks(p.Fleet.Profile(later.Text), p.Fleet.Profile(first.Text))
		}
		if !compared[names] || len(found) == text.MostHints {
			continue
		}
		const remedy = "The first match wins. Move the stricter rule up, unless that is meant."
		if hosts := shared[pair]; hosts != nil {
			found.Add(wrongOrder, first.Pos, "%s wins %s from the stricter %s", first, text.Count(len(hosts), "host"), later).
				Detail("Both rules match %s. %s", text.Some(hosts), remedy).See(later.Pos, "the later rule")
		} else {
			found.Add(wrongOrder, first.Pos, "%s wins anyone who is in both groups from the stricter %s", first, later).
				Detail(remedy).See(later.Pos, "the later rule").Severity(diag.Note)
		}
	}
	return found
}

// singlesOut reports whether a rule names each person or host, and gives them a descendant of a later rule's profile.
// That is how one member of a team is granted an exception, so the order is meant.
func (p *Plan) singlesOut(first, later int) bool {
	rule, team := p.Rules[first], p.Fleet.Profile(p.Rules[later].Profile).Source.Name
	return rule.Groups == nil && !rule.TakesAll() && !slices.ContainsFunc(traitsOf(rule.Selector), trait.isPattern) &&
		slices.ContainsFunc(p.Fleet.Profile(rule.Profile).Lineage(), func(a *resolve.Profile) bool { return a.Source.Name == team })
}

// Audiences returns who gets each profile. Profiles for which row gives one name are counted together.
func (p *Plan) Audiences(row func(profile string) string) map[string]*result.Audience {
	all := map[string]*result.Audience{}
	of := func(profile string) *result.Audience {
		name := row(profile)
		if all[name] == nil {
			if all[name] = (&result.Audience{Groups: []string{}}); p.Inventory != nil {
				all[name].Hosts = new(0)
			}
			if p.Inventory.Has(inventory.User) {
				all[name].People = new(0)
			}
		}
		return all[name]
	}
	for _, profile := range p.Fleet.Profiles {
		of(profile.Name)
	}
	for _, rule := range p.Rules {
		a := of(rule.Profile)
		a.Groups, a.Who = append(a.Groups, rule.Groups...), strings.TrimPrefix(a.Who+"; "+describe(rule.Selector), "; ")
	}
	counted := map[[2]string]bool{}
	for i, placed := range p.Placed {
		a := of(placed.Profile)
		*a.Hosts++
		// A row may name one person in several ways, so only a host's first user counts.
		if users := p.Inventory.Hosts[i].Users; len(users) > 0 {
			if id := [2]string{row(placed.Profile), strings.ToLower(users[0])}; !counted[id] {
				counted[id] = true
				*a.People++
			}
		}
	}
	return all
}

// Lookup says what the named host gets, or each host of the named user. Either name may be empty.
// system is that of a host for which the inventory gives none, or empty.
func (p *Plan) Lookup(name, user, system string) (found []result.Assignment) {
	var hosts []inventory.Host
	if i := p.Inventory.Find(name); i >= 0 {
		hosts = append(hosts, p.Inventory.Hosts[i])
	}
	if name == "" && p.Inventory != nil {
		hosts = lists.Filter(p.Inventory.Hosts, func(host inventory.Host) bool {
			return slices.ContainsFunc(host.Users, func(other string) bool { return strings.EqualFold(other, user) })
		})
	}
	unlisted := ""
	if hosts == nil {
		hosts, unlisted = []inventory.Host{{Name: name}}, "; it is not in the inventory, so none of its groups is known"
	}
	for _, host := range hosts {
		if user != "" {
			host.Users = append(slices.Clip(host.Users), user)
		}
		host.System = cmp.Or(host.System, catalog.System(system))
		placed := p.Place(host)
		a := result.Assignment{Host: host.Name, User: user, Profile: placed.Profile, Reason: placed.Why}
		if host.Name != "" {
			a.Ring = placed.Ring
		}
		if len(placed.Rules) > 0 {
			a.Place = p.Block.Rules[placed.Rules[0]].Label.Place()
		}
		if placed.Profile != "" {
			a.System, a.Reason = string(host.System), "it is the rule for everyone else"
			for _, t := range traitsOfHost(host) {
				if !p.Rules[placed.Rules[0]].TakesAll() && slices.Contains(p.rules.meeting(false, t), placed.Rules[0]) {
					a.Reason = "it is the first rule to match, by the " + t.String()
				}
			}
		}
		a.Reason += unlisted
		found = append(found, a)
	}
	return found
}
