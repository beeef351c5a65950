package status

import (
	"cmp"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/usage"
)

func (f *Fleet) addRecord(doc usage.Document, r usage.Record) {
	said, ofClient := r.SettingsReport()
	if !ofClient {
		return
	}
	e := &evidence{
		name: said.Host, by: byTelemetry, file: doc.File, line: doc.Line, at: r.Time(), system: string(said.System),
		state: result.Unrecognised, profile: said.Profile,
		lasting: strings.Contains(said.Sources, usage.ServedSource), // verify cannot see what a server sends
	}
	if catalog.IsVersion(said.Version) {
		e.client = said.Version
	}
	switch {
	case !said.Resolved:
		e.vagueness, e.detail = hasClient, "it sends events, but none about its policy; its session began earlier, or its client is too old"
	case said.Refused:
		e.detail = "its client refused to start with the policy that it found"
	case said.Unmanaged:
		e.state, e.profile, e.detail = result.Unmanaged, "", "its client found no managed settings"
	case said.Hash == "":
		e.lasting = false
		e.vagueness, e.detail = hasSomePolicy, "it reports no hash of its policy; set "+usage.EnvPolicyHash+"=1"
	case f.builds.recognise(e, said.Hash, said.System):
	case said.InWSL && f.builds.recognise(e, said.Hash, catalog.Windows): // WSL can inherit the policy of Windows
		e.system = string(catalog.Windows)
	default:
		e.detail = cmp.Or(f.builds.elsewhere(said.Hash), "no given build has its policy")
		if said.Sources != "" {
			e.detail += " (from " + said.Sources + ")"
		}
		if f.builds.unpredicted != "" {
			e.detail += "; the hash of " + f.builds.unpredicted + " cannot be predicted, so collect verify for it"
		}
	}
	f.add(e)
}
