package check

import (
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	bypassAvailable   = diag.Define("bypass-available", diag.Note)
	defaultsRemovable = diag.Define("defaults-removable", diag.Note)
	notLocked         = diag.Define("not-locked", diag.Note)
)

// advise notes what existing managed settings leave open. In a profile, derived values and floors see to these.
func advise(r *run) {
	managed := r.view.Managed()
	if !r.Existing || len(managed.Members()) == 0 {
		return
	}
	at := managed.Pos
	at.EndColumn = at.Column + 1
	// Bypass as the default mode, and a lock in the wrong place, have findings of their own.
	mode, _ := r.view.DefaultMode()
	if r.view.Permits(client.Bypass) && !r.MayBypass && mode != client.Bypass && managed.Get(tree.LastName(client.KeyBypassLock)) == nil {
		r.Add(bypassAvailable, at, "anyone can start the client with no permission checks").Key(client.KeyBypassLock).
			Detail(`A flag overrides defaultMode. Set permissions.disableBypassPermissionsMode to "disable".`)
	}
	var unset []string
	for _, kind := range autoModeLists {
		if kind.check != nil && len(managed.Lookup(kind.key).Entries()) == 0 {
			unset = append(unset, strings.TrimPrefix(kind.key, client.KeyAutoMode+"."))
		}
	}
	if len(unset) > 0 && r.view.Permits(client.Auto) {
		r.Add(defaultsRemovable, at, "a person's own file can remove auto mode's built-in rules from %s", text.Series(unset, "and")).
			Key(client.KeyAutoMode).
			Detail("Set each of those lists under autoMode to [%q].", client.Defaults)
	}
	for _, key := range client.Keys() {
		if key.Path != client.KeyAllow && r.view.CanReopen(key) && managed.Lookup(key.Path) != nil {
			r.Add(notLocked, managed.Lookup(key.Path).Pos, "a person's own file can get round %s", key.Path).Key(key.Path).
				Detail("The client joins its lists and hooks to these. Set %s to true.", key.Lock)
		}
	}
	if lock := r.view.Locked(client.KeyRulesLock); lock != nil && !r.view.Discards(client.KeyHooks) {
		r.Add(notLocked, lock.Pos, "a person's own hook can still approve calls").Key(client.KeyHooksLock).
			Detail("Set allowManagedHooksOnly to true as well.")
	}
	if soft := managed.Get(client.KeyUpdateMinimum); soft != nil && managed.Get(client.KeyMinimumVersion) == nil {
		r.Add(notLocked, soft.Pos, "minimumVersion does not stop an old client").Key(client.KeyUpdateMinimum).
			Detail("It only steers updates. Set requiredMinimumVersion, such as %q.", client.Version)
	}
}
