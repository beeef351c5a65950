package resolve

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// BanKey is the member of a drop that names bans, and the source of the values that are derived from one.
const BanKey = "ban"

// Ban is a ban block. Bans are never merged into a profile's documents, so no descendant can change one.
type Ban struct {
	Name string
	Body *tree.Node
	// Lifter is the profile whose exceptions can lift it: the one that holds it, or the approver of its fragment.
	Lifter *Profile
}

// IsBanned reports whether the value is derived from a ban.
func IsBanned(value *tree.Node) bool {
	return value != nil && value.Derived != nil && value.Derived.From == BanKey
}

// Because returns the origin of the values that are derived from a part of the ban.
func (b Ban) Because(part *tree.Node) tree.Origin {
	origin := part.Because(fmt.Sprintf("ban %q: %s", b.Name, b.Body.Get("reason").Str()))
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
	texts := func(list string) []string { return tree.NewList(tree.Origin{}, b.Entries(list)...).Strings() }
	reason := strings.Join(strings.Fields(b.Body.Get("reason").Str()), " ")
	return guard.Ban{Name: b.Name, Reason: reason, Commands: texts("commands"), Hosts: texts("hosts")}
}

// HeldBans returns the bans of the profile and its ancestors, whatever exceptions lift. p may be nil.
func (p *Profile) HeldBans() (bans []Ban) {
	for _, holder := range p.Lineage() {
		for _, floor := range holder.Floors {
			for _, ban := range floor.Bans.Members() {
				if !slices.ContainsFunc(bans, func(b Ban) bool { return b.Body == ban.Value }) {
					bans = append(bans, Ban{ban.Name, ban.Value, cmp.Or(floor.Approver, holder)})
				}
			}
		}
	}
	return bans
}

// standingBans returns the bans that no exception lifts, and reports a drop that names none.
func (p *Profile) standingBans() []Ban {
	held := p.HeldBans()
	var names []string
	for _, ban := range held {
		names = append(names, ban.Name)
	}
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
	return slices.DeleteFunc(held, func(b Ban) bool {
		lifts := func(e Exception) bool { return e.Holder == b.Lifter && e.Drop.Get(BanKey).Find(b.Name) != nil }
		return slices.ContainsFunc(p.Exceptions, lifts)
	})
}

// BanSettings returns the managed settings that bans stand for, beside the documents d. The sandbox's part is there if d has it on.
func BanSettings(bans []Ban, d Documents) (settings *tree.Node) {
	add := func(key string, entries ...*tree.Node) {
		if len(entries) > 0 {
			settings = settings.Set(key, tree.NewList(entries[0].Origin, append(settings.Lookup(key).Entries(), entries...)...))
		}
	}
	view := d.View(catalog.AnySystem, Snippets...)
	for _, ban := range bans {
		for _, command := range ban.Entries("commands") {
			rule := "Bash(" + command.Text + ")"
			add(catalog.KeyDeny, tree.NewStrings(command.Origin, rule, "PowerShell("+command.Text+")").Items...)
			// The client tries rules that spell a command out before any wildcard, so such an ask rule would win.
			for _, written := range view.Written(catalog.KeyAsk).Strings() {
				ask := permission.ParseRule(written, permission.Ask)
				if ask.Literal() != "" && ask.Softens(permission.ParseRule(rule, permission.Deny)) != nil {
					add(catalog.KeyDeny, tree.NewString("Bash("+ask.Literal()+")", command.Origin))
				}
			}
			for _, server := range view.Servers() {
				argv := append([]string{server.Value.Get("command").Str()}, server.Value.Get("args").Strings()...)
				if argv[0] != "" && guard.Runs(argv, command.Text) {
					add(catalog.KeyDeniedServers, catalog.ListByCommand(argv, command.Origin))
				}
			}
		}
		for _, host := range ban.Hosts() {
			add(catalog.KeyDeny, tree.NewString("WebFetch(domain:"+host.Text+")", host.Origin))
			add(catalog.KeyDeniedServers, catalog.ListByURL("*://"+host.Text+"/*", host.Origin),
				catalog.ListByURL("*://"+host.Text+":*/*", host.Origin))
			if view.Sandbox().On() {
				add(catalog.KeyDeniedDomains, host)
			}
		}
		for _, server := range ban.Entries("mcp") {
			if strings.Contains(server.Text, "://") {
				add(catalog.KeyDeniedServers, catalog.ListByURL(server.Text, server.Origin))
			} else {
				add(catalog.KeyDeniedServers, catalog.ListByName(server.Text, server.Origin))
				add(catalog.KeyDeny, tree.NewString("mcp__"+catalog.ServerName(server.Text), server.Origin))
			}
		}
	}
	return settings
}

// deriveBans writes the bans into the settings, and warns of the hosts and servers that the profile grants in vain.
func (p *Profile) deriveBans() {
	if p.Bans = p.standingBans(); len(p.Bans) == 0 {
		return
	}
	p.Managed = catalog.Root().Merge(p.Managed, BanSettings(p.Bans, p.Documents))
	view := p.View(p.System, Snippets...)
	overrule := func(at tree.Pos, what string, ban *tree.Node) {
		if IsBanned(ban) {
			p.derived.Add(Banned, at, "%s is banned", what).See(ban.Pos, "the ban").
				Detail("The grant does nothing while this stands: %s", ban.Derived.Reason)
		}
	}
	for _, host := range slices.Concat(p.Isolation.Get("egress").Entries(), view.Written(catalog.KeyAllowedDomains).Entries()) {
		overrule(host.Pos, "the host "+host.String(), p.BanOn(host.Text))
	}
	for _, server := range view.Servers() {
		overrule(server.At, fmt.Sprintf("the MCP server %q", server.Name), view.ServerBlock(catalog.ServerName(server.Name)))
	}
}

// BannedHosts returns the Hosts of all of the profile's bans.
func (p *Profile) BannedHosts() (patterns []*tree.Node) {
	for _, ban := range p.Bans {
		patterns = append(patterns, ban.Hosts()...)
	}
	return patterns
}

// BanOn returns the one of BannedHosts that covers all of a host pattern, or nil.
func (p *Profile) BanOn(host string) *tree.Node {
	for _, banned := range p.BannedHosts() {
		if catalog.HostCovers(banned.Text, host) {
			return banned
		}
	}
	return nil
}
