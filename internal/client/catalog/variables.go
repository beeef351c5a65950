package catalog

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/client/effect"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tsv"
)

// VariableKind says how the client reads a variable's value. It is empty for any text.
type VariableKind string

// The words of the "kind" column of effect.Variables.
const (
	Switch   VariableKind = "switch"   // a word that IsOn or IsOff accepts
	Presence VariableKind = "presence" // on with any text at all
	Number   VariableKind = "number"
	Timeout  VariableKind = "timeout" // a number of milliseconds
	Choice   VariableKind = "choice"  // one of Values
	Choices  VariableKind = "choices" // several of Values, with commas between
	Level    VariableKind = "level"   // one of Values in any case, or a number
	Percent  VariableKind = "percent"
	Pairs    VariableKind = "pairs"   // name=value, with commas between
	Headers  VariableKind = "headers" // Name: value, one on each line
	URL      VariableKind = "url"

	// These two are for variables that other programs read. The second names code to load, and does nothing while blank.
	otherPrograms VariableKind = "other"
	startupCode   VariableKind = "code"
)

// The variables that code has to name.
const (
	EnvTelemetry = "CLAUDE_CODE_ENABLE_TELEMETRY"
	EnvBaseURL   = "ANTHROPIC_BASE_URL"
	// EnvAuthorities names a file of more certificate authorities for the client to trust.
	EnvAuthorities = "NODE_EXTRA_CA_CERTS"
	// EnvScrub makes the client run each command in a full sandbox of its own, which cannot be nested.
	EnvScrub = "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB"
	// EnvPowerShell gives the client its PowerShell tool.
	EnvPowerShell = "CLAUDE_CODE_USE_POWERSHELL_TOOL"
)

// Variable is an environment variable that the client reads.
type Variable struct {
	Name   string
	Kind   VariableKind
	Values []string
	// guarded is set if project and local settings cannot set it.
	guarded bool
}

var variables = sync.OnceValue(func() map[string]*Variable {
	all := map[string]*Variable{}
	for _, cell := range variableRows() {
		if kind := VariableKind(cell[2]); kind != otherPrograms && kind != startupCode {
			all[cell[0]] = &Variable{cell[0], kind, split(cell[3], "|"), cell[4] == "no"}
		}
	}
	return all
})

var variableRows = sync.OnceValue(func() [][]string { return tsv.BelowHeader(effect.Variables) })

// startupVariables returns the variables that name code for other programs to load.
var startupVariables = sync.OnceValue(func() []string {
	rows := lists.Filter(variableRows(), func(cell []string) bool { return VariableKind(cell[2]) == startupCode })
	return lists.Map(rows, func(cell []string) string { return cell[0] })
})

// VariableNames returns the names of the client's variables, sorted. Callers share the slice.
var VariableNames = sync.OnceValue(func() []string { return slices.Sorted(maps.Keys(variables())) })

// LookupVariable returns the variable of that name, or nil.
func LookupVariable(name string) *Variable { return variables()[name] }

var (
	// The client takes 64k, 1e6 and 64,000 too. Of other text it takes the leading digits, or nothing.
	number  = regexp.MustCompile(`^[+-]?(\d+(\.\d+)?([kK]|[eE]\+?\d+)?|\d{1,3}([_, ]\d{3})+)$`)
	percent = regexp.MustCompile(`^(100|[1-9]\d?(\.\d+)?)%?$`)
	pair    = regexp.MustCompile(`^\s*([^\s:=]+\s*=.*)?$`)
	header  = regexp.MustCompile(`^\s*([^\s:={"]+\s*:.*)?$`)
	// otherBaseURL matches what other programs call the client's endpoint.
	otherBaseURL = regexp.MustCompile(`^(ANTHROPIC|CLAUDE|CLAUDE_CODE)_(API_)?(URL|BASE|BASE_URL|ENDPOINT|HOST)$`)
	// clientsFamily matches names that lack the client's prefix, and that few other programs use.
	clientsFamily = regexp.MustCompile(`^(DISABLE|BASH|OTEL|MAX|MCP)_`)
	ownPrefix     = regexp.MustCompile(`^(?i)(CLAUDE_CODE|CLAUDE|ANTHROPIC)_`)
)

// IsOff reports whether a variable's value is one of the usual words for false.
func IsOff(value string) bool { return spells(value, "0", "false", "no", "off") }

// IsNoExporter reports whether the value of an OTEL_ variable selects nothing.
func IsNoExporter(value string) bool { return spells(value, "", "none") }

