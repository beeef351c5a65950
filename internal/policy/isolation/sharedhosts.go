package isolation

import (
	_ "embed"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
)

//go:embed sharedhosts.txt
var sharedList string

var sharedHosts = strings.Fields(sharedList)

// isSharedHost reports whether a host pattern admits a well-known host where anyone can have an account,
// and so receive what is sent there. False is no proof of the opposite.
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
