package isolation

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Proxy is a company's proxy. The boundary's own proxy forwards the traffic that it allows there.
type Proxy struct {
	// Address is host:port, in canonical spelling.
	Address *tree.Node
	// Direct are the domains and addresses that are reached without it. A domain stands for its subdomains too.
	Direct []string
}

// URL spells the proxy as programs take it.
func (p *Proxy) URL() string { return "http://" + p.Address.Text }

// OutsidePorts returns the ports that the boundary's own proxy connects to, sorted.
func (i Isolation) OutsidePorts() (ports []string) {
	for _, host := range i.Egress.Strings() {
		// Of the hosts under a wildcard, some may go by the company's proxy and some round it.
		name, _ := catalog.SplitHost(host)
		if i.Proxy != nil && !slices.ContainsFunc(i.Proxy.Direct, func(domain string) bool { return inDomain(name, domain) }) {
			ports = append(ports, Ports(i.Proxy.Address.Text)...)
		}
		if i.Proxy == nil || slices.ContainsFunc(i.Proxy.Direct, func(domain string) bool { return exempts(domain, host) }) {
			ports = append(ports, Ports(host)...)
		}
	}
	return lists.SortedSet(ports)
}

func (r *reader) readProxy() {
	written := r.block.Get("proxy")
	if written == nil {
		if own := r.profile.Source.Isolation.Get("direct"); own != nil {
			r.Add(isolationUnused, own.Pos, "direct does nothing without proxy").Detail("Every host is reached directly already.")
		}
		return
	}
	address, fault := proxyAddress(written.Text)
	if fault != "" {
		// The value is not quoted: it may well hold a password.
		r.Add(invalidIsolation, written.Pos, "this is not the address of a proxy").Detail("%s", fault)
		return
	}
	r.Proxy = &Proxy{Address: tree.NewString(address, written.Origin)}
	if limit := r.profile.Fleet.Config.AllowedEgress; limit != nil && !catalog.HostCovered(limit.Strings(), address) {
		r.Add(egressNotAllowed, written.Pos, "the proxy %s is outside the fleet's allowed_egress", address).
			Detail("It receives all that the agent sends. Ask the owners of the fleet block to allow it.").See(limit.Pos, "the limit")
	}
	for _, entry := range r.block.Get("direct").Entries() {
		name, port := catalog.SplitHost(entry.Text)
		if port != "" || strings.Contains(name, "*") || hostFault(entry.Text) != "" {
			r.Add(invalidIsolation, entry.Pos, "%s is not valid in direct", entry).
				Detail(`Write one address, or a domain such as "corp.example.com", which covers its subdomains too. Leave out the port.`)
			continue
		}
		r.Proxy.Direct = append(r.Proxy.Direct, name)
	}
}

// proxyAddress reads [http://]HOST[:PORT][/], or says why it cannot.
func proxyAddress(written string) (address, fault string) {
	host := strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(written), "http://"), "/")
	switch {
	case strings.Contains(host, "@"):
		return "", "A password would be written into the build. Have the proxy admit these machines by their address."
	case host == "" || strings.ContainsAny(host, "/*?#"):
		return "", `Write one host that speaks plain HTTP, as in "http://proxy.example.com:3128". TLS passes through it in tunnels.`
	}
	name, port := catalog.SplitHost(host)
	return net.JoinHostPort(name, cmp.Or(port, "80")), hostFault(host)
}

// Unproxied returns the first egress host that this value of NO_PROXY would let programs reach without the proxy, or nil.
// Programs read that variable differently, so an entry counts if any common program would match it.
func (i Isolation) Unproxied(noProxy string) *tree.Node {
	entries := strings.FieldsFunc(noProxy, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	return lists.Find(i.Egress.Entries(), func(host *tree.Node) bool {
		return !IsLocalHost(host.Text) && slices.ContainsFunc(entries, func(entry string) bool { return exempts(entry, host.Text) })
	})
}

// exempts reports whether an entry of NO_PROXY or of direct may match a host.
func exempts(entry, host string) bool {
	name, _ := catalog.SplitHost(host)
	if network, err := netip.ParsePrefix(entry); err == nil {
		address, _ := Address(name)
		return network.Contains(address)
	}
	domain, only := catalog.SplitHost(strings.TrimLeft(entry, "*."))
	samePort := only == "" || slices.Contains(Ports(host), only)
	return entry == "*" || samePort && (inDomain(name, domain) || catalog.HostCovers(name, domain))
}
