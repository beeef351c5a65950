package diff

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// sandboxOf returns the sandbox of one side's profile, its snippets taken in.
func (d *document) sandboxOf(side *version) client.Sandbox {
	return side.profile.View(d.system, resolve.Snippets...).Sandbox()
}

// sandboxed reports whether either side has the sandbox.
func (d *document) sandboxed() bool { return d.sandboxOf(d.before).On() || d.sandboxOf(d.after).On() }

// notAlsoDenied returns a document's allowed domains, less those that it denies.
func notAlsoDenied(settings *tree.Node) *tree.Node {
	allowed, denied := settings.Lookup(catalog.KeyAllowedDomains), settings.Lookup(catalog.KeyDeniedDomains)
	return tree.NewList(tree.Origin{}, uncovered(allowed, denied, nil, catalog.CoversHost)...)
}

// sandboxSystems compares the list of the only systems that have the sandbox, on those that the profile runs on.
func (d *document) sandboxSystems(before, after *tree.Node) {
	systems := d.systems
	if d.scope == floorScope {
		systems = catalog.Systems
	}
	if slices.Contains(systems, catalog.Linux) && before != nil {
		systems = append(slices.Clip(systems), catalog.WSL) // it counts once a policy has named it
	}
	var lost, gained []string
	for _, system := range systems {
		has := func(list *tree.Node) bool { return list == nil || list.Find(string(system)) != nil }
		if has(before) && !has(after) {
			lost = append(lost, string(system))
		} else if !has(before) && has(after) && system != catalog.WSL {
			gained = append(gained, string(system))
		}
	}
	switchedOn := func(side *version) bool { return d.scope == floorScope || d.sandboxOf(side).Switch().IsTrue() }
	switch change := d.report(same, catalog.KeySandboxPlatforms, before, after); {
	case len(lost) > 0 && switchedOn(d.before):
		change.Direction, change.Detail = looser, "The sandbox is now off on "+strings.Join(lost, " and ")+"."
		if len(gained) > 0 {
			change.Direction = mixed
		}
	case len(gained) == 0 || !switchedOn(d.after):
		change.Detail = "The sandbox stays as it was on the profile's own systems."
	case d.sandboxOf(d.after).Approval() != nil:
		change.Direction, change.Detail = mixed, "The sandbox is now on, and approves commands, on "+strings.Join(gained, " and ")+"."
	default:
		change.Direction, change.Detail = stricter, "The sandbox is now on for "+strings.Join(gained, " and ")+"."
	}
}

// bindsSandbox says what a rule does to the sandbox that the other side's settings do not, or returns "".
func (d *document) bindsSandbox(r rule, side, other *version) string {
	if r.Kind != permission.Domain || r.List == permission.Ask {
		return ""
	}
	switch {
	case d.scope != floorScope && !d.sandboxed():
	case r.List == permission.Allow && !other.view.Sandbox().Admits(r.Host()) && !side.view.Sandbox().Refuses(r.Host()):
		return "This rule also lets sandboxed commands connect to " + r.Host() + "."
	case r.List == permission.Deny && !other.view.Sandbox().Refuses(r.Host()):
		return "This rule also keeps sandboxed commands from connecting to " + r.Host() + "."
	}
	return ""
}

// onlyToolsCovered reports whether wide covers an Edit rule for the tools but not for the sandbox.
// The sandbox uses the paths of Edit rules too, and on Linux skips those with a wildcard.
func (d *document) onlyToolsCovered(narrow, wide rule) bool {
	hasWildcard := func(r rule) bool { return pattern.HasWildcard(strings.TrimSuffix(r.Spec, "/**")) }
	return narrow.Kind == permission.Path && narrow.Tool == "Edit" && narrow.List != permission.Ask && wide.List == narrow.List &&
		!hasWildcard(narrow) && hasWildcard(wide) && d.scope != floorScope && d.sandboxed()
}

// sandboxSwitch adjusts the changes to the sandbox's other keys when it is switched on or off.
// Without a sandbox commands reach everything, so the hosts and paths that a new sandbox allows are not grants.
func (d *document) sandboxSwitch() {
	before, after := d.before.view.Sandbox(), d.after.view.Sandbox()
	if before.On() == after.On() {
		return
	}
	d.changes = slices.DeleteFunc(d.changes, func(change change) bool {
		key := strings.TrimPrefix(change.Key, d.prefix)
		configures := strings.HasPrefix(key, catalog.KeySandbox+".") && key != catalog.KeySandboxEnabled
		if key == catalog.KeySandboxPlatforms {
			return false
		}
		// What protect and seal add to a new sandbox is no edit of its own.
		if configures && change.Direction == stricter && (change.standsFor("protect") || change.standsFor(sealKey)) {
			return true
		}
		// An old restriction did have an effect, for people who switched the sandbox on themselves.
		restricted := d.before.settings.Lookup(key) != nil && catalog.Lookup(key).Gain() != looser
		return configures && (before.On() || change.Direction == looser && !restricted && !catalog.Lookup(key).RunsProgram())
	})
	if after.Approves() {
		d.add(looser, d.prefix+catalog.KeySandboxApproves, is(after.Approval().Origin), "takes effect").
			Detail = "Sandboxed commands run without a prompt."
	}
}
