package isolation

import (
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
)

func TestHostFault(t *testing.T) {
	for pattern, want := range map[string]string{
		"example.com": "", "*.example.com:8443": "", "192.0.2.1": "", "[2001:db8::1]:443": "", "xn--bcher-kva.example": "",
		"*": "every host", "*.*": "every host", "*.com": "Anyone can register", "*.co.uk": "Anyone can register",
		"https://example.com": "URL", "user@example.com": "URL", "192.0.2.0/24": "address range",
		"a.*.example.com": "one leading label", ".example.com": "one leading label",
		"example.com:0": "port", "example.com:": "port", "example.com:https": "port",
		"127.1": "neither", "0.0.0.0": "plain address", "2001:db8::1": "brackets",
		"bücher.example": "ASCII", "a.example.com b.example.com": "one host", "intranet": "single label",
	} {
		if got := hostFault(pattern); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("hostFault(%q) = %q, want %q", pattern, got, want)
		}
	}
}

// A pattern is written into a proxy's configuration, so one that passes must hold nothing but a host.
func FuzzHostFault(f *testing.F) {
	for _, seed := range []string{"*.example.com:443", "[2001:db8::1]", "example.com\nhttp_access allow all", "[::1%a b]:1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		if hostFault(pattern) != "" {
			return
		}
		canonical := canonicalHost(pattern)
		if strings.Trim(canonical, "abcdefghijklmnopqrstuvwxyz0123456789*._-:[]") != "" ||
			hostFault(canonical) != "" || !catalog.HostCovers(canonical, pattern) {
			t.Errorf("%q passes as %q", pattern, canonical)
		}
	})
}
