package status

import (
	"cmp"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/usage"
)

func (f *Fleet) addRecord(doc usage.Document, r usage.Record) {
	said, ofClient := r.SettingsReport()
	if !ofClient {
		return
	}
	host := result.Host{Name: said.Host, Profile: said.Profile, System: string(said.System), By: "telemetry"}
	e := newEvidence(doc, host, r.Time())
	switch e.State = result.Unrecognised; {
	case !said.Resolved:
		e.vagueness, e.Detail = hasClient, "it sends events, but none about its policy; its session began earlier, or its client is too old"
	case said.Refused:
		e.Detail = "its client refused to start with the policy that it found"
	case said.Unmanaged:
		e.State, e.Profile, e.Detail = result.Unmanaged, "", "its client found no managed settings"
	case said.Hash == "":
		e.vagueness, e.Detail = hasSomePolicy, "it reports no hash of its policy; set "+usage.EnvPolicyHash+"=1"
	default:
		f.builds.judgeHash(&e.Host, said)
	}
	if all := f.hosts[identity(e.Name)]; e.supersedes(all.reported) {
		all.reported = e
		f.hosts[identity(e.Name)] = all
	}
}

func (b *Builds) judgeHash(host *result.Host, said usage.SettingsReport) {
	if b.recognise(host, said.Hash) {
		return
	}
	if said.InWSL { // which can inherit the policy of Windows
		asWindows := *host
		if asWindows.System = string(catalog.Windows); b.recognise(&asWindows, said.Hash) {
			host.State, host.Profile, host.Detail = asWindows.State, asWindows.Profile, asWindows.Detail
			return
		}
	}
	host.Detail = cmp.Or(b.elsewhere(said.Hash), "no given build has its policy")
	if said.Sources != "" {
		host.Detail += " (from " + said.Sources + ")"
	}
	if b.unpredicted != "" {
		host.Detail += "; the hash of " + b.unpredicted + " cannot be predicted, so collect verify for it"
	}
}
