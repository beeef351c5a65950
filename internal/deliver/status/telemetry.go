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
	w := evidence{
		Host: result.Host{Name: said.Host, Profile: said.Profile, System: string(said.System), By: "telemetry", File: doc.File, Line: doc.Line},
		at:   r.Time(),
	}
	switch w.State = result.Unrecognised; {
	case !said.Resolved:
		w.vagueness, w.Detail = hasClient, "it sends events, but none about its policy; its session began earlier, or its client is too old"
	case said.Refused:
		w.Detail = "its client refused to start with the policy that it found"
	case said.Unmanaged:
		w.State, w.Profile, w.Detail = result.Unmanaged, "", "its client found no managed settings"
	case said.Hash == "":
		w.vagueness, w.Detail = hasSomePolicy, "it reports no hash of its policy; set "+usage.EnvPolicyHash+"=1"
	default:
		f.builds.judgeHash(&w.Host, said)
	}
	if all := f.hosts[identity(w.Name)]; w.supersedes(all.reported) {
		all.reported = new(w)
		f.hosts[identity(w.Name)] = all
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
