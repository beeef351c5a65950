package check

import (
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/guard/remedy"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// InvalidGuard is reported for a guard block as well as for a hook.
var InvalidGuard = diag.Define("invalid-guard", diag.Error)

var (
	guardDisabled = diag.Define("guard-disabled", diag.Error)
	guardBypassed = diag.Define("guard-can-be-bypassed", diag.Warning)
)

// checkGuard reports the ways round the guard that the managed settings leave.
func checkGuard(r *run) {
	for _, hook := range catalog.HooksIn(r.view.Managed()) {
		if hook.Event == catalog.PreToolUse && hook.IsGuard() {
			r.guardHook(hook.Node)
		} else if err := remedy.Check(hook.Remedy()); hook.Remedy() != nil && err != nil {
			r.Add(InvalidGuard, hook.Pos, "the guard refuses this remedy").Key(catalog.KeyHooks).Detail("It does nothing: %v.", err)
		}
	}
	for _, layer := range r.Layers {
		if layer.Scope == catalog.Project || layer.Scope == catalog.Local {
			r.guardedVariables(layer.Settings.Get(catalog.KeyEnv))
		}
	}
}

// guardedVariables reports a repository's variables that make a sealed guard refuse work.
func (r *run) guardedVariables(env *tree.Node) {
	for _, field := range env.Members() {
		for _, g := range r.view.Guards() {
			stop, what := g.Seal.Stops(field.Name, field.Value.Text), "every prompt"
			if stop == guard.StopsExcluded {
				what = "the commands that leave the sandbox"
			}
			if stop == guard.StopsEverything || stop == guard.StopsExcluded && len(g.Excluded) > 0 {
				r.Add(contradiction, field.At, "the guard refuses %s in a repository that sets %s", what, field.Name).
					Key(catalog.EnvKey(field.Name)).See(g.Pos, "the guard").
					Detail("Remove the variable, or list it in the guard's repository_env.")
			}
		}
	}
}

func (r *run) guardHook(hook *tree.Node) {
	if args := hook.Get("args"); hook.Derived == nil {
		if _, err := guard.ParseArgs(args.Strings()); err != nil {
			r.Add(InvalidGuard, args.Pos, "the guard refuses its arguments").Key(catalog.KeyPreToolUse).
				Detail("It blocks every command: %v.", err)
		}
	}
	if disabled := r.view.HooksOff(); disabled != nil {
		r.Add(guardDisabled, disabled.Pos, "disableAllHooks switches the guard off").Key(catalog.KeyHooksOff).See(hook.Pos, "the guard").
			Detail("In managed settings it stops managed hooks too. " +
				"To stop only other people's hooks, set allowManagedHooksOnly to true instead.")
		return
	}
	if !r.view.Discards(catalog.KeyHooks) {
		r.Add(guardBypassed, hook.Pos, "a person's own hook can rewrite a command after the guard has passed it").Key(catalog.KeyHooksLock).
			Detail("Hooks run side by side, and the guard sees only the original text. Set allowManagedHooksOnly to true.")
	}
	if oldest, _ := r.view.VersionRange(); oldest == nil || catalog.CompareVersions(oldest.Text, catalog.GuardHoldsSince) < 0 {
		r.Add(guardBypassed, hook.Pos, "an old client can run commands without the guard").Key(catalog.KeyMinimumVersion).
			Detail("Old clients skip hooks under --bare, and run the command if the guard is missing or slow. "+
				"Set requiredMinimumVersion to %q or later.", catalog.GuardHoldsSince)
	}
}
