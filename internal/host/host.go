// Package host compares the host patterns of allowlists: "example.com", "*.example.com", "example.com:443".
package host

import (
	"net"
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

// Split returns a pattern's name, in lower case and without a final dot, and its port or "".
func Split(pattern string) (name, port string) {
	name, port, err := net.SplitHostPort(pattern)
	if err != nil {
		name = pattern
	}
	return strings.TrimSuffix(strings.ToLower(name), "."), port
}
