package host

import (
	_ "embed"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"
)

//go:embed shared.txt
var sharedList string

var sharedHosts = strings.Fields(sharedList)

// Shared reports whether a pattern admits a well-known host where anyone can have an account,
// and so receive what is sent there. False is no proof of the opposite.
func Shared(pattern string) bool {
	name, _ := Split(pattern)
	if domain, wildcard := strings.CutPrefix(name, "*."); wildcard {
		// The list's private section names the domains that hand out subdomains to all comers.
		if suffix, _ := publicsuffix.PublicSuffix(name); suffix == domain || suffix == name {
			return true
		}
	}
	return slices.ContainsFunc(sharedHosts, func(shared string) bool { return Covers(name, shared) })
}
