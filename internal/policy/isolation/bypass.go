package isolation

import (
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/check"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/text"
)

// readBypass decides whether the profile is isolated, and refuses bypass = true if it is not.
func (r *reader) readBypass() {
	r.Bypass, r.External = r.block.Get("bypass"), r.block.Get("external")
	gaps := r.gaps()
	if r.Isolated = len(gaps) == 0; !r.Bypass.IsTrue() {
		return
	}
	r.List = append(r.List, gaps...)
	p, config := r.profile, r.profile.Fleet.Config
	if limited := config.BypassProfiles != nil || config.Root != nil; limited && p.Named(config.BypassProfiles) == nil {
		r.Add(check.BypassNeedsIsolation, r.Bypass.Pos, "the fleet does not let profile %q bypass permissions", p.Name).
			Detail("Ask the owners of the fleet block to add it to bypass_profiles.").See(config.Pos, "the fleet block")
	}
	if lock := p.Joined().Lookup(catalog.KeyBypassLock); lock != nil {
		r.Add(check.BypassNeedsIsolation, r.Bypass.Pos, "bypass = true contradicts disableBypassPermissionsMode").
			Key(catalog.KeyBypassLock).See(lock.Pos, "written here").
			Detail("The client would silently start in default mode. " +
				"Remove the key: it is derived for every profile that may not bypass.")
	}
}

// gaps lists what keeps the profile from counting as isolated.
func (r *reader) gaps() (gaps diag.List) {
	p := r.profile
	at, isolating := p.Source.Pos, p.Fleet.TargetNames(resolve.Isolates)
	if r.Bypass != nil {
		at = r.Bypass.Pos
	}
	for _, target := range p.Targets {
		if asserted := r.External != nil && target.ForExternal; !target.Isolates && !asserted {
			gaps.Add(check.BypassNeedsIsolation, target.Entry.Pos, "the %s target would install a bypass policy on a host", target.Entry).
				Detail("Any bare claude there would use it. Keep only %s.", text.Series(isolating, "and")).See(at, "bypass is set here")
		}
	}
	if r.External != nil {
		if strings.TrimSpace(r.External.Text) == "" {
			gaps.Add(check.BypassNeedsIsolation, r.External.Pos, "external does not say why the machine is isolated").
				Detail("Describe the boundary, for the auditor.")
		}
		if p.Named(p.Fleet.Config.BypassProfiles) == nil {
			gaps.Add(check.BypassNeedsIsolation, r.External.Pos, "only a profile in fleet.bypass_profiles may assert external isolation").
				Detail("Nothing enforces the claim, so the fleet's owners must accept it: add %q to bypass_profiles.", p.Name)
		}
		return gaps
	}
	if r.Egress == nil {
		gaps.Add(check.BypassNeedsIsolation, at, "bypass needs an egress list").
			Detail("List the only hosts that the agent may reach, as egress = [...]; [] means none.")
	}
	if !p.HasTarget(resolve.Isolates) {
		gaps.Add(check.BypassNeedsIsolation, at, "bypass needs a target that isolates").
			Detail("Add %s to targets. The client's own sandbox confines only shell commands.", text.Series(isolating, "or"))
	}
	return gaps
}
