package check

import (
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/schema"
)

var (
	bypassAvailable   = diag.Define("bypass-available", diag.Note)
	defaultsRemovable = diag.Define("defaults-removable", diag.Note)
	notLocked         = diag.Define("not-locked", diag.Note)
)

// advise notes what existing managed settings leave open. In a profile, derived values and floors see to these.
func advise(r *run) {
	managed := r.managed
	if !r.Existing || len(managed.Members()) == 0 {
		return
	}
	at := managed.Pos
	if at.EndColumn = at.Column + 1; r.policy.Lock(permission.Bypass) == nil && !r.MayBypass {
		r.Add(bypassAvailable, at, "anyone can start the client with no permission checks").Key("permissions.disableBypassPermissionsMode").
			Detail(`A flag overrides defaultMode. Set permissions.disableBypassPermissionsMode to "disable"; compile does so for you.`)
	}
	var unset []string
	for _, kind := range autoModeLists {
		if kind.check != nil && len(managed.Get("autoMode", kind.name).Entries()) == 0 {
			unset = append(unset, kind.name)
		}
	}
	if len(unset) > 0 && r.policy.Lock(permission.Auto) == nil {
		r.Add(defaultsRemovable, at, "a person's own file can strip auto mode's built-in %s", strings.Join(unset, ", ")).Key("autoMode").
			Detail("Set each of those lists under autoMode to [%q]; compile does so for you.", client.Defaults)
	}
	for _, key := range allKeys() {
		if key.Lock != "" && key.Path != "permissions.allow" && managed.Lookup(key.Path) != nil && !managed.Lookup(key.Lock).IsTrue() {
			r.Add(notLocked, managed.Lookup(key.Path).Pos, "a person's own file can get round %s", key.Path).Key(key.Path).
				Detail("The client joins its lists and hooks to these. Set %s to true.", key.Lock)
		}
	}
	if lock := managed.Get("allowManagedPermissionRulesOnly"); lock.IsTrue() && !managed.Get("allowManagedHooksOnly").IsTrue() {
		r.Add(notLocked, lock.Pos, "a person's own hook can still approve calls").Key("allowManagedHooksOnly").Detail("Set allowManagedHooksOnly to true as well.")
	}
	if soft := managed.Get("minimumVersion"); soft != nil && managed.Get("requiredMinimumVersion") == nil {
		r.Add(notLocked, soft.Pos, "minimumVersion does not stop an old client").Key("minimumVersion").
			Detail("It only steers updates. Set requiredMinimumVersion, such as %q.", schema.ClientVersion)
	}
}
