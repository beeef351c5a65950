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
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	invalidEgress    = diag.Define("invalid-egress", diag.Error)
	egressNotAllowed = diag.Define("egress-not-allowed", diag.Error)
	egressLacksModel = diag.Define("egress-lacks-model", diag.Warning)
	egressSharedHost = diag.Define("egress-shared-host", diag.Warning)
	egressStopsFetch = diag.Define("egress-stops-webfetch", diag.Note)
)

func (r *reader) readEgress() {
	written := r.block.Get("egress")
	if written == nil {
		return
	}
	for _, entry := range written.Items {
		if fault := hostFault(entry.Text); fault != "" {
			r.Add(invalidEgress, entry.Pos, "%s cannot be an egress host", entry).Detail("%s", fault)
		}
	}
	r.Egress = tree.NewList(written.Origin)
	seen := map[string]bool{}
	for _, entry := range slices.Concat(written.Items, r.providerHosts()) {
		if canonical := canonicalHost(entry.Text); !seen[canonical] && hostFault(entry.Text) == "" {
			seen[canonical] = true
			r.Egress.Items = append(r.Egress.Items, tree.NewString(canonical, entry.Origin))
		}
	}
	r.checkEgress(r.profile.Fleet.Config.AllowedEgress)
}

func (r *reader) checkEgress(limit *tree.Node) {
	allowed := limit.Strings()
	for _, entry := range r.Egress.Items {
		if limit != nil && !catalog.HostCovered(allowed, entry.Text) {
			remedy := "Remove it"
			if entry.Derived != nil {
				remedy = "It comes with " + entry.Derived.Reason + ". Choose another"
			}
			r.Add(egressNotAllowed, entry.Pos, "%s is outside the fleet's allowed_egress", entry).
				Detail("%s, or ask the owners of the fleet block to allow it.", remedy).See(limit.Pos, "the limit")
		}
		if r.profile.Bypass() && isSharedHost(entry.Text) {
			r.Add(egressSharedHost, entry.Pos, "anyone can receive data at %s", entry).
				Detail("The proxy cannot tell your account there from a stranger's, and under bypass nobody reviews what is sent. " +
					"Use a mirror or a host of your own, or do that step outside the agent.")
		}
	}
}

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
		address, err := url.Parse(base.Text)
		if err != nil || address.Hostname() == "" {
			return
		}
		endpoint := net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), map[string]string{"http": "80"}[address.Scheme], "443"))
		if !slices.ContainsFunc(egress.Strings(), func(entry string) bool { return r.admits(entry, endpoint) }) {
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
	for _, entry := range egress.Strings() {
		name, port := catalog.SplitHost(entry)
		admitted := func(endpoint string) bool { return pattern.Overlap(name, endpoint) }
		if cmp.Or(port, "443") == "443" && slices.ContainsFunc(endpoints, admitted) {
			return
		}
	}
	r.Add(egressLacksModel, egress.Pos, "egress has no model endpoint").
		Detail("The client would never reach its model. Set provider, which adds the hosts, or add %s. "+
			"For a gateway, set %s in the managed env.", used.Endpoints[0], used.BaseURL)
}

// WebPorts are the ports that an entry without one admits in a container or a pod.
var WebPorts = []string{"80", "443"}

// admits reports whether an egress entry opens host:port in all of the profile's targets.
func (r *reader) admits(entry, endpoint string) bool {
	_, listed := catalog.SplitHost(entry)
	_, port := catalog.SplitHost(endpoint)
	anyPort := !r.profile.InImage()
	return catalog.HostCovers(entry, endpoint) && (listed != "" || anyPort || slices.Contains(WebPorts, port))
}
