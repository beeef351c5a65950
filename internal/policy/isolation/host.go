package isolation

import (
	_ "embed"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
)

const (
	maxName    = 253
	maxPattern = len("*.") + maxName + len(".:65535")
)

const (
	dnsName = `^[a-z0-9_][a-z0-9_-]{0,62}(\.[a-z0-9_][a-z0-9_-]{0,62})*$`
	// Resolvers read "127.1" and "0x7f.0x1" as addresses.
	endsInNumber = `(^|\.)([0-9]+|0x[0-9a-f]*)$`
)

// hostFault says why a host pattern cannot stand in an egress list and what to write instead, or returns "".
// A host pattern without a fault holds only letters, digits and "*._-:[]".
func hostFault(host string) string {
	name, port := catalog.SplitHost(host)
	before, after, hasSlash := strings.Cut(host, "/")
	_, isAddress := Address(before)
	switch {
	case len(host) > maxPattern || len(name) > maxName:
		return "A host name has at most 253 characters."
	case hasSlash && isAddress && isNumber(after):
		return "It is an address range, and the proxy matches single hosts. List each host, by name if it has one."
	case hasSlash || strings.ContainsAny(host, "@?#"):
		return `It is a URL, and the proxy sees only the host. Write just that, as in "git.example.com" or "git.example.com:8443".`
	case strings.ContainsFunc(host, func(r rune) bool { return r >= utf8.RuneSelf }):
		return `Write an international name in its ASCII form, which starts with "xn--".`
	case strings.HasSuffix(host, ":") && !isAddress || port != "" && !isPort(port):
		return "A port is a number from 1 to 65535."
	}
	if address, ok := Address(name); ok {
		return addressFault(host, address)
	}
	if strings.HasPrefix(host, "[") {
		return "Brackets are for an IPv6 address."
	}
	return nameFault(name)
}

func addressFault(host string, address netip.Addr) string {
	switch {
	case address.IsUnspecified() || address.IsMulticast() || address.Zone() != "" || address.Is4In6():
		return "It is not the plain address of one host."
	case address.Is6() != strings.HasPrefix(host, "["):
		return `An IPv6 address, and no other, goes in brackets: "[2001:db8::1]" or "[2001:db8::1]:443".`
	}
	return ""
}

func nameFault(name string) string {
	domain, wildcard := strings.CutPrefix(name, "*.")
	suffix, icann := publicsuffix.PublicSuffix(domain)
	switch {
	case name != "" && strings.Trim(name, "*.") == "":
		return "It admits every host, which leaves no boundary. List the hosts that the agent needs."
	case strings.Contains(domain, "*") || strings.HasPrefix(name, "."):
		return `A wildcard is one leading label, as in "*.example.com".`
	case !fits(dnsName, domain):
		return `Write one host an entry, in letters, digits, "-" and ".", with no spaces.`
	case fits(endsInNumber, domain):
		return "It is neither a name nor one whole address."
	case wildcard && (icann && suffix == domain || !strings.Contains(domain, ".")):
		return "Anyone can register a name under it, which leaves no boundary. Name a domain that you trust."
	case !strings.Contains(domain, ".") && name != "localhost":
		return "What a single label means depends on the resolver. Write the full name."
	}
	return ""
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789.") == "" }

func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0 && text[0] != '0'
}

// Address returns the IP address that a name spells, if it is one.
func Address(name string) (netip.Addr, bool) {
	address, err := netip.ParseAddr(name)
	return address, err == nil
}

// canonicalHost spells a valid host in the one way that every proxy reads alike.
func canonicalHost(host string) string {
	name, port := catalog.SplitHost(host)
	return strings.TrimSuffix(net.JoinHostPort(name, port), ":")
}

// IsLocalHost reports whether a host names the machine itself or its link, where clouds serve credentials.
func IsLocalHost(host string) bool {
	name, _ := catalog.SplitHost(host)
	address, _ := Address(name)
	return address.IsLoopback() || address.IsLinkLocalUnicast() || inDomain(name, "localhost")
}

// inDomain reports whether a name is the domain, or lies below it.
func inDomain(name, domain string) bool { return strings.HasSuffix("."+name, "."+domain) }

// Ports returns those that an egress entry admits in a container or a pod: its own, or else the web's.
func Ports(host string) []string {
	if _, port := catalog.SplitHost(host); port != "" {
		return []string{port}
	}
	return []string{"80", "443"}
}

//go:embed sharedhosts.txt
var sharedList string

//go:embed publishinghosts.txt
var publishingList string

// publishingHosts are public registries and the like. Anyone can put code there, though it is no easy place to receive data.
var sharedHosts, publishingHosts = strings.Fields(sharedList), strings.Fields(publishingList)

// AnyoneCanPublishOn reports whether strangers are known to put content on a host, or on others of its domain.
// The lists are not complete, so false does not mean that the host is safe.
func AnyoneCanPublishOn(host string) bool {
	domain, err := publicsuffix.EffectiveTLDPlusOne(host)
	suffix, isRegistry := publicsuffix.PublicSuffix(host)
	return err != nil || !isRegistry && strings.Contains(suffix, ".") ||
		slices.ContainsFunc(slices.Concat(sharedHosts, publishingHosts), func(listed string) bool {
			return strings.HasSuffix("."+listed, "."+domain)
		})
}

// isSharedHost reports whether a host pattern covers a well-known host where anyone can have an account, and so receive data.
// The list is not complete, so false does not mean that the host is safe.
func isSharedHost(host string) bool {
	name, _ := catalog.SplitHost(host)
	if domain, wildcard := strings.CutPrefix(name, "*."); wildcard {
		// The list's private section names the domains that hand out subdomains to all comers.
		if suffix, _ := publicsuffix.PublicSuffix(name); suffix == domain || suffix == name {
			return true
		}
	}
	return slices.ContainsFunc(sharedHosts, func(shared string) bool { return catalog.HostCovers(name, shared) })
}
