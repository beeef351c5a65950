//go:build e2e && linux

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/live/jail"
)

// hostsCalled returns the hosts that the client asks a proxy for, which refuses them all.
func hostsCalled(t *testing.T, j jail.Jail, calls ...jail.Call) (hosts []string) {
	t.Helper()
	var mu sync.Mutex
	j.Env = append(j.Env, "HTTPS_PROXY="+jail.BaseURL, "NO_PROXY=127.0.0.1", "CLAUDE_CODE_MAX_RETRIES=0")
	j.Others = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if r.Method == http.MethodConnect {
			hosts = append(hosts, strings.TrimSuffix(r.Host, ":443"))
		}
		w.WriteHeader(http.StatusForbidden)
	})
	converse(t, j, calls...)
	mu.Lock()
	defer mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(hosts)))
}

func TestEgressHasTheHostsThatEachProviderCalls(t *testing.T) {
	t.Parallel()
	for name, credentials := range map[string][]string{
		"bedrock":      {"AWS_BEARER_TOKEN_BEDROCK"},
		"mantle":       {"AWS_BEARER_TOKEN_BEDROCK"},
		"anthropicAws": {"ANTHROPIC_AWS_API_KEY", "ANTHROPIC_AWS_WORKSPACE_ID"},
		"foundry":      {"ANTHROPIC_FOUNDRY_AUTH_TOKEN"},
		"vertex":       {"ANTHROPIC_VERTEX_PROJECT_ID"},
	} {
		provider := catalog.ProviderNamed(name)
		out := compileHCL(t, fmt.Sprintf(`profile "p" {
			targets = ["sandbox-runtime"]
			isolation {
				egress   = []
				provider = %q
				%s = %q
			}
		}`, name, provider.LocatedBy, provider.Example))
		var settings struct {
			Network struct{ AllowedDomains []string }
		}
		must(t, json.Unmarshal(readFile(t, out, "p", "sandbox-runtime", "srt-settings.json"), &settings))
		j := jailWith(t, readFile(t, out, "p", "managed-settings.json"))
		// The client must not look for a cloud machine's own credentials.
		j.Env = []string{
			"AWS_EC2_METADATA_DISABLED=true", "METADATA_SERVER_DETECTION=none", "CLAUDE_CODE_SKIP_VERTEX_AUTH=1",
			"ANTHROPIC_BASE_URL=", "ANTHROPIC_API_KEY=", provider.Switch + "=1", provider.Location + "=" + provider.Example,
		}
		launcher := string(readFile(t, out, "p", "sandbox-runtime", "run"))
		for _, variable := range credentials {
			if j.Env = append(j.Env, variable+"=scripted"); !strings.Contains(launcher, variable) {
				t.Errorf("%s: %s is not passed", name, variable)
			}
		}
		called, allowed := hostsCalled(t, j), settings.Network.AllowedDomains
		unlisted := func(host string) bool { return !slices.Contains(allowed, host) }
		if !slices.Contains(called, allowed[0]) || slices.ContainsFunc(called, unlisted) {
			t.Errorf("%s: the client called %s, and egress has %s", name, called, allowed)
		}
	}
}

func TestWebFetchAsksAnthropicFirst(t *testing.T) {
	t.Parallel()
	for managed, want := range map[string]string{`{}`: "api.anthropic.com", `{"skipWebFetchPreflight":true}`: "docs.example.com"} {
		j := jailWith(t, []byte(managed))
		j.Args = []string{"--allowedTools", "WebFetch"}
		called := hostsCalled(t, j, jail.NewCall("WebFetch", "url", "https://docs.example.com/", "prompt", "Read it"))
		if !slices.Equal(called, []string{want}) {
			t.Errorf("%s: the client called %s, want %s", managed, called, want)
		}
	}
}
