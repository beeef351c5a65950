package check

import (
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// InvalidGuard is reported for a guard block as well as for a hook.
var InvalidGuard = diag.Define("invalid-guard", diag.Error)

var (
	guardDisabled = diag.Define("guard-disabled", diag.Error)
	guardBypassed = diag.Define("guard-can-be-bypassed", diag.Warning)
)

// guardHoldsSince is the oldest client seen both to honour onFailure and to run managed hooks under --bare.
const guardHoldsSince = "2.1.316"

// checkGuard reports the ways round the guard that the managed settings leave.
func checkGuard(r *run) {
	for _, group := range r.managed.Get("hooks", "PreToolUse").Entries() {
		for _, hook := range group.Get("hooks").Entries() {
			if guard.IsHook(hook) {
				r.guardHook(hook, r.managed)
			}
		}
	}
}

func (r *run) guardHook(hook, managed *tree.Node) {
	if args := hook.Get("args"); hook.Derived == "" {
		if _, err := guard.ParseArgs(args.Strings()); err != nil {
			r.Add(InvalidGuard, args.Pos, "the guard refuses its arguments").Key("hooks.PreToolUse").Detail("It blocks every command: %v.", err)
		}
	}
	if disabled := managed.Get("disableAllHooks"); disabled.IsTrue() {
		r.Add(guardDisabled, disabled.Pos, "disableAllHooks switches the guard off").Key("disableAllHooks").See(hook.Pos, "the guard").
			Detail("In managed settings it stops managed hooks too. To stop only other people's hooks, set allowManagedHooksOnly = true instead.")
		return
	}
	if !managed.Get("allowManagedHooksOnly").IsTrue() {
		r.Add(guardBypassed, hook.Pos, "a person's own hook can rewrite a command after the guard has passed it").Key("allowManagedHooksOnly").
			Detail("Hooks run side by side, and the guard sees only the original text. Set allowManagedHooksOnly = true.")
	}
	if minimum := managed.Get("requiredMinimumVersion").Str(); !client.IsVersion(minimum) || client.CompareVersions(minimum, guardHoldsSince) < 0 {
		r.Add(guardBypassed, hook.Pos, "an old client can run commands without the guard").Key("requiredMinimumVersion").
			Detail("Old clients skip hooks under --bare, and run the command if the guard is missing or slow. Set requiredMinimumVersion to %q or later.", guardHoldsSince)
	}
}
