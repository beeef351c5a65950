package usage

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/valyala/fastjson"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
)

// A Record is one log record of an OTLP/JSON export.
type Record struct {
	// Resource describes the process as it started. After a change of policy, only the record's own attributes follow.
	Resource   Attributes
	Attributes Attributes
	value      *fastjson.Value
}

// Records visits the log records of an OTLP/JSON export request, and reports whether the document is one.
// An export of metrics or traces, which a collector may write to the same file, is one with no records.
func (d Document) Records(visit func(Record)) bool {
	if d.resource != nil {
		visit(newRecord(d.resource, d.value))
		return true
	}
	for _, logs := range d.value.GetArray("resourceLogs") {
		resource := logs.Get("resource")
		for _, scope := range logs.GetArray("scopeLogs") {
			for _, record := range scope.GetArray("logRecords") {
				visit(newRecord(resource, record))
			}
		}
	}
	return slices.ContainsFunc(exportKeys, func(key string) bool { return d.value.Exists(key) })
}

var exportKeys = []string{"resourceLogs", "resourceMetrics", "resourceSpans"}

func newRecord(resource, record *fastjson.Value) Record {
	return Record{resource.GetArray("attributes"), record.GetArray("attributes"), record}
}

// Event returns the name of the client's event, such as "tool_decision".
func (r Record) Event() string {
	name := r.Attributes.Get("event.name")
	if name == "" {
		name = cmp.Or(str(r.value, "eventName"), str(r.value, "body", "stringValue"))
	}
	return strings.TrimPrefix(name, "claude_code.")
}

// Get returns the record's attribute, or else the resource's.
func (r Record) Get(key string) string {
	if value := r.Attributes.find(key); value != nil {
		return scalar(value)
	}
	return r.Resource.Get(key)
}

// Time returns when the event happened, in UTC, or the zero time.
func (r Record) Time() time.Time {
	if at := unixNano(r.value.Get("timeUnixNano")); !at.IsZero() {
		return at
	}
	if at, err := time.Parse(time.RFC3339Nano, r.Attributes.Get("event.timestamp")); err == nil {
		return at.UTC()
	}
	return unixNano(r.value.Get("observedTimeUnixNano"))
}

func unixNano(value *fastjson.Value) time.Time {
	if nanos, err := strconv.ParseInt(literal(value), 10, 64); err == nil && nanos > 0 {
		return time.Unix(0, nanos).UTC()
	}
	return time.Time{}
}

// Attributes are the keys and values of a record or a resource.
type Attributes []*fastjson.Value

// Get returns a string, number or boolean as text, and "" for anything else.
func (a Attributes) Get(key string) string { return scalar(a.find(key)) }

// List returns the items of an array as text, and whether the attribute is there in a form that it knows.
// A collector may have flattened the array to a string, with or without brackets and quotes.
func (a Attributes) List(key string) (items []string, present bool) {
	value := a.find(key)
	items = lists.Map(value.GetArray("arrayValue", "values"), scalar)
	flattened := strings.FieldsFunc(scalar(value), func(r rune) bool { return strings.ContainsRune(`[]"', `, r) })
	return append(items, flattened...), value.Exists("arrayValue") || value.Exists("stringValue")
}

func (a Attributes) find(key string) *fastjson.Value {
	return lists.Find(a, func(attribute *fastjson.Value) bool { return string(attribute.GetStringBytes("key")) == key }).Get("value")
}

var scalarKinds = []string{"stringValue", "intValue", "boolValue", "doubleValue"}

// scalar reads OTLP's AnyValue.
func scalar(value *fastjson.Value) string {
	return literal(lists.FirstResult(scalarKinds, func(kind string) *fastjson.Value { return value.Get(kind) }))
}

// literal returns a string's content or another value's JSON, since OTLP writes numbers both ways.
func literal(value *fastjson.Value) string {
	switch {
	case value == nil || value.Type() == fastjson.TypeNull:
		return ""
	case value.Type() == fastjson.TypeString:
		return str(value)
	}
	return value.String()
}

func str(value *fastjson.Value, keys ...string) string { return string(value.GetStringBytes(keys...)) }

// EnvPolicyHash is the variable that makes the client report a hash of its managed settings.
const EnvPolicyHash = "OTEL_LOG_MANAGED_SETTINGS"

// ServedSource is the source of settings that come from the admin console or a gateway.
const ServedSource = "remote"

// SettingsReport is what a record says about its machine and the managed settings there.
type SettingsReport struct {
	// Host is the machine's name, or else the random id of the installation.
	Host   string
	System catalog.System // empty if it is not known
	InWSL  bool
	// Version is the client's.
	Version string
	// Profile is what the settings' env calls them, which shows only that env was read.
	Profile string
	// Resolved is set for the one event that is about the settings. The other fields are its own.
	Resolved           bool
	Refused, Unmanaged bool
	Sources            string // such as "file"
	// Hash is what catalog.PolicyHash predicts, or empty.
	Hash string
}

// SettingsReport reads a record, and reports whether it is one of the client's that says where it is from.
func (r Record) SettingsReport() (p SettingsReport, ofClient bool) {
	p.Resolved = r.Event() == "managed_settings_resolved"
	if !p.Resolved && !strings.HasPrefix(r.Resource.Get("service.name"), "claude-code") {
		return p, false
	}
	p.Host, p.Profile = cmp.Or(r.Get("host.name"), r.Get("user.id")), r.Get(ProfileAttribute)
	p.System, p.InWSL = systems[r.Resource.Get("os.type")], r.Resource.Get("wsl.version") != ""
	p.Version = cmp.Or(r.Resource.Get("service.version"), r.Attributes.Get("app.version"))
	if p.Resolved {
		sources, listed := r.Attributes.List("managed_settings.sources")
		p.Hash, p.Sources = r.Attributes.Get("managed_settings.resolved_sha256"), strings.Join(sources, ", ")
		p.Refused, p.Unmanaged = r.Attributes.Get("managed_settings.trigger") == "refused", listed && len(sources) == 0
	}
	return p, p.Host != ""
}
