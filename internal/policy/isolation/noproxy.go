package isolation

import (
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Unproxied returns the first egress host that a value of NO_PROXY has programs call without a proxy, or nil.
// Programs differ on that variable, so an entry counts if any common one would take it to match.
func (i Isolation) Unproxied(noProxy string) *tree.Node {
	entries := strings.FieldsFunc(noProxy, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	for _, host := range i.Egress.Entries() {
		if !IsLocalHost(host.Text) && slices.ContainsFunc(entries, func(entry string) bool { return exempts(entry, host.Text) }) {
			return host
		}
	}
	return nil
}

func exempts(entry, host string) bool {
	name, port := catalog.SplitHost(host)
	if network, err := netip.ParsePrefix(entry); err == nil {
		address, _ := Address(name)
		return network.Contains(address)
	}
	domain, only := catalog.SplitHost(strings.TrimLeft(entry, "*."))
	samePort := only == "" || only == port || port == "" && slices.Contains(WebPorts, only)
	return entry == "*" || samePort && (strings.HasSuffix("."+name, "."+domain) || catalog.HostCovers(name, domain))
}