func spells(value string, words ...string) bool {
	return slices.Contains(words, strings.ToLower(strings.TrimSpace(value)))
}

// Takes reports whether the client reads a value as it seems to be meant. An empty one unsets the variable.
func (v *Variable) Takes(value string) bool {
	if value = strings.TrimSpace(value); value == "" {
		return true
	}
	switch v.Kind {
	case Switch:
		return effect.IsOn(value) || IsOff(value)
	case Presence:
		return !IsOff(value)
	case Number:
		return number.MatchString(value)
	case Timeout:
		return number.MatchString(strings.TrimSuffix(value, "ms"))
	case Choice:
		return slices.Contains(v.Values, value)
	case Choices:
		return everyPart(value, ",", func(one string) bool { return one == "" || slices.Contains(v.Values, strings.TrimSpace(one)) })
	case Level:
		return spells(value, v.Values...) || number.MatchString(value)
	case Percent:
		return percent.MatchString(value)
	case Pairs:
		return everyPart(value, ",", pair.MatchString)
	case Headers:
		return everyPart(value, "\n", header.MatchString)
	case URL:
		address, err := url.Parse(value)
		return err == nil && address.Host != ""
	}
	return true
}

func everyPart(value, separator string, fits func(string) bool) bool {
	return !slices.ContainsFunc(strings.Split(value, separator), func(part string) bool { return !fits(part) })
}

// IgnoredIn reports whether the client passes over that value in a scope. A project may still switch telemetry off.
func (v *Variable) IgnoredIn(scope Scope, value string) bool {
	telemetryOff := strings.HasPrefix(v.Name, "OTEL_") && (value == "none" || IsOff(value))
	return v.guarded && (scope == Project || scope == Local) && !telemetryOff
}

// NamedAsClients reports whether a name has the prefix that only the client's variables have.
func NamedAsClients(name string) bool { return strings.HasPrefix(name, "CLAUDE_CODE_") }

// MeantVariable returns the client's variable that an unknown name is probably a typo for, or "".
// sure is false if the name may well belong to another program.
func MeantVariable(name string) (meant string, sure bool) {
	bare := ownPrefix.ReplaceAllString(name, "")
	// MAX_RETRIES and API_KEY could be anyone's, and VERTEX_REGION_CLAUDE_9 is no slip for VERTEX_REGION_CLAUDE_5.
	if bare == name && strings.Count(name, "_") < 2 && !strings.HasPrefix(strings.ToUpper(name), "DISABLE_") ||
		strings.ContainsAny(name, "0123456789") && !strings.Contains(name, "1M") {
		return "", false
	}
	for _, known := range VariableNames() {
		if text.OneSlip(name, known) {
			return known, bare != name || clientsFamily.MatchString(known)
		}
	}
	for _, prefix := range []string{"CLAUDE_CODE_", "CLAUDE_", "ANTHROPIC_", ""} {
		if known := prefix + strings.ToUpper(bare); LookupVariable(known) != nil {
			return known, NamedAsClients(name)
		}
	}
	for _, suffix := range []string{"_MS", "_MODEL", "_TOKENS"} {
		if LookupVariable(name+suffix) != nil {
			return name + suffix, bare != name || clientsFamily.MatchString(name)
		}
	}
	if otherBaseURL.MatchString(name) {
		return EnvBaseURL, false
	}
	return "", false
}

// ProxyVariables send the client's traffic through a proxy, or past it. The name in lower case beats the one given here.
var ProxyVariables = []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}

var signals = strings.NewReplacer("OTLP_LOGS_", "OTLP_", "OTLP_METRICS_", "OTLP_", "OTLP_TRACES_", "OTLP_")

// VariableOverrides reports whether setting one variable undoes another: the same name in another case,
// as on Windows; a telemetry setting for one signal; or the switch that turns all telemetry off.
func VariableOverrides(name, other string) bool {
	upper := strings.ToUpper(name)
	return name != other && (signals.Replace(upper) == strings.ToUpper(other) || upper == strings.ToUpper(other) ||
		upper == "OTEL_SDK_DISABLED" && strings.HasPrefix(other, "OTEL_"))
}

// RedefinesModel reports whether a variable that names a model says what a name such as "sonnet" stands for.
func RedefinesModel(name string) bool {
	return strings.HasPrefix(strings.ToUpper(name), "ANTHROPIC_DEFAULT_")
}
