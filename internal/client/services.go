package client

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/tree"
)

// Servers returns the MCP servers that the managed files start.
func (v *View) Servers() []tree.Field {
	return slices.Concat(v.servers.Members(), v.managed.Get(KeyManagedServers).Members())
}

// MarketplaceLimit returns the managed list of the only sources of plugins, or nil if people may add any.
func (v *View) MarketplaceLimit() *tree.Node { return v.allowedMarketplaces() }

// Endpoint returns the provider that the client calls, the value that chooses it, and the URL that replaces its own. Both may be nil.
func (v *View) Endpoint() (provider Provider, chosen, url *tree.Node) {
	if provider, chosen = v.SwitchedProvider(); chosen == nil {
		provider = ProviderNamed(DefaultProvider)
	}
	if url = v.Env().Get(provider.BaseURL); url.Str() == "" {
		url = nil
	}
	return provider, chosen, url
}

// Telemetry is what the client exports about its work.
type Telemetry struct {
	// Switch is the value that turns it on, or nil.
	Switch *tree.Node
	// Signals are such as "metrics" and "logs", and Contents what the events disclose beyond their usual fields.
	Signals, Endpoints, Contents []string
}

// Telemetry returns what the settings have the client export.
func (v *View) Telemetry() Telemetry {
	t := Telemetry{Switch: v.SwitchedOn(EnvTelemetry)}
	for _, field := range v.Env().SortedMembers() {
		name, isOTEL := strings.CutPrefix(field.Name, "OTEL_")
		signal, isExporter := strings.CutSuffix(name, "_EXPORTER")
		switch content, isContent := strings.CutPrefix(name, "LOG_"); {
		case !isOTEL || t.Switch == nil || spells([]string{"", "none"}, field.Value.Text):
		case isExporter:
			t.Signals = append(t.Signals, strings.ToLower(signal))
		case strings.HasSuffix(name, "_ENDPOINT"):
			t.Endpoints = append(t.Endpoints, field.Value.Text)
		case isContent && !spells(offWords, field.Value.Text):
			t.Contents = append(t.Contents, strings.ToLower(strings.ReplaceAll(content, "_", " ")))
		}
	}
	return t
}
