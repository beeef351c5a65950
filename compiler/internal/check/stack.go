package check

import (
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	discardedByLock = diag.Define("discarded-by-lock", diag.Warning)
	dropInLoosens   = diag.Define("drop-in-loosens", diag.Warning)
	contradiction   = diag.Define("contradictory-settings", diag.Warning)
)

// discards pairs each managed lock with a key that it makes the client ignore in the other scopes.
var discards = [][2]string{
	{"allowManagedPermissionRulesOnly", "permissions.deny"},
	{"allowManagedPermissionRulesOnly", "permissions.ask"},
	{"allowManagedPermissionRulesOnly", "permissions.allow"},
	{"allowManagedHooksOnly", "hooks"},
	{"allowManagedMcpServersOnly", "allowedMcpServers"},
	{"sandbox.allowManagedExcludedCommandsOnly", "sandbox.excludedCommands"},
	{"sandbox.filesystem.allowManagedReadPathsOnly", "sandbox.filesystem.allowRead"},
	{"sandbox.network.allowManagedDomainsOnly", "sandbox.network.allowedDomains"},
}

// checkStack reports what one document, or one key, does to another.
func checkStack(r *run) {
	var earlier client.Stack
	for _, layer := range r.Layers {
		if layer.Scope == client.Managed {
			r.loosened(earlier.Joined(), layer.Settings, client.Root())
			earlier = append(earlier, layer)
			continue
		}
		for _, pair := range discards {
			lock, value := r.managed.Lookup(pair[0]), layer.Settings.Lookup(pair[1])
			if lock.IsTrue() && len(value.Entries())+len(value.Members()) > 0 {
				r.Add(discardedByLock, value.Pos, "%s discards the %s settings' %s", pair[0], layer.Scope, pair[1]).Key(pair[1]).See(lock.Pos, "the lock").
					Detail("The client ignores these entries, even those that restrict. Move them to managed settings.")
			}
		}
	}
	r.contradictions()
}

// loosened reports the values of a drop-in that undo stricter ones of the files before it.
func (r *run) loosened(before, dropIn *tree.Node, entry *client.Entry) {
	for _, field := range dropIn.Members() {
		was, child := before.Get(field.Name), entry.Child(field.Name)
		if was == nil || child == nil {
			continue
		}
		r.loosened(was, field.Value, child)
		order, ordered := child.CompareStrictness(field.Value, was)
		if ordered && order < 0 || was.Str() == "disable" && field.Value.IsFalse() {
			r.Add(dropInLoosens, field.Value.Pos, "this drop-in weakens %s from %s to %s", child.Path, was, field.Value).Key(child.Path).See(was.Pos, "overridden").
				Detail("Of managed files the later one wins, in byte order of their names. Remove the key here.")
		}
	}
}

func (r *run) contradictions() {
	const modeKey = "permissions.defaultMode"
	if mode := r.joined.Lookup(modeKey); mode != nil && mode.Text != string(permission.Bypass) {
		if lock := r.policy.Lock(permission.Mode(mode.Text)); lock != nil {
			r.Add(contradiction, mode.Pos, "the default mode %s is switched off", mode).Key(modeKey).See(lock.Pos, "here").
				Detail("Sessions start in default mode, without a word. Remove one or the other.")
		}
	}
	providers, endpoint := r.managed.Get("allowedProviders"), r.managed.Get("env", "ANTHROPIC_BASE_URL")
	if providers != nil && endpoint != nil && providers.Find("customEndpoint") == nil && !strings.Contains(endpoint.Text, "//api.anthropic.com") {
		r.Add(contradiction, providers.Pos, "allowedProviders refuses the endpoint in ANTHROPIC_BASE_URL").Key("allowedProviders").See(endpoint.Pos, "this").
			Detail(`The client does not start. Add "customEndpoint".`)
	}
	least, most := r.managed.Get("requiredMinimumVersion"), r.managed.Get("requiredMaximumVersion")
	if client.IsVersion(least.Str()) && client.IsVersion(most.Str()) && client.CompareVersions(least.Text, most.Text) > 0 {
		r.Add(contradiction, most.Pos, "the maximum version is below the minimum").Key("requiredMaximumVersion").See(least.Pos, "the minimum").
			Detail("No client starts. Raise it to %s or more.", least)
	}
}
