package client

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// NeedsGuard reports whether some hook names the guard at its place on that system, directly or through a shell.
func (v *View) NeedsGuard(system catalog.System) bool {
	return slices.ContainsFunc(catalog.HooksIn(v.joined), func(h catalog.Hook) bool { return strings.Contains(h.Command().Str(), system.GuardPath()) })
}

// Guard is the guard as one hook configures it.
type Guard struct {
	catalog.Hook
	guard.Config
	Err error // set if the guard refuses its arguments, and so blocks every call
}

// Guards returns the guards that run, the strongest scope's first.
func (v *View) Guards() (guards []Guard) {
	for _, scope := range catalog.StrongestFirst {
		for _, hook := range catalog.HooksIn(v.of(scope)) {
			if hook.Event == catalog.PreToolUse && hook.IsGuard() && v.runsHooksOf(scope) {
				config, err := guard.ParseArgs(hook.Get("args").Strings())
				guards = append(guards, Guard{hook, config, err})
			}
		}
	}
	return guards
}

// JudgeByGuards returns the strictest of the guards' actions on a call. Unless that is to pass, rule is the name
// of the first rule that calls for it, placed where the rule was turned on.
func JudgeByGuards(guards []Guard, call guard.Call) (action guard.Action, rule *tree.Node) {
	for _, g := range guards {
		if !g.RunsFor(call.Tool) {
			continue
		}
		verdict := guard.Verdict{Action: guard.Block, Findings: []guard.Finding{{Rule: guard.Unreadable}}}
		if g.Err == nil {
			verdict = g.Judge(call)
		}
		if verdict.Action > action {
			name := verdict.Findings[0].Rule
			at := cmp.Or(g.Get("args").Find(guard.Arg(g.Action(name), name)), g.Node)
			action, rule = verdict.Action, tree.NewString(name, at.Origin)
		}
	}
	return action, rule
}
