package audit

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/secret"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// bans lists each ban once for each set of gaps that it has, with the profiles that have those.
func bans(rows []row) []result.Ban {
	all := []result.Ban{}
	for _, r := range rows {
		for _, ban := range r.bans {
			i := slices.IndexFunc(all, func(b result.Ban) bool { return b.Place == ban.Place && slices.Equal(b.Gaps, ban.Gaps) })
			if i < 0 {
				i, all = len(all), append(all, ban)
			}
			all[i].Profiles = append(all[i].Profiles, r.Name)
		}
	}
	slices.SortStableFunc(all, func(a, b result.Ban) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// bansOf describes a profile's bans. A gap that only some of its systems have names them.
func bansOf(systems []subject) (all []result.Ban) {
	held := lists.FlatMap(systems, subject.HeldBans)
	for _, ban := range lists.UniqueBy(held, func(b resolve.Ban) result.Place { return b.Body.Place() }) {
		described := result.Ban{Name: ban.Name, Reason: secret.Mask(ban.Reason()), Place: ban.Body.Place()}
		entries := lists.FlatMap([]string{"commands", "hosts", "mcp"}, ban.Entries)
		described.Entries = lists.Map(tree.Texts(entries), secret.Mask)
		where := map[string][]string{}
		for _, s := range systems {
			for _, gap := range s.banGaps(ban) {
				if where[gap] = append(where[gap], s.System.Name()); len(where[gap]) == 1 {
					described.Gaps = append(described.Gaps, gap)
				}
			}
		}
		for i, gap := range described.Gaps {
			if len(where[gap]) < len(systems) {
				described.Gaps[i] = "On " + text.Series(where[gap], "and") + ": " + gap
			}
		}
		all = append(all, described)
	}
	return all
}

// banGaps says where a ban cannot hold on the subject's system.
func (s subject) banGaps(ban resolve.Ban) (gaps []string) {
	isIt := func(b resolve.Ban) bool { return b.Body.Pos == ban.Body.Pos }
	if !slices.ContainsFunc(s.HeldBans(), isIt) {
		return []string{"The ban does not apply."}
	} else if !slices.ContainsFunc(s.Bans, isIt) {
		return []string{"An exception lifts it."}
	}
	add := func(applies bool, gap string) {
		if applies {
			gaps = append(gaps, gap)
		}
	}
	commands, hosts, sandbox := len(ban.Entries("commands")) > 0, len(ban.Entries("hosts")) > 0, s.view.Sandbox()
	onHost := hosts && !s.boundary.Enforced()
	add(commands && len(s.view.Guards()) == 0, "There is no guard, so another spelling of a command, such as sh -c, gets past the rules.")
	add(commands, "A script, a hook or another program can do what a banned command does.")
	add(onHost && !sandbox.On(), "There is no sandbox, so a script can reach a banned host.")
	add(onHost && sandbox.On() && (len(sandbox.Exits()) > 0 || sandbox.MayLeave() || len(s.gaps()) > 0),
		"What leaves the sandbox, such as an excluded command, can reach a banned host.")
	add(onHost, "Hooks and MCP servers' own programs run outside the sandbox, and can reach a banned host.")
	add(len(ban.Entries("mcp")) > 0 && !s.view.ShutsOutOwnServers(), "A person can add a banned server under another name or address.")
	add(len(s.unsealed) > 0, unsealedCaveat)
	return gaps
}
