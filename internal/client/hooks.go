package client

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// HooksOff returns the managed value that stops every hook, the guard included, or nil.
func (v *View) HooksOff() *tree.Node { return ifTrue(v.managed.Get(catalog.KeyHooksOff)) }

// StoppedHooks returns the value that keeps all the hooks that are defined from running, or nil.
// Outside managed settings it spares the managed hooks.
func (v *View) StoppedHooks() *tree.Node {
	spared := v.managed.Get(catalog.KeyHooks) != nil && v.HooksOff() == nil
	if spared || len(v.Written(catalog.KeyHooks).Members()) == 0 {
		return nil
	}
	return ifTrue(v.Written(catalog.KeyHooksOff))
}

// hooksStop returns the switch or the lock that stops every hook of a scope. Its value is nil if they run.
func (v *View) hooksStop(scope catalog.Scope) Setting {
	switch pluginsOnly := v.managed.Get(catalog.KeyPluginsOnly); {
	case scope == catalog.Managed || v.HooksOff() != nil:
		return Setting{catalog.KeyHooksOff, v.HooksOff()}
	case v.Locked(catalog.KeyHooksLock) != nil:
		return Setting{catalog.KeyHooksLock, v.Locked(catalog.KeyHooksLock)}
	case pluginsOnly.IsTrue() || pluginsOnly.Find(catalog.KeyHooks) != nil:
		return Setting{catalog.KeyPluginsOnly, pluginsOnly}
	}
	return Setting{catalog.KeyHooksOff, cmp.Or(ifTrue(v.of(scope).Get(catalog.KeyHooksOff)), ifTrue(v.Written(catalog.KeyHooksOff)))}
}

// OtherHooks returns the hooks, the guard and its remedies aside, that are defined for DecidingEvents. What they answer is not modelled.
func (v *View) OtherHooks() (others []catalog.Hook) {
	for _, event := range catalog.DecidingEvents {
		others = append(others, lists.Filter(catalog.HooksIn(v.joined), func(h catalog.Hook) bool {
			return h.Event == event && !h.IsGuard() && h.Remedy() == nil
		})...)
	}
	return others
}

// HookBlock returns the list of servers, URLs or variables that keeps a hook from working. Its value is nil if there is none.
func (v *View) HookBlock(h catalog.Hook) Setting {
	const variablesKey = "httpHookAllowedEnvVars"
	urls, variables := v.Written(catalog.KeyHookURLs), v.Written(variablesKey)
	admits := func(listed string) bool { return pattern.MatchStars(listed, h.URL().Str()) }
	switch server := h.Get("server"); {
	case server != nil:
		return Setting{catalog.KeyDeniedServers, v.ServerBlock(catalog.ServerName(server.Str()))}
	case h.URL() != nil && urls != nil && !slices.ContainsFunc(urls.Strings(), admits):
		return Setting{catalog.KeyHookURLs, urls}
	case variables != nil && len(tree.Missing(h.Variables(), variables)) > 0:
		return Setting{variablesKey, variables}
	}
	return Setting{}
}

// ScopedHook is a hook with the scope of the document that defines it.
type ScopedHook struct {
	catalog.Hook
	Scope catalog.Scope
}

// DefinedHooks returns the hooks of every scope, whether or not they run.
func (v *View) DefinedHooks() (hooks []ScopedHook) {
	for _, scope := range catalog.StrongestFirst {
		for _, hook := range catalog.HooksIn(v.of(scope)) {
			hooks = append(hooks, ScopedHook{hook, scope})
		}
	}
	return hooks
}

// HookObstacle is HookBlock, and also considers the switches and locks that stop every hook of a scope.
func (v *View) HookObstacle(h ScopedHook) Setting {
	if stop := v.hooksStop(h.Scope); stop.Value != nil {
		return stop
	}
	block := v.HookBlock(h.Hook)
	if block.Key == catalog.KeyDeniedServers && !slices.Contains(v.Written(block.Key).Entries(), block.Value) {
		block.Key = catalog.KeyAllowedServers
	}
	return block
}

// ShellSetup returns the text of the hooks whose events can export variables to later commands.
func (v *View) ShellSetup() []string {
	exports := func(h catalog.Hook) bool { return slices.Contains(catalog.EnvFileEvents, h.Event) }
	return lists.FlatMap(lists.Filter(catalog.HooksIn(v.joined), exports), catalog.Hook.Words)
}

// HasRemedy reports whether the named remedy runs at an event.
func (v *View) HasRemedy(event, name string) bool {
	return slices.ContainsFunc(v.DefinedHooks(), func(h ScopedHook) bool {
		return h.Event == event && len(h.Remedy()) > 0 && h.Remedy()[0] == name && v.hooksStop(h.Scope).Value == nil
	})
}

// NeedsGuard reports whether some hook names the guard at its place on that system, directly or through a shell.
func (v *View) NeedsGuard(system catalog.System) bool {
	return slices.ContainsFunc(catalog.HooksIn(v.joined), func(h catalog.Hook) bool {
		return strings.Contains(h.Command().Str(), system.GuardPath())
	})
}

// Guard is the guard as one hook configures it.
type Guard struct {
	catalog.Hook
	guard.Config
	Err error // set if the guard refuses its arguments, and so blocks every call
}

// Guards returns the guards that run, the strongest scope's first.
func (v *View) Guards() (guards []Guard) {
	for _, hook := range v.DefinedHooks() {
		if hook.Event == catalog.PreToolUse && hook.IsGuard() && v.hooksStop(hook.Scope).Value == nil {
			config, err := guard.ParseArgs(hook.Get("args").Strings())
			guards = append(guards, Guard{hook.Hook, config, err})
		}
	}
	return guards
}

// GuardVerdict is the strictest of some guards' actions on a call.
type GuardVerdict struct {
	Action guard.Action
	// Rule is the name of the first rule that caused it, at the position where that rule was switched on. It is nil for Pass.
	Rule *tree.Node
}

// JudgeByGuards asks each guard that runs for the call's tool.
func JudgeByGuards(guards []Guard, call guard.Call) (strictest GuardVerdict) {
	for _, g := range guards {
		if !g.RunsFor(call.Tool) {
			continue
		}
		verdict := guard.Verdict{Action: guard.Block, Findings: []guard.Finding{{Rule: guard.Unreadable}}}
		if g.Err == nil {
			verdict = g.Judge(call)
		}
		if verdict.Action > strictest.Action {
			name := verdict.Findings[0].Rule
			at := cmp.Or(g.Get("args").Find(guard.Arg(g.Action(name), name)), g.Node)
			if i := slices.IndexFunc(g.Bans, func(b guard.Ban) bool { return b.Rule() == name }); i >= 0 {
				at = cmp.Or(g.Get("args").Find(g.Bans[i].Arg()), at)
			}
			strictest = GuardVerdict{verdict.Action, tree.NewString(name, at.Origin)}
		}
	}
	return strictest
}
