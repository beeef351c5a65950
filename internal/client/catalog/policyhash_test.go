package catalog

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/ccfleet/ccfleet/internal/tree"
)

// The end-to-end tests hold these forms to the client.
func TestPolicyHash(t *testing.T) {
	for written, hashed := range map[string]string{
		`{"model": "a", "claudeMd": "<&> \u00e9\u2028\u0001\n\\"}`: "{\"claudeMd\":\"<&> é\u2028\\u0001\\n\\\\\",\"model\":\"a\"}",
		`{"model": "\\u2028\\\u2029\b\u007f"}`:                     "{\"model\":\"\\\\u2028\\\\\u2029\\b\x7f\"}",
		`{"env": {"a": 1, "10": "", "9": "", "09": ""}}`:           `{"env":{"9":"","10":"","09":"","a":"1"}}`,
		`{"cleanupPeriodDays": 3.0e1, "env": {}}`:                  `{"cleanupPeriodDays":30}`,
		`{"permissions": {"defaultMode": "manual"}}`:               `{"permissions":{"defaultMode":"default"}}`,
		`{"allowedMarketplaces": [], "unknown": [1, 1]}`:           `{"strictKnownMarketplaces":[],"unknown":[1,1]}`,
		`{"sandbox": {"network": {"deny": ["a.example"]}}}`:        "",
		`{}`: "",
	} {
		settings, err := tree.Decode([]byte(written))
		want := fmt.Sprintf("%x", sha256.Sum256([]byte(hashed)))
		if hashed == "" {
			want = ""
		}
		if got := PolicyHash(settings); got != want || err != nil {
			t.Errorf("%s: got %q, want the hash of %q: %v", written, got, hashed, err)
		}
	}
}
