package client

import (
	"net"
	"slices"
	"strings"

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
	listed := s.view.Written(KeyAllowedDomains)
	r := Reach{
		Listed: listed, Hosts: listed.Strings(), Everything: listed.Find("*"),
		More: len(s.view.Written("sandbox.network.allow").Entries()) > 0, Locked: s.view.Discards(KeyAllowedDomains),
	}
	known := make(map[string]bool, len(r.Hosts))
	for _, host := range r.Hosts {
		known[host] = true
	}
	for _, rule := range s.view.Written(KeyAllow).Entries() {
		host, named := FetchedHost(rule.Str())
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
	return HostCovered(s.hosts(KeyAllowedDomains, KeyAllow), host) && !s.Refuses(host)
}

// Refuses reports whether the sandbox denies all that a host pattern names. A WebFetch deny rule for a domain binds it too.
func (s Sandbox) Refuses(host string) bool {
	return HostCovered(s.hosts(KeyDeniedDomains, KeyDeny), host)
}

// hosts returns the entries of a list of hosts, and those of the WebFetch rules beside it, from the scopes that count.
func (s Sandbox) hosts(list, rules string) (hosts []string) {
	for _, scope := range StrongestFirst {
		if scope != Managed && s.view.Discards(list) {
			continue
		}
		hosts = append(hosts, s.view.of(scope).Lookup(list).Strings()...)
		for _, rule := range s.view.RuleSource(scope).Lookup(rules).Strings() {
			if host, named := FetchedHost(rule); named {
				hosts = append(hosts, host)
			}
		}
	}
	return hosts
}

// FetchedHost returns the host pattern that a WebFetch rule names. Allowing the rule also opens the sandbox to that host.
func FetchedHost(rule string) (host string, named bool) {
	if host, named = strings.CutPrefix(rule, "WebFetch(domain:"); !named {
		return "", false
	}
	return strings.TrimSuffix(strings.ToLower(strings.TrimSuffix(host, ")")), "."), true
}

// FetchAllowDoesMore reports whether a WebFetch allow rule may still count where an ask rule covers it:
// it opens a sandbox to its host, and one setting lets it skip the prompt.
func (v *View) FetchAllowDoesMore() bool {
	return v.Written(KeySandbox) != nil || v.Written("permissions.webFetchAllowRulesSkipAsk").IsTrue()
}

// HostCovered reports whether everything that pattern admits, some entry of the allowlist admits too.
func HostCovered(allowlist []string, pattern string) bool {
	return slices.ContainsFunc(allowlist, func(wide string) bool { return HostCovers(wide, pattern) })
}

// HostSet is an allowlist for many questions: each name with its ports, of which "" stands for all.
type HostSet map[string][]string

// NewHostSet indexes an allowlist.
func NewHostSet(allowlist []string) HostSet {
	set := make(HostSet, len(allowlist))
	for _, pattern := range allowlist {
		name, port := SplitHost(pattern)
		set[name] = append(set[name], port)
	}
	return set
}

// Covers is HostCovered for the set's allowlist.
func (s HostSet) Covers(pattern string) bool {
	name, port := SplitHost(pattern)
	has := func(wide string) bool { return slices.Contains(s[wide], "") || slices.Contains(s[wide], port) }
	for i := range len(name) {
		if name[i] == '.' && has("*"+name[i:]) {
			return true
		}
	}
	return has(name) || has("*")
}

// HostCovers reports whether one host pattern admits everything that another does. The forms are
// "example.com", "*.example.com", "example.com:443", "192.0.2.1" and "[2001:db8::1]".
func HostCovers(wide, narrow string) bool {
	wideName, widePort := SplitHost(wide)
	name, port := SplitHost(narrow)
	if widePort != "" && widePort != port {
		return false
	}
	return wideName == name || wideName == "*" || strings.HasPrefix(wideName, "*.") && strings.HasSuffix(name, wideName[1:])
}

// SplitHost returns a pattern's name, in lower case and without a final dot or brackets, and its port or "".
func SplitHost(pattern string) (name, port string) {
	name = pattern
	if strings.Contains(pattern, ":") {
		if before, after, err := net.SplitHostPort(pattern); err == nil {
			name, port = before, after
		} else if before, after, err := net.SplitHostPort(pattern + ":"); err == nil {
			name, port = before, after
		}
	}
	return strings.TrimSuffix(strings.ToLower(name), "."), port
}
