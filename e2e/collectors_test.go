//go:build e2e

package e2e

import (
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/live/jail"
)

// The client runs behind a proxy that refuses every tunnel. Those that it asks for must be the ones that compile finds missing.
func TestEgressLacksTheCollectorsThatTheClientCalls(t *testing.T) {
	t.Parallel()
	const otlp = "OTEL_EXPORTER_OTLP_"
	for _, variables := range [][]string{
		{otlp + "PROTOCOL=grpc", otlp + "ENDPOINT=http://a.example.com"},
		{otlp + "LOGS_PROTOCOL=grpc", otlp + "ENDPOINT=a.example.com:4317", otlp + "METRICS_ENDPOINT=https://unused.example.com"},
		{
			otlp + "PROTOCOL=http/json", otlp + "ENDPOINT=http://a.example.com",
			"OTEL_METRICS_EXPORTER=otlp", otlp + "METRICS_ENDPOINT=https://b.example.com/metrics",
		},
	} {
		variables = append(variables, "CLAUDE_CODE_ENABLE_TELEMETRY=1", "OTEL_LOGS_EXPORTER=otlp")
		j := jailWith(t, []byte("{}"))
		// gRPC reads these only in lower case.
		j.Env = append(variables, "http_proxy="+jail.BaseURL, "https_proxy="+jail.BaseURL, "no_proxy=localhost,127.0.0.1")
		var lock sync.Mutex
		tunnels := map[string]bool{}
		j.Others = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			lock.Lock()
			defer lock.Unlock()
			if w.WriteHeader(http.StatusForbidden); r.Method == http.MethodConnect {
				tunnels[r.Host] = true
			}
		})
		converse(t, j)

		env := map[string]string{}
		for _, variable := range variables {
			name, value, _ := strings.Cut(variable, "=")
			env[name] = value
		}
		spelled, err := json.Marshal(env)
		must(t, err)
		findings := succeed(t, ccfleet("validate", "--format", "json", policyDir(t, `profile "ci" {
  targets = ["container"]
  isolation { egress = ["api.anthropic.com"] }
  managed = { env = `+string(spelled)+` }
}`)))
		var lacking []string
		for _, match := range regexp.MustCompile(`egress lacks (\S+), where telemetry goes`).FindAllStringSubmatch(findings, -1) {
			lacking = append(lacking, match[1])
		}
		lock.Lock()
		if called := slices.Sorted(maps.Keys(tunnels)); len(called) == 0 || !slices.Equal(called, lacking) {
			t.Errorf("%s: the client calls %s, and ccfleet names %s", variables, called, lacking)
		}
		lock.Unlock()
	}
}
