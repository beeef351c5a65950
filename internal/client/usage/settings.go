package usage

import (
	"cmp"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
)

// EnvPolicyHash is the variable that makes the client report a hash of its managed settings.
const EnvPolicyHash = "OTEL_LOG_MANAGED_SETTINGS"

// SettingsReport is what a record says about its machine and the managed settings there.
type SettingsReport struct {
	// Host is the machine's name, or else the random id of the installation.
	Host   string
	System catalog.System // empty if it is not known
	InWSL  bool
	// Profile is what the settings' env calls them, which shows only that env was read.
	Profile string
	// Resolved is set for the one event that is about the settings. The other fields are its own.
	Resolved           bool
	Refused, Unmanaged bool
	Sources            string // such as "file"
	// Hash is what catalog.PolicyHash predicts, or empty.
	Hash string
}

var systems = map[string]catalog.System{"linux": catalog.Linux, "darwin": catalog.MacOS, "windows": catalog.Windows}

// SettingsReport reads a record, and reports whether it is one of the client's that says where it is from.
func (r Record) SettingsReport() (p SettingsReport, ofClient bool) {
	p.Resolved = r.Event() == "managed_settings_resolved"
	if !p.Resolved && !strings.HasPrefix(r.Resource.Get("service.name"), "claude-code") {
		return p, false
	}
	p.Host, p.Profile = cmp.Or(r.Get("host.name"), r.Get("user.id")), r.Get("ccfleet.profile")
	p.System, p.InWSL = systems[r.Resource.Get("os.type")], r.Resource.Get("wsl.version") != ""
	if p.Resolved {
		sources, listed := r.Attributes.List("managed_settings.sources")
		p.Hash, p.Sources = r.Attributes.Get("managed_settings.resolved_sha256"), strings.Join(sources, ", ")
		p.Refused, p.Unmanaged = r.Attributes.Get("managed_settings.trigger") == "refused", listed && len(sources) == 0
	}
	return p, p.Host != ""
}
