package resolve

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/internal/check"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// The targets that a profile can name.
const (
	TargetContainer      = "container"
	TargetKubernetes     = "kubernetes"
	TargetSandboxRuntime = "sandbox-runtime"
	TargetAnsible        = "ansible"
	TargetMacOS          = "macos"
	TargetWindows        = "windows"
)

// Isolates reports whether a target puts the whole client inside a boundary, and no policy on a host.
func Isolates(target string) bool {
	return target == TargetContainer || target == TargetKubernetes || target == TargetSandboxRuntime
}

// HasTarget reports whether the profile names that target.
func (p *Profile) HasTarget(target string) bool { return p.Source.Targets.Find(target) != nil }

func (p *Profile) onlyTarget(target string) bool {
	return p.HasTarget(target) && !slices.ContainsFunc(p.Source.Targets.Strings(), func(other string) bool { return other != target })
}

// checkIsolation decides whether the profile is isolated, and holds a request for bypass to that.
func (f *Fleet) checkIsolation(p *Profile) {
	if p.Isolation != nil {
		p.checkAttributes()
		p.checkEgress(f.Config.AllowedEgress)
		p.checkMounts()
		p.checkEnv()
	}
	bypass := p.Isolation.Get("bypass")
	gaps := f.isolationGaps(p, bypass)
	p.Bypass, p.Isolated = bypass.IsTrue(), p.Isolation != nil && len(gaps) == 0
	if !p.Bypass {
		return
	}
	p.final = append(p.final, gaps...)
	if listed := f.Config.BypassProfiles; listed.Find(p.Name) == nil && (listed != nil || f.Config.Root != nil) {
		p.final.Add(check.BypassNeedsIsolation, bypass.Pos, "the fleet does not let profile %q bypass permissions", p.Name).
			Detail("Ask the owners of the fleet block to add it to bypass_profiles.").See(f.Config.Pos, "the fleet block")
	}
	if lock := p.Joined().Lookup("permissions.disableBypassPermissionsMode"); lock != nil {
		p.final.Add(check.BypassNeedsIsolation, bypass.Pos, "bypass = true contradicts disableBypassPermissionsMode").
			Key("permissions.disableBypassPermissionsMode").See(lock.Pos, "written here").
			Detail("The client would start in default mode without a word. Remove the key: it is derived for every profile that may not bypass.")
	}
}

// isolationGaps lists what keeps the profile from counting as isolated.
func (f *Fleet) isolationGaps(p *Profile, bypass *tree.Node) diag.List {
	var gaps diag.List
	at := p.Source.Pos
	if bypass != nil {
		at = bypass.Pos
	}
	external := p.Isolation.Get("external")
	for _, target := range p.Source.Targets.Entries() {
		if !Isolates(target.Text) && (external == nil || target.Text != TargetAnsible) {
			gaps.Add(check.BypassNeedsIsolation, target.Pos, "the %s target would install a bypass policy on a host", target).
				Detail("Any bare claude there would use it. Keep only container, kubernetes and sandbox-runtime.").See(at, "bypass is set here")
		}
	}
	if external != nil {
		if strings.TrimSpace(external.Text) == "" {
			gaps.Add(check.BypassNeedsIsolation, external.Pos, "external does not say why the machine is isolated").Detail("Describe the boundary, for the auditor.")
		}
		if f.Config.BypassProfiles.Find(p.Name) == nil {
			gaps.Add(check.BypassNeedsIsolation, external.Pos, "only a profile in fleet.bypass_profiles may assert external isolation").
				Detail("Nothing enforces the claim, so the fleet's owners must accept it: add %q to bypass_profiles.", p.Name)
		}
		return gaps
	}
	if p.Isolation.Get("egress") == nil {
		gaps.Add(check.BypassNeedsIsolation, at, "bypass needs an egress list").
			Detail("List the only hosts that the agent may reach, as egress = [...]; [] means none.")
	}
	if !slices.ContainsFunc(p.Source.Targets.Strings(), Isolates) {
		gaps.Add(check.BypassNeedsIsolation, at, "bypass needs a target that isolates").
			Detail("Add container, kubernetes or sandbox-runtime to targets. The client's own sandbox confines only shell commands.")
	}
	return gaps
}
