package catalog

import (
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/pattern"
)

// steeringEnv holds names, and prefixes that end in "*".
var steeringEnv = sync.OnceValue(func() []string { return strings.Fields(readData("steering-env.txt")) })

// SteersClient reports whether an environment variable changes what the client or its shell runs or trusts.
// Case is ignored, as it is on Windows and for the proxy variables.
func SteersClient(name string) bool {
	name = strings.ToUpper(name)
	return slices.ContainsFunc(steeringEnv(), func(listed string) bool { return pattern.MatchStars(listed, name) })
}

var programEnv = sync.OnceValue(func() []string { return strings.Fields(readData("program-env.txt")) })

// SteersPrograms reports whether a variable chooses the code that an interpreter or a launcher runs, and so a hook or a server.
func SteersPrograms(name string) bool {
	return slices.ContainsFunc(programEnv(), func(listed string) bool { return pattern.MatchStars(listed, strings.ToUpper(name)) })
}

var signals = strings.NewReplacer("OTLP_LOGS_", "OTLP_", "OTLP_METRICS_", "OTLP_", "OTLP_TRACES_", "OTLP_")

// VariableOverrides reports whether setting one variable undoes another: the same name in another case,
// as on Windows; a telemetry setting for one signal; or the switch that turns all telemetry off.
func VariableOverrides(name, other string) bool {
	upper := strings.ToUpper(name)
	return name != other && (signals.Replace(upper) == strings.ToUpper(other) || upper == strings.ToUpper(other) ||
		upper == "OTEL_SDK_DISABLED" && strings.HasPrefix(other, "OTEL_"))
}
