package isolation

import (
	"cmp"
	"net"
	"net/url"
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/pattern"
)

// These checks find a host that the client itself needs, and that egress lacks.
var (
	egressLacksModel     = diag.Define("egress-lacks-model", diag.Warning)
	egressLacksCollector = diag.Define("egress-lacks-collector", diag.Warning)
	egressStopsFetch     = diag.Define("egress-stops-webfetch", diag.Note)
)

// checkFetch notes that WebFetch will fail if egress lacks the host that vets each URL, unless the tool is denied anyway.
func (r *reader) checkFetch() {
	host := r.view.FetchCheckHost()
	removesFetch := func(rule *permission.Rule) bool {
		return rule.Kind == permission.WholeTool && pattern.Overlap(rule.Tool, "WebFetch")
	}
	if host == "" || catalog.HostCovered(r.Egress.Strings(), host+":443") ||
		slices.ContainsFunc(r.profile.Evaluator(r.profile.System).Rules(permission.Deny), removesFetch) {
		return
	}
	r.Add(egressStopsFetch, r.Egress.Pos, "WebFetch will fail for every host, since egress lacks %s", host).Key(catalog.KeySkipFetchCheck).
		Detail("On every provider, it first asks there whether the host is safe. "+
			"Set %s = true in managed: egress still limits what it reaches.", catalog.KeySkipFetchCheck)
}

// checkCollectors warns of telemetry that cannot leave the boundary. The client drops it without a word.
func (r *reader) checkCollectors() {
	for _, collector := range r.view.Collectors() {
		switch endpoint := endpointOf(collector.Address); {
		case IsLocalHost(endpoint):
			r.Add(egressLacksCollector, r.Egress.Pos, "telemetry goes to %s, which the boundary keeps out of reach", endpoint).
				Detail("Unless a collector runs inside the boundary, these runs would go unrecorded. "+
					"Give this profile one on the network, and list it in egress.").See(collector.Endpoint.Pos, "the collector")
		case endpoint != "" && !r.admits(endpoint):
			r.Add(egressLacksCollector, r.Egress.Pos, "egress lacks %s, where telemetry goes", endpoint).
				Detail("These runs would go unrecorded. Add %q.", endpoint).See(collector.Endpoint.Pos, "the collector")
		}
	}
}

// checkModelEndpoints checks the provider in use, and any that is switched on beside it.
func (r *reader) checkModelEndpoints() {
	for _, provider := range catalog.Providers() {
		on := provider.Name == r.used.Name || provider.Name == r.named.Name || r.view.SwitchedOn(provider.Switch) != nil
		if on && provider.Joins(r.used) {
			r.checkModelEndpoint(provider)
		}
	}
}

func (r *reader) checkModelEndpoint(used catalog.Provider) {
	egress := r.Egress
	if base := r.view.Env().Get(used.BaseURL); base != nil {
		if endpoint := endpointOf(base.Text); endpoint != "" && !r.admits(endpoint) && !r.modelIsBanned(endpoint) {
			r.Add(egressLacksModel, egress.Pos, "egress lacks %s, where %s points", endpoint, used.BaseURL).
				Detail("The client would never reach its model. Add %q.", endpoint).See(base.Pos, "the endpoint")
		}
		return
	}
	passed := r.block.Get("env")
	if passed.Find(used.BaseURL) != nil {
		return // the endpoint is chosen at run time
	}
	endpoints := used.Endpoints
	for _, other := range catalog.Providers() {
		if passed.Find(other.Switch) != nil {
			endpoints = slices.Concat(endpoints, other.Endpoints)
		}
	}
	serves := func(entry string) bool {
		name, port := catalog.SplitHost(entry)
		admitted := func(endpoint string) bool { return pattern.Overlap(name, endpoint) }
		return cmp.Or(port, "443") == "443" && slices.ContainsFunc(endpoints, admitted)
	}
	if slices.ContainsFunc(egress.Strings(), serves) {
		return
	}
	for _, entry := range slices.Concat(r.block.Get("egress").Entries(), r.providerHosts()) {
		if serves(entry.Text) && r.modelIsBanned(entry.Text) {
			return
		}
	}
	r.Add(egressLacksModel, egress.Pos, "egress has no model endpoint").
		Detail("The client would never reach its model. Set provider, which adds the hosts, or add %s. "+
			"For a gateway, set %s in the managed env.", used.Endpoints[0], used.BaseURL)
}

// modelIsBanned reports, as a finding too, whether a ban keeps the model's host out of egress. Adding it there would not help.
func (r *reader) modelIsBanned(host string) bool {
	ban := r.profile.BanOn(canonicalHost(host))
	if ban != nil {
		r.Add(egressLacksModel, r.Egress.Pos, "a ban takes the model's host, %s, out of egress", host).See(ban.Pos, "the ban").
			Detail("The client would never reach its model. Narrow the ban, lift it with an exception, or use another provider.")
	}
	return ban != nil
}

// admits reports whether egress opens host:port in all of the profile's targets.
func (r *reader) admits(endpoint string) bool {
	_, port := catalog.SplitHost(endpoint)
	return slices.ContainsFunc(r.Egress.Strings(), func(entry string) bool {
		return catalog.HostCovers(entry, endpoint) && (!r.profile.InImage() || slices.Contains(Ports(entry), port))
	})
}

// endpointOf returns the host:port that a URL leads to, or "" if it has no host.
func endpointOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" {
		return ""
	}
	return net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), map[string]string{"http": "80"}[parsed.Scheme], "443"))
}
