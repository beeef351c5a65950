package catalog

import (
	"net"
	"slices"
	"strings"
)

// FetchedHost returns the host pattern that a WebFetch rule names. Allowing the rule also opens the sandbox to that host.
func FetchedHost(rule string) (host string, named bool) {
	if host, named = strings.CutPrefix(rule, "WebFetch(domain:"); !named {
		return "", false
	}
	return strings.TrimSuffix(strings.ToLower(strings.TrimSuffix(host, ")")), "."), true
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

// HostOf returns the host in an address that was written where only a host belongs. whole is set if the address
// stands for all of that host, and not for one port or path, or for several hosts.
func HostOf(address string) (host string, whole bool) {
	host = strings.TrimSpace(address)
	if _, rest, found := strings.Cut(host, "://"); found {
		host = rest
	}
	end := strings.IndexAny(host+"/", "/:?#, ")
	host, rest := host[:end], host[end:]
	return host, host != "" && !strings.ContainsAny(host, `@"'`) && strings.Trim(rest, "/*") == ""
}
