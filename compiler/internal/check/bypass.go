package check

import (
	"strings"

	"github.com/ccfleet/ccfleet/internal/diag"
)

// BypassNeedsIsolation is the second invariant. Package resolve reports the part that concerns isolation blocks.
var BypassNeedsIsolation = diag.Define("bypass-needs-isolation", diag.Error)

var (
	policyHelper  = diag.Define("policy-helper", diag.Error)
	allowsAllBash = diag.DefineWaivable("allows-all-bash")
)

func checkBypass(r *run) {
	for _, layer := range r.Layers {
		if mode := layer.Settings.Lookup("permissions.defaultMode"); mode.Str() == "bypassPermissions" && !r.MayBypass {
			r.Add(BypassNeedsIsolation, mode.Pos, "bypassPermissions is the default mode, with no isolation").Key("permissions.defaultMode").
				Detail(`Every call would run unchecked with the person's own rights. Use "auto" or "acceptEdits", or give the profile isolation { bypass = true } and a target that isolates.`)
		}
		if helper := layer.Settings.Get("policyHelper"); helper != nil {
			r.Add(policyHelper, helper.Pos, "policyHelper replaces the whole policy at run time").Key("policyHelper").
				Detail("Nothing that is checked here would hold. Remove it.")
		}
		for _, rule := range layer.Settings.Lookup("permissions.allow").Entries() {
			if isAllBash(rule.Str()) && !r.Isolated && !r.sandboxFailsClosed() {
				r.Add(allowsAllBash, rule.Pos, "allowing %s is bypass under another name", rule).Key("permissions.allow").
					Detail("Any command that no deny rule recognises runs unprompted. Allow single commands, or set sandbox.enabled and sandbox.failIfUnavailable to true and sandbox.allowUnsandboxedCommands to false.")
			}
		}
	}
}

func isAllBash(rule string) bool {
	spec, isBash := strings.CutPrefix(rule, "Bash")
	return isBash && (spec == "" || strings.HasPrefix(spec, "(*") && strings.Trim(spec, "(* )") == "")
}

func (r *run) sandboxFailsClosed() bool {
	sandbox := r.joined.Get("sandbox")
	return sandbox.Get("enabled").IsTrue() && sandbox.Get("failIfUnavailable").IsTrue() && r.escapeHatchClosed()
}
