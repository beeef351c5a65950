package catalog

import "testing"

func TestHostCovers(t *testing.T) {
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
		if got := HostCovers(c.wide, c.narrow); got != c.want {
			t.Errorf("HostCovers(%q, %q) = %v", c.wide, c.narrow, got)
		}
		if got := NewHostSet([]string{c.wide}).Covers(c.narrow); got != c.want {
			t.Errorf("a set of %q covers %q: %v", c.wide, c.narrow, got)
		}
	}
}
