// Package host checks and compares the host patterns of allowlists:
// "example.com", "*.example.com", "example.com:443", "192.0.2.1", "[2001:db8::1]".
package host

import (
	"net"
	"net/netip"
	"slices"
	"strings"
)

// Covered reports whether everything that pattern admits, some entry of the allowlist admits too.
func Covered(allowlist []string, pattern string) bool {
	return slices.ContainsFunc(allowlist, func(wide string) bool { return Covers(wide, pattern) })
}

// Covers reports whether wide admits everything that narrow does.
func Covers(wide, narrow string) bool {
	wideName, widePort := Split(wide)
	name, port := Split(narrow)
	if widePort != "" && widePort != port {
		return false
	}
	return wideName == name || wideName == "*" || strings.HasPrefix(wideName, "*.") && strings.HasSuffix(name, wideName[1:])
}

// Split returns a pattern's name, in lower case and without a final dot or brackets, and its port or "".
func Split(pattern string) (name, port string) {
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

// Address returns the IP address that a name spells, if it is one.
func Address(name string) (netip.Addr, bool) {
	address, err := netip.ParseAddr(name)
	return address, err == nil
}

// Canonical returns the one spelling that every proxy reads alike, of a pattern that has no Fault.
func Canonical(pattern string) string {
	name, port := Split(pattern)
	return strings.TrimSuffix(net.JoinHostPort(name, port), ":")
}

// IsLocal reports whether a pattern names the machine itself or its link, where clouds serve credentials.
func IsLocal(pattern string) bool {
	name, _ := Split(pattern)
	address, _ := Address(name)
	return address.IsLoopback() || address.IsLinkLocalUnicast() || strings.HasSuffix("."+name, ".localhost")
}
