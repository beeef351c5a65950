package resolve

import (
	"cmp"
	"net"
	"net/url"
	"slices"

	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/host"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	invalidEgress    = diag.Define("invalid-egress", diag.Error)
	egressNotAllowed = diag.Define("egress-not-allowed", diag.Error)
	egressLacksModel = diag.Define("egress-lacks-model", diag.Warning)
	egressSharedHost = diag.Define("egress-shared-host", diag.Warning)
)

// Egress returns the list of every host that the agent may reach: the valid entries of egress in
// canonical spelling, then the provider's, each once. It is nil if the profile writes no egress.
func (p *Profile) Egress() *tree.Node {
	written := p.Isolation.Get("egress")
	if written == nil {
		return nil
	}
	egress, seen := tree.NewList(written.Origin), map[string]bool{}
	for _, entry := range slices.Concat(written.Items, p.providerHosts()) {
		if canonical := host.Canonical(entry.Text); !seen[canonical] && host.Fault(entry.Text) == "" {
			seen[canonical] = true
			egress.Items = append(egress.Items, tree.NewString(canonical, entry.Origin))
		}
	}
	return egress
}

func (p *Profile) checkEgress(limit *tree.Node) {
	valid := true
	for _, entry := range p.Isolation.Get("egress").Entries() {
		if fault := host.Fault(entry.Text); fault != "" {
			p.final.Add(invalidEgress, entry.Pos, "%s cannot be an egress host", entry).Detail("%s", fault)
			valid = false
		}
	}
	egress, allowed := p.Egress(), limit.Strings()
	for _, entry := range egress.Entries() {
		if limit != nil && !host.Covered(allowed, entry.Text) {
			remedy := "Remove it"
			if entry.Derived != "" {
				remedy = "It comes with " + entry.Derived + ". Choose another"
			}
			p.final.Add(egressNotAllowed, entry.Pos, "%s is outside the fleet's allowed_egress", entry).
				Detail("%s, or ask the owners of the fleet block to allow it.", remedy).See(limit.Pos, "the limit")
		}
		if p.Isolation.Get("bypass").IsTrue() && host.Shared(entry.Text) {
			p.final.Add(egressSharedHost, entry.Pos, "anyone can receive data at %s", entry).
				Detail("The proxy cannot tell your account there from a stranger's, and under bypass nobody reviews what is sent. Use a mirror or a host of your own, or do that step outside the agent.")
		}
	}
	if egress != nil && valid && !p.final.Has(diag.Error) {
		p.checkModelEndpoint(egress)
	}
}

func (p *Profile) checkModelEndpoint(egress *tree.Node) {
	used := p.provider()
	if base := p.Managed.Get("env", used.BaseURL); base != nil {
		address, err := url.Parse(base.Text)
		if err != nil || address.Hostname() == "" {
			return
		}
		endpoint := net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), map[string]string{"http": "80"}[address.Scheme], "443"))
		if !slices.ContainsFunc(egress.Strings(), func(entry string) bool { return p.admits(entry, endpoint) }) {
			p.final.Add(egressLacksModel, egress.Pos, "egress lacks %s, where %s points", endpoint, used.BaseURL).
				Detail("The client would never reach its model. Add %q.", endpoint).See(base.Pos, "the endpoint")
		}
		return
	}
	passed := p.Isolation.Get("env")
	if passed.Find(used.BaseURL) != nil {
		return // the endpoint is chosen at run time
	}
	endpoints := used.Endpoints
	for _, other := range providers() {
		if passed.Find(other.Switch) != nil {
			endpoints = slices.Concat(endpoints, other.Endpoints)
		}
	}
	for _, entry := range egress.Strings() {
		name, port := host.Split(entry)
		if cmp.Or(port, "443") == "443" && slices.ContainsFunc(endpoints, func(endpoint string) bool { return pattern.Overlap(name, endpoint) }) {
			return
		}
	}
	p.final.Add(egressLacksModel, egress.Pos, "egress has no model endpoint").
		Detail("The client would never reach its model. Set provider, which adds the hosts, or add %s. For a gateway, set %s in the managed env.", used.Endpoints[0], used.BaseURL)
}

// WebPorts are the ports that an entry without one admits in a container or a pod.
var WebPorts = []string{"80", "443"}

// admits reports whether an egress entry opens host:port in all of the profile's targets.
func (p *Profile) admits(entry, endpoint string) bool {
	_, listed := host.Split(entry)
	_, port := host.Split(endpoint)
	anyPort := !p.HasTarget(TargetContainer) && !p.HasTarget(TargetKubernetes)
	return host.Covers(entry, endpoint) && (listed != "" || anyPort || slices.Contains(WebPorts, port))
}
