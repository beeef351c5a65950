package check

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	bypassAvailable   = diag.Define("bypass-available", diag.Note)
	defaultsRemovable = diag.Define("defaults-removable", diag.Note)
	notLocked         = diag.Define("not-locked", diag.Note)
	leftOpen          = diag.Define("left-open", diag.Note)
)

// advise notes what a managed settings file leaves open. A profile needs no such advice: derived values and floors cover it.
func advise(r *run) {
	managed := r.view.Managed()
	if !r.Existing || len(managed.Members()) == 0 {
		return
	}
	at := managed.Pos
	at.EndColumn = at.Column + 1
	// Bypass as the default mode, and a lock in the wrong place, have findings of their own.
	mode, _ := r.view.DefaultMode()
	if r.view.Permits(catalog.Bypass) && !r.MayBypass && mode != catalog.Bypass &&
		managed.Get(tree.LastName(catalog.KeyBypassLock)) == nil {
		r.Add(bypassAvailable, at, "anyone can start the client with no permission checks").Key(catalog.KeyBypassLock).
			Detail(`A flag overrides defaultMode. Set permissions.disableBypassPermissionsMode to "disable".`)
	}
	var unset []string
	for _, kind := range autoModeLists {
		if kind.check != nil && len(managed.Lookup(kind.key).Entries()) == 0 {
			unset = append(unset, strings.TrimPrefix(kind.key, catalog.KeyAutoMode+"."))
		}
	}
	if len(unset) > 0 && r.view.Permits(catalog.Auto) {
		r.Add(defaultsRemovable, at, "a person's own file can remove auto mode's built-in rules from %s", text.Series(unset, "and")).
			Key(catalog.KeyAutoMode).
			Detail("Set each of those lists under autoMode to [%q].", catalog.Defaults)
	}
	for _, key := range catalog.Keys() {
		if key.Path != catalog.KeyAllow && r.view.CanReopen(key) && managed.Lookup(key.Path) != nil {
			r.Add(notLocked, managed.Lookup(key.Path).Pos, "a person's own file can get round %s", key.Path).Key(key.Path).
				Detail("The client joins its lists and hooks to these. Set %s to true.", key.Lock)
		}
	}
	if lock := r.view.Locked(catalog.KeyRulesLock); lock != nil && !r.view.Discards(catalog.KeyHooks) {
		r.Add(notLocked, lock.Pos, "a person's own hook can still approve calls").Key(catalog.KeyHooksLock).
			Detail("Set allowManagedHooksOnly to true as well.")
	}
	if soft := managed.Get(catalog.KeyUpdateMinimum); soft != nil && managed.Get(catalog.KeyMinimumVersion) == nil {
		r.Add(notLocked, soft.Pos, "an old client starts despite minimumVersion").Key(catalog.KeyUpdateMinimum).
			Detail("It only steers updates. Set requiredMinimumVersion, such as %q.", catalog.Version)
	}
}

var unsealed = diag.Define("unsealed", diag.Note)

// checkSeal notes a managed policy that confines commands, and leaves people's own files a way to run programs beside them.
func checkSeal(r *run) {
	control := r.confiningControl()
	if control == nil || r.Isolated {
		return
	}
	open, _ := client.NewView(r.systems()[0], r.Layers, r.MCP).OpenLoopholes()
	if len(open) == 0 {
		return
	}
	const mostNamed = 3
	names := catalog.LoopholeNames(open)
	if len(names) > mostNamed+1 {
		names = append(names[:mostNamed], text.Count(len(names)-mostNamed, "other way"))
	}
	remedy := "Set seal = true in the profile, and leave those keys to it."
	if r.Existing {
		remedy = `Managed values stop this, such as "" for env.BASH_ENV. A profile's seal writes them all.`
	}
	r.Add(unsealed, control.Pos, "a cloned repository's or a person's settings can run programs that this policy never sees").
		Detail("They can use %s. %s", text.Series(names, "and"), remedy)
}

// confiningControl returns a managed value that such a program would get past, or nil.
func (r *run) confiningControl() *tree.Node {
	if guards := r.view.Guards(); len(guards) > 0 && r.view.Managed().Get(catalog.KeyHooks) != nil {
		return guards[0].Node
	}
	if on := r.view.Managed().Lookup(catalog.KeySandboxEnabled); on.IsTrue() {
		return on
	}
	denies := r.evaluator.Rules(permission.Deny)
	protects := func(rule *permission.Rule) bool { return rule.Node.Derived != nil }
	if i := slices.IndexFunc(denies, protects); i >= 0 {
		return denies[i].Node
	}
	return nil
}
