package diff

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/secret"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// sideEffects reports what tightening one key loosens elsewhere, first without the snippets and then with them.
func (p *pair) sideEffects() {
	if len(p.changes) == 0 {
		return
	}
	for _, snippets := range []bool{false, true} {
		if snippets && !p.hasSnippets() {
			break
		}
		scopes := resolve.SnippetsIf(snippets)
		before, after := p.before.View(p.system, scopes...), p.after.View(p.system, scopes...)
		p.admittedServers(before, after)
		p.stoppedHooks(before, after)
		p.sandboxUnpinned(before, after)
	}
}

// sideEffect identifies a loosening, so that the passes with and without snippets report it once.
type sideEffect struct {
	key string
	// subject tells several effects of one key apart: the kind of server entry that is gone, or the hook that stops.
	subject string
}

// alsoLoosens marks the tightening of a key as mixed, or else reports the loosening by itself.
func (p *pair) alsoLoosens(effect sideEffect, at cause, summary, why string) {
	if slices.Contains(p.reportedEffects, effect) {
		return
	}
	p.reportedEffects = append(p.reportedEffects, effect)
	tightens := func(c change) bool { return c.Direction == stricter && strings.HasSuffix("."+c.Key, "."+effect.key) }
	i := slices.IndexFunc(p.changes, func(c change) bool { return tightens(c) && c.Cause == at.place() })
	if i < 0 {
		i = slices.IndexFunc(p.changes, tightens)
	}
	if i >= 0 {
		p.changes[i].Direction, p.changes[i].Detail = mixed, why
	} else {
		p.add(looser, effect.key, at, "%s", summary).Detail = why
	}
}

func (p *pair) admittedServers(before, after *client.View) {
	from, to := before.AllowedServers(), after.AllowedServers()
	if lock := after.Locked(catalog.KeyServersLock); from != nil && to == nil && after.Written(catalog.KeyAllowedServers) != nil {
		p.alsoLoosens(sideEffect{key: catalog.KeyServersLock}, is(lock.Origin), "discards the only allowlist",
			"A snippet's allowlist is discarded, and with no managed one every server is admitted.")
	}
	if !slices.ContainsFunc(to.Entries(), func(entry *tree.Node) bool { return catalog.ListedName(entry) != nil }) {
		return
	}
	for _, pin := range catalog.ServerPins {
		if lost := pin.In(from); lost != nil && pin.In(to) == nil {
			p.alsoLoosens(sideEffect{catalog.KeyAllowedServers, pin.Field}, was(lost.Origin), "has no "+pin.Kind+" left",
				"With no "+pin.Kind+" in the list, each name in it admits any "+pin.Kind+" that a person or a repository gives that name.")
		}
	}
}

func (p *pair) stoppedHooks(before, after *client.View) {
	for _, hook := range after.DefinedHooks() {
		obstacle := after.HookObstacle(hook)
		if obstacle.Value == nil || obstacle.Key == catalog.KeyHooksOff && after.HooksOff() != nil {
			continue // hooksSwitch reports that
		}
		ran := slices.ContainsFunc(before.DefinedHooks(), func(old client.ScopedHook) bool {
			return old.Event == hook.Event && isSameHook(old.Node, hook.Node) && before.HookObstacle(old).Value == nil
		})
		if ran {
			p.alsoLoosens(sideEffect{obstacle.Key, hook.Event + hook.Identity()}, is(obstacle.Value.Origin), "stops a hook",
				"The "+hook.Event+" hook "+secret.Show(catalog.KeyHooks, hook.Node)+" no longer works, and may have been a control.")
		}
	}
}

// sandboxUnpinned reports that people can now switch the sandbox on, and so have it approve every command.
// That matters only where their own allow rules are discarded.
func (p *pair) sandboxUnpinned(before, after *client.View) {
	pin := before.Managed().Lookup(catalog.KeySandboxEnabled)
	if pin.IsFalse() && !before.Sandbox().PersonCanApproveAll() && after.Sandbox().PersonCanApproveAll() &&
		after.Discards(catalog.KeyAllow) {
		p.alsoLoosens(sideEffect{key: catalog.KeySandboxEnabled}, was(pin.Origin), "is no longer held at false",
			"A person's own settings can now have the sandbox approve every command. Set "+catalog.KeySandboxApproves+" to false.")
	}
}

const sealKey = "seal"

// seal reports an added or removed seal as one change, in place of the values derived from it.
// A derived value with another direction, such as one that stops a snippet's hook, is still listed.
func (p *pair) seal() {
	before, after := p.before.Seal, p.after.Seal
	if before.IsTrue() == after.IsTrue() {
		// Seal leaves out a value whose job the profile's own settings now do.
		p.changes = slices.DeleteFunc(p.changes, func(c change) bool {
			if !c.standsFor(sealKey) || !c.Old {
				return false
			}
			view := p.after.View(p.system)
			return c.Key == catalog.KeyPluginsOnly && view.ShutsOutOwnServers() ||
				c.Key == catalog.KeyMarketplacesOnly && view.MarketplaceLimit().IsEmpty()
		})
		return
	}
	direction, why := looser, "A person's or a repository's settings can again run programs outside the sandbox."
	if after.IsTrue() {
		direction, why = stricter, "It closes ways for a person's or a repository's settings to run programs outside the sandbox."
	}
	p.changes = slices.DeleteFunc(p.changes, func(c change) bool {
		return c.standsFor(sealKey) && (c.Direction == direction || c.Direction == same)
	})
	p.replaced(direction, sealKey, before, after).Detail = why
}
