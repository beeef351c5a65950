package client

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/effect"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Env returns the variables that the settings set, by name, or nil.
func (v *View) Env() *tree.Node { return v.joined.Get(catalog.KeyEnv) }

// SwitchedOn returns a variable's value if the client reads it as true, or else nil.
func (v *View) SwitchedOn(variable string) *tree.Node {
	if value := v.Env().Get(variable); value != nil && effect.IsOn(value.Text) {
		return value
	}
	return nil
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
	t := Telemetry{Switch: v.SwitchedOn(catalog.EnvTelemetry)}
	for _, field := range v.Env().SortedMembers() {
		name, isOTEL := strings.CutPrefix(field.Name, "OTEL_")
		signal, isExporter := strings.CutSuffix(name, "_EXPORTER")
		switch content, isContent := strings.CutPrefix(name, "LOG_"); {
		case !isOTEL || t.Switch == nil || catalog.IsNoExporter(field.Value.Text):
		case isExporter:
			t.Signals = append(t.Signals, strings.ToLower(signal))
		case strings.HasSuffix(name, "_ENDPOINT"):
			t.Endpoints = append(t.Endpoints, field.Value.Text)
		case isContent && !catalog.IsOff(field.Value.Text):
			t.Contents = append(t.Contents, strings.ToLower(strings.ReplaceAll(content, "_", " ")))
		}
	}
	return t
}

// IdleTelemetry returns the value that switches telemetry on, if no variable picks an exporter.
func (v *View) IdleTelemetry() *tree.Node {
	if slices.ContainsFunc(v.Env().Members(), func(field tree.Field) bool { return strings.HasSuffix(field.Name, "_EXPORTER") }) {
		return nil
	}
	return v.SwitchedOn(catalog.EnvTelemetry)
}
