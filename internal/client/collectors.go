package client

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Collector is where the client sends one signal of its telemetry.
type Collector struct {
	// Endpoint is the value that says so, and Address is that as a URL with the scheme that picks its default port.
	Endpoint *tree.Node
	Address  string
}

// Collectors returns those that the settings name for a signal that is exported by OTLP. A signal's own variable beats the general one.
func (v *View) Collectors() (all []Collector) {
	for _, signal := range []string{"LOGS", "METRICS", "TRACES"} {
		setting := func(name string) *tree.Node {
			if own := v.Env().Get("OTEL_EXPORTER_OTLP_" + signal + "_" + name); own.Str() != "" {
				return own
			}
			return v.Env().Get("OTEL_EXPORTER_OTLP_" + name)
		}
		exporters := strings.Split(strings.ReplaceAll(v.Env().Get("OTEL_"+signal+"_EXPORTER").Str(), " ", ""), ",")
		endpoint := setting("ENDPOINT")
		if v.SwitchedOn(catalog.EnvTelemetry) == nil || !slices.Contains(exporters, "otlp") || endpoint.Str() == "" {
			continue
		}
		address := strings.TrimSpace(endpoint.Text)
		if setting("PROTOCOL").Str() == "grpc" { // it needs no scheme, and its port is 443 whatever the scheme
			_, rest, _ := strings.Cut(address, "://")
			address = "https://" + cmp.Or(rest, address)
		}
		all = append(all, Collector{endpoint, address})
	}
	return all
}
