package resolve

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/check"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// BanKey is the member of a drop that names bans, and the source of the values that are derived from one.
const BanKey = check.BanSource

// Ban is a ban block. Bans are never merged into a profile's documents, so no descendant can change one.
type Ban struct {
	Name string
	Body *tree.Node
	// Lifter is the profile whose exceptions can lift it: the one that holds it, or the approver of its fragment.
	Lifter *Profile
}

// Reason returns the ban's reason on one line.
func (b Ban) Reason() string { return strings.Join(strings.Fields(b.Body.Get("reason").Str()), " ") }

// Because returns the origin of the values that are derived from a part of the ban.
func (b Ban) Because(part *tree.Node) tree.Origin {
	origin := part.Because(fmt.Sprintf("ban %q: %s", b.Name, b.Reason()))
	origin.Derived.From, origin.Derived.Entry = BanKey, tree.NewString(b.Name, origin).String()
	return origin
}

// Entries returns the valid entries of commands, hosts or mcp. Hosts are in lower case.
func (b Ban) Entries(list string) (valid []*tree.Node) {
	for _, entry := range b.Body.Get(list).Entries() {
		if written := entry.Text; banFault(list, written) == "" {
			if list == "hosts" {
				written = bannedHost(written)
			}
			valid = append(valid, tree.NewString(written, b.Because(entry)))
		}
	}
	return valid
}

// Hosts returns the banned hosts as the sandbox spells them: each name, and then its subdomains.
func (b Ban) Hosts() (patterns []*tree.Node) {
	for _, host := range b.Entries("hosts") {
		if patterns = append(patterns, host); !isAddress(host.Text) {
			patterns = append(patterns, tree.NewString("*."+host.Text, host.Origin))
		}
	}
	return patterns
}

// ForGuard returns what the guard enforces of the ban.
func (b Ban) ForGuard() guard.Ban {
	texts := func(list string) []string { return tree.Texts(b.Entries(list)) }
	return guard.Ban{Name: b.Name, Reason: b.Reason(), Commands: texts("commands"), Hosts: texts("hosts")}
}

// HeldBans returns the bans of the profile and its ancestors, whatever exceptions lift. p may be nil.
func (p *Profile) HeldBans() (bans []Ban) {
	for _, holder := range p.Lineage() {
		for _, floor := range holder.Floors {
			for _, ban := range floor.Bans.Members() {
				bans = append(bans, Ban{ban.Name, ban.Value, cmp.Or(floor.Approver, holder)})
			}
		}
	}
	return lists.UniqueBy(bans, func(b Ban) *tree.Node { return b.Body })
}

// standingBans returns the bans that no exception lifts, and reports a drop that names none.
func (p *Profile) standingBans() []Ban {
	if len(p.Exceptions) == 0 {
		return p.HeldBans()
	}
	// A ban in an on block is there on only some systems.
	names := lists.Map(lists.FlatMap(p.EveryForm(), (*Profile).HeldBans), func(b Ban) string { return b.Name })
	for _, e := range p.Exceptions {
		dropped := e.Drop.Get(BanKey)
		if dropped != nil && len(dropped.Strings()) == 0 {
			p.ExceptionFaults.Add(invalidDrop, dropped.Pos, "a ban is dropped by its name").Key(BanKey).Detail(`Write ban = ["NAME"].`)
		}
		for _, name := range tree.Missing(tree.NewList(e.Origin, dropped.Entries()...), tree.NewStrings(e.Origin, names...)) {
			p.ExceptionFaults.Add(invalidDrop, name.Pos, "there is no ban %s to drop", name).Key(BanKey).
				Detail("If the ban has ended, remove this too. %s", text.Suggest(name.Text, names))
		}
	}
	return slices.DeleteFunc(p.HeldBans(), func(b Ban) bool {
		lifts := func(e Exception) bool { return e.Holder == b.Lifter && e.Drop.Get(BanKey).Find(b.Name) != nil }
		return slices.ContainsFunc(p.Exceptions, lifts)
	})
}

// BanOn returns the one of BannedHosts that covers all of a host pattern, or nil.
func (p *Profile) BanOn(host string) *tree.Node {
	return lists.Find(p.BannedHosts, func(banned *tree.Node) bool { return catalog.HostCovers(banned.Text, host) })
}
