package audit

import (
	"cmp"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/floor"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/secret"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// named is a cell's value for a list of names: the names if they are few, and otherwise their number.
func named(names []string, noun string) string {
	switch {
	case len(names) == 0:
		return "none"
	case len(names) > 3 || names[0] == "none":
		return text.Count(len(names), noun)
	}
	return strings.Join(names, ", ")
}

func (s subject) servers() result.Cell {
	started := s.view.StartedServers()
	names, first := lists.Map(started, func(server tree.Field) string { return server.Name }), lists.First(started).Value
	described := lists.Map(started, func(server tree.Field) string {
		return server.Name + " (" + secret.Mask(server.Value.Get(catalog.ServerNeeds(server.Value)).Str()) + ")"
	})
	value, list := named(names, "server"), listed("Servers", described)
	switch allowed := s.view.AllowedServers(); {
	case s.view.ShutsOutOwnServers():
		return s.cell(result.Closed, value, cmp.Or(first, s.MCP), list, "People's own settings can add no other.")
	case allowed != nil && s.view.Discards(catalog.KeyAllowedServers):
		return s.cell(result.Partial, value+", and an allowlist", allowed, list, "People can add those that the allowlist admits.")
	}
	return s.cell(result.Open, value+", unlocked", first, list, "People can add any other.")
}

func (s subject) plugins() result.Cell {
	enabled := catalog.EnabledPlugins(s.Managed)
	names, first := lists.Map(enabled, func(plugin tree.Field) string { return plugin.Name }), lists.First(enabled).Value
	value, list := named(names, "plugin"), listed("Plugins", names)
	switch limit := s.view.MarketplaceLimit(); {
	case limit == nil:
		return s.cell(result.Open, value+", unlocked", first, list, "People can add plugins from any marketplace.")
	case limit.IsEmpty():
		return s.cell(result.Closed, value, cmp.Or(first, limit), list, "People can add no marketplace.")
	default:
		return s.cell(result.Partial, value, cmp.Or(first, limit), list,
			"People can add others from "+text.Count(len(limit.Items), "listed marketplace")+".")
	}
}

func (s subject) provider() result.Cell {
	provider, chosen, url := s.view.Endpoint()
	if named := s.Isolation.Get("provider"); named != nil && chosen == nil {
		provider, chosen = catalog.ProviderNamed(named.Text), named
	}
	value, where := provider.Name, "Prompts and code go there."
	if url != nil {
		value, where = value+", by a gateway", "Prompts and code go to "+secret.Mask(url.Text)+"."
	}
	if s.boundary.Enforced() {
		return s.cell(result.Closed, value, cmp.Or(url, chosen), where, "The boundary admits only its listed hosts.")
	}
	if allowed := s.view.Managed().Get(catalog.KeyProviders); allowed != nil {
		return s.cell(result.Closed, value, cmp.Or(url, chosen, allowed), where, listed("The client starts only with", allowed.Strings()))
	}
	return s.cell(result.Partial, value, cmp.Or(url, chosen), where,
		"A person can still set any provider variable that the profile leaves unset.")
}

func (s subject) telemetry() result.Cell {
	t := s.view.Telemetry()
	if len(t.Signals) == 0 {
		return s.cell(result.Open, "off", t.Switch, "The profile exports nothing to a collector of your own.")
	}
	cell := s.cell(result.Partial, strings.Join(t.Signals, ", "), t.Switch, listed("Sent to", t.Endpoints),
		listed("Events include", t.Contents), "The client reports this about itself. It blocks nothing.")
	cell.Detail = secret.Mask(cell.Detail)
	return cell
}

// sideDoors lists the additions allowed by an approved fragment or by delegate. Exceptions have a table of their own.
func (s subject) sideDoors() result.Cell {
	allowances := floor.Allowances(s.Profile)
	if len(allowances) == 0 {
		return s.cell(result.Closed, "none", nil, "It opens no side door of a floor.")
	}
	route := func(a floor.Allowance) string { return cmp.Or(a.Fragment, "delegate") }
	var routes, sentences []string
	for _, alike := range lists.Group(allowances, route) {
		keys := lists.Unique(lists.Map(alike, func(a floor.Allowance) string { return a.Key }))
		routes, sentences = append(routes, route(alike[0])), append(sentences, listed("By "+route(alike[0]), keys))
	}
	return s.cell(result.Partial, named(routes, "fragment"), allowances[0].Value, sentences...)
}

// destinations lists where the profile sends data on any of its systems, with each setting that names the place.
func destinations(systems []subject) []result.Destination {
	var found []result.Destination
	add := func(s subject, address, by string, value *tree.Node) {
		found = append(found, result.Destination{Address: secret.Mask(address), By: by, Place: s.cell("", "", value).Place})
	}
	for _, s := range systems {
		for _, d := range s.View(s.view.System(), resolve.Snippets...).Destinations() {
			if d.Value != nil || s.Isolation.Get("provider") == nil { // that provider's hosts are in egress
				add(s, d.Address, d.Key, d.Value)
			}
		}
		for _, host := range s.boundary.Egress.Entries() {
			add(s, host.Text, "isolation.egress", host)
		}
		if proxy := s.boundary.Proxy; proxy != nil {
			add(s, proxy.URL(), "isolation.proxy", proxy.Address)
		}
	}
	key := func(d result.Destination) [2]string { return [2]string{d.Address, d.By} }
	return append([]result.Destination{}, lists.UniqueBy(found, key)...)
}

// sendsTo sums the destinations up. Its detail has them all, however many they are.
func sendsTo(p *resolve.Profile, all []result.Destination) result.Cell {
	places := len(lists.Count(all, func(d result.Destination) string { return d.Address }))
	described := lists.Map(all, func(d result.Destination) string { return d.Address + " (" + d.By + ")" })
	return result.Cell{
		Value: text.Count(places, "place"), Level: result.Partial, Place: p.Source.Place(),
		Detail: strings.Join(described, ", ") + ". Egress says what else commands can reach.",
	}
}
