package client

import (
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Reach is where sandboxed commands may connect.
type Reach struct {
	// Listed is the sandbox's own list of hosts, or nil.
	Listed *tree.Node
	// Hosts are its entries, then those that WebFetch allow rules add.
	Hosts []string
	// Everything is the entry or the rule that admits every host, or nil.
	Everything *tree.Node
	// More is set if sandbox.network.allow admits further requests.
	More bool
	// Locked is set if a person's own settings cannot add hosts.
	Locked bool
}

// Reach returns the hosts that the sandbox admits.
func (s Sandbox) Reach() Reach {
	listed := s.view.Written(catalog.KeyAllowedDomains)
	r := Reach{
		Listed: listed, Hosts: listed.Strings(), Everything: listed.Find("*"),
		More: len(s.view.Written(catalog.KeyAllowRequests).Entries()) > 0, Locked: s.view.Discards(catalog.KeyAllowedDomains),
	}
	known := make(map[string]bool, len(r.Hosts))
	for _, host := range r.Hosts {
		known[host] = true
	}
	for _, rule := range s.view.Written(catalog.KeyAllow).Entries() {
		host, named := catalog.FetchedHost(rule.Str())
		loads := strings.HasSuffix(rule.Text, ")") && !strings.Contains(rule.Text, "://")
		if named && loads && !known[host] {
			if r.Hosts, known[host] = append(r.Hosts, host), true; host == "*" {
				r.Everything = rule
			}
		}
	}
	return r
}

// Admits reports whether sandboxed commands may connect to all that a host pattern names, without a prompt.
func (s Sandbox) Admits(host string) bool {
	return catalog.HostCovered(s.hosts(catalog.KeyAllowedDomains, catalog.KeyAllow), host) && !s.Refuses(host)
}

// Refuses reports whether the sandbox denies all that a host pattern names. A WebFetch deny rule for a domain binds it too.
func (s Sandbox) Refuses(host string) bool {
	return catalog.HostCovered(s.hosts(catalog.KeyDeniedDomains, catalog.KeyDeny), host)
}

// Refusal returns an entry of the sandbox's own list of denied hosts that covers a host, or nil.
func (s Sandbox) Refusal(host string) *tree.Node {
	denied := s.view.Written(catalog.KeyDeniedDomains).Entries()
	return lists.Find(denied, func(entry *tree.Node) bool { return catalog.HostCovers(entry.Str(), host) })
}

// hosts returns the entries of a list of hosts, and those of the WebFetch rules beside it, from the scopes that count.
func (s Sandbox) hosts(list, rules string) (hosts []string) {
	for _, scope := range catalog.StrongestFirst {
		if scope != catalog.Managed && s.view.Discards(list) {
			continue
		}
		hosts = append(hosts, s.view.of(scope).Lookup(list).Strings()...)
		for _, rule := range s.view.RuleSource(scope).Lookup(rules).Strings() {
			if host, named := catalog.FetchedHost(rule); named {
				hosts = append(hosts, host)
			}
		}
	}
	return hosts
}

// FetchAllowDoesMore reports whether a WebFetch allow rule may still count where an ask rule covers it:
// it opens a sandbox to its host, and one setting lets it skip the prompt.
func (v *View) FetchAllowDoesMore() bool {
	return v.Written(catalog.KeySandbox) != nil || v.Written("permissions.webFetchAllowRulesSkipAsk").IsTrue()
}

// BlocksSockets reports whether sandboxed commands reach no Unix socket at all.
func (s Sandbox) BlocksSockets() bool {
	return !s.view.Written("sandbox.network.allowAllUnixSockets").IsTrue() &&
		len(s.view.Written("sandbox.network.allowUnixSockets").Entries()) == 0
}

// Connection is what happens to a sandboxed command's request to a host.
type Connection int

// The outcomes of a request.
const (
	MayConnect    Connection = iota // it is admitted, or the settings do not tell
	NeedsApproval                   // the host is in no list, and the client asks about it
	Unlisted                        // the host is in no list, and nobody can approve it
	Refused                         // a deny entry names the host
)

// Connection returns the outcome of a request to "HOST:PORT" in a mode.
func (s Sandbox) Connection(host string, mode catalog.Mode) Connection {
	network := s.view.Written("sandbox.network")
	switch {
	case network.Get("httpProxyPort") != nil: // that proxy decides
		return MayConnect
	case s.Refuses(host):
		return Refused
	case s.Admits(host) || len(network.Get("allow").Entries())+len(network.Get("ask").Entries()) > 0:
		return MayConnect
	case s.view.Discards(catalog.KeyAllowedDomains) || s.view.anyScope("sandbox.network.strictAllowlist", "true") != nil:
		return Unlisted
	case mode == catalog.Bypass:
		return MayConnect
	}
	return NeedsApproval
}

// FetchCheckHost returns the host that WebFetch must reach before any other, on every provider, or "" if there is none.
func (v *View) FetchCheckHost() string {
	if v.Written(catalog.KeySkipFetchCheck).IsTrue() {
		return ""
	}
	return catalog.ProviderNamed(catalog.DefaultProvider).Hosts[0]
}
