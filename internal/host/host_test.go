package host_test

import (
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/host"
)

func TestCovers(t *testing.T) {
	for _, c := range []struct {
		wide, narrow string
		want         bool
	}{
		{"example.com", "EXAMPLE.com.", true},
		{"example.com", "example.com:443", true},
		{"example.com:443", "example.com", false},
		{"example.com:443", "example.com:8443", false},
		{"example.com", "a.example.com", false},
		{"*.example.com", "a.b.example.com", true},
		{"*.example.com", "*.a.example.com", true},
		{"*.example.com", "example.com", false},
		{"*.example.com", "badexample.com", false},
		{"*.a.example.com", "*.example.com", false},
		{"*", "*.example.com", true},
		{"[2001:db8::1]", "[2001:DB8::1]:443", true},
	} {
		if got := host.Covers(c.wide, c.narrow); got != c.want {
			t.Errorf("Covers(%q, %q) = %v", c.wide, c.narrow, got)
		}
	}
}

func TestFault(t *testing.T) {
	for pattern, want := range map[string]string{
		"example.com": "", "*.example.com:8443": "", "192.0.2.1": "", "[2001:db8::1]:443": "", "xn--bcher-kva.example": "",
		"*": "every host", "*.*": "every host", "*.com": "Anyone can register", "*.co.uk": "Anyone can register",
		"https://example.com": "URL", "user@example.com": "URL", "192.0.2.0/24": "address range",
		"a.*.example.com": "one leading label", ".example.com": "one leading label",
		"example.com:0": "port", "example.com:": "port", "example.com:https": "port",
		"127.1": "neither", "0.0.0.0": "plain address", "2001:db8::1": "brackets",
		"bücher.example": "ASCII", "a.example.com b.example.com": "one host", "intranet": "single label",
	} {
		if got := host.Fault(pattern); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("Fault(%q) = %q, want %q", pattern, got, want)
		}
	}
}

// A pattern is written into a proxy's configuration, so one that passes must hold nothing but a host.
func FuzzFault(f *testing.F) {
	for _, seed := range []string{"*.example.com:443", "[2001:db8::1]", "example.com\nhttp_access allow all", "[::1%a b]:1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		if host.Fault(pattern) != "" {
			return
		}
		canonical := host.Canonical(pattern)
		if strings.Trim(canonical, "abcdefghijklmnopqrstuvwxyz0123456789*._-:[]") != "" || host.Fault(canonical) != "" || !host.Covers(canonical, pattern) {
			t.Errorf("%q passes as %q", pattern, canonical)
		}
	})
}
