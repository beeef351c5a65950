package resolve

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/check"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// BanSettings returns the managed settings that bans stand for, beside the documents d. The sandbox's part is there if d has it on.
func BanSettings(bans []Ban, d Documents) (settings *tree.Node) {
	add := func(key string, entries ...*tree.Node) {
		settings = settings.Set(key, tree.NewList(entries[0].Origin, append(settings.Lookup(key).Entries(), entries...)...))
	}
	view := d.View(catalog.AnySystem, Snippets...)
	var asks []*permission.Rule
	if len(bans) > 0 {
		parse := func(written string) *permission.Rule { return permission.ParseRule(written, permission.Ask) }
		asks = lists.Map(view.Written(catalog.KeyAsk).Strings(), parse)
	}
	for _, ban := range bans {
		for _, command := range ban.Entries("commands") {
			add(catalog.KeyDeny, commandRules(command, asks)...)
		}
		for _, host := range ban.Hosts() {
			add(catalog.KeyDeny, tree.NewString("WebFetch(domain:"+host.Text+")", host.Origin))
			add(catalog.KeyDeniedServers, serversAt("*://"+host.Text+"/*", host.Origin)...)
			if view.Sandbox().On() {
				add(catalog.KeyDeniedDomains, host)
			}
		}
		for _, server := range ban.Entries("mcp") {
			if strings.Contains(server.Text, "://") {
				add(catalog.KeyDeniedServers, serversAt(server.Text, server.Origin)...)
			} else {
				add(catalog.KeyDeniedServers, catalog.ListByName(server.Text, server.Origin))
			}
		}
		for _, server := range view.Servers() {
			argv := append([]string{server.Value.Get("command").Str()}, server.Value.Get("args").Strings()...)
			if argv[0] != "" && ban.ForGuard().Stops(argv) {
				add(catalog.KeyDeniedServers, catalog.ListByCommand(argv, ban.Because(ban.Body)))
			}
		}
	}
	return settings
}

// commandRules returns the deny rules for a banned command.
// The client tries rules that spell a command out before any wildcard, so such an ask rule needs a deny rule of its own.
func commandRules(command *tree.Node, asks []*permission.Rule) []*tree.Node {
	rules := []string{"Bash(" + command.Text + ")", "PowerShell(" + command.Text + ")"}
	deny := permission.ParseRule(rules[0], permission.Deny)
	for _, ask := range asks {
		if ask.Literal() != "" && ask.Softens(deny) != nil {
			rules = append(rules, "Bash("+ask.Literal()+")")
		}
	}
	return tree.NewStrings(command.Origin, rules...).Items
}

// serversAt returns the entries that deny the servers at a pattern for URLs. One that names no port stands for every port.
func serversAt(listed string, origin tree.Origin) []*tree.Node {
	entries := []*tree.Node{catalog.ListByURL(listed, origin)}
	scheme, rest, _ := strings.Cut(listed, "://")
	host, _, _ := strings.Cut(rest, "/")
	if _, port := catalog.SplitHost(host); port == "" {
		entries = append(entries, catalog.ListByURL(scheme+"://"+host+":*"+cmp.Or(rest[len(host):], "/*"), origin))
	}
	return entries
}

// deriveBans writes the bans into the settings, and warns of the hosts and servers that the profile grants in vain.
func (p *Profile) deriveBans() {
	if p.Bans = p.standingBans(); len(p.Bans) == 0 {
		return
	}
	p.BannedHosts = lists.FlatMap(p.Bans, Ban.Hosts)
	p.Managed = catalog.Root().Merge(p.Managed, BanSettings(p.Bans, p.Documents))
	view := p.View(p.System, Snippets...)
	overrule := func(at tree.Pos, what string, ban *tree.Node) {
		if check.IsBanned(ban) {
			p.derived.Add(check.Banned, at, "%s is banned", what).See(ban.Pos, "the ban").
				Detail("The grant does nothing while this stands: %s", ban.Derived.Reason)
		}
	}
	for _, host := range slices.Concat(p.Isolation.Get("egress").Entries(), view.Written(catalog.KeyAllowedDomains).Entries()) {
		overrule(host.Pos, "the host "+host.String(), p.BanOn(host.Text))
	}
	p.noteBannedUses(view)
	for _, server := range view.Servers() {
		overrule(server.At, fmt.Sprintf("the MCP server %q", server.Name), view.ServerBlock(catalog.ServerName(server.Name)))
	}
}

// noteBannedUses warns of the profile's own hooks and addresses that use what is banned, since the ban does not stop those.
func (p *Profile) noteBannedUses(view *client.View) {
	note := func(at tree.Pos, what string, ban *tree.Node) {
		p.derived.Add(check.Banned, at, "%s uses what is banned", what).See(ban.Pos, "the ban").
			Detail("The ban stops only the agent's own calls, so change this too.")
	}
	for _, ban := range p.Bans {
		guards := guard.Config{Bans: []guard.Ban{ban.ForGuard()}, Sandboxed: true} // hosts are found below
		for _, hook := range view.DefinedHooks() {
			line := strings.Join(append([]string{hook.Command().Str()}, hook.Get("args").Strings()...), " ")
			if guards.Judge(guard.Call{Tool: "Bash", Command: line}).Action == guard.Block {
				note(hook.Pos, "this hook", ban.Body)
			}
		}
	}
	for _, d := range view.Destinations() {
		host, _ := catalog.HostOf(d.Address)
		isServer := strings.HasPrefix(d.Key, "mcp") || strings.HasPrefix(d.Key, catalog.KeyManagedServers)
		if ban := p.BanOn(host); ban != nil && d.Value != nil && !isServer && d.Key != client.SandboxedCommands {
			note(d.Value.Pos, d.Key, ban)
		}
	}
}
