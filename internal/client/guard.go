package client

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// GuardHoldsSince is the oldest client seen both to honour onFailure and to run managed hooks under --bare.
const GuardHoldsSince = "2.1.316"

// guardTimeoutSeconds leaves room for a virus scanner's look at the binary, since running out blocks the call.
const guardTimeoutSeconds = 10

// NewGuardGroup returns the entry of hooks.PreToolUse that runs the guard and fails closed.
func NewGuardGroup(origin tree.Origin, args []*tree.Node) *tree.Node {
	text := func(name, value string) tree.Field { return tree.Member(name, tree.NewString(value, origin)) }
	hook := tree.NewObject(origin, text("type", "command"),
		text("command", guard.UnixPath), tree.Member("args", tree.NewList(origin, args...)),
		tree.Member("timeout", tree.NewInt(guardTimeoutSeconds, origin)), text("onFailure", "block"))
	return tree.NewObject(origin, text("matcher", guard.Matcher), tree.Member("hooks", tree.NewList(origin, hook)))
}

// IsGuard reports whether the hook runs the installed guard, and lets it block. A program of the same name elsewhere could be anything.
func (h Hook) IsGuard() bool {
	command, args := h.Command().Str(), h.Get("args")
	// Without args the command goes through a shell, which would split the Windows path.
	installed := command == guard.UnixPath || command == guard.WindowsPath && args != nil
	always := h.Get("if") == nil && !h.Get("once").IsTrue()
	awaited := !h.Get("async").IsTrue() && !h.Get("asyncRewake").IsTrue()
	return h.Get("type").Str() == "command" && installed && always && awaited && len(args.Strings()) == len(args.Entries())
}

// NeedsGuard reports whether some hook names the guard at its place on that system, directly or through a shell.
func (v *View) NeedsGuard(system System) bool {
	return slices.ContainsFunc(HooksIn(v.joined), func(h Hook) bool { return strings.Contains(h.Command().Str(), system.GuardPath()) })
}

// Guard is the guard as one hook configures it.
type Guard struct {
	Hook
	guard.Config
	Err error // set if the guard refuses its arguments, and so blocks every call
}

// Guards returns the guards that run, the strongest scope's first.
func (v *View) Guards() (guards []Guard) {
	for _, scope := range StrongestFirst {
		for _, hook := range HooksIn(v.of(scope)) {
			if hook.Event == PreToolUse && hook.IsGuard() && v.runsHooksOf(scope) {
				config, err := guard.ParseArgs(hook.Get("args").Strings())
				guards = append(guards, Guard{hook, config, err})
			}
		}
	}
	return guards
}

// sees reports whether the hook is sure to run for a tool. A matcher that is a regular expression is not read.
func (h Hook) sees(tool string) bool {
	names := strings.FieldsFunc(h.Matcher, func(r rune) bool { return r == '|' || r == ',' })
	everyTool := h.Matcher == "" || h.Matcher == "*" || h.Matcher == ".*"
	return everyTool || slices.Contains(names, tool) || tool == "Monitor" && slices.Contains(names, "Bash")
}

// JudgeByGuards returns the strictest of the guards' actions on a call. Unless that is to pass, rule is the name
// of the first rule that calls for it, placed where the rule was turned on.
func JudgeByGuards(guards []Guard, call guard.Call) (action guard.Action, rule *tree.Node) {
	for _, g := range guards {
		if !g.sees(call.Tool) {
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

// WithWindowsGuard points the guard's hooks at its Windows path. That path has a space,
// so it suits only a hook with args, which no shell reads.
func WithWindowsGuard(settings *tree.Node) *tree.Node {
	groups := settings.Lookup(KeyPreToolUse)
	if !groups.Is(tree.List) {
		return settings
	}
	moved := tree.NewList(groups.Origin)
	for _, group := range groups.Items {
		if hooks := group.Get("hooks"); hooks.Is(tree.List) {
			list := tree.NewList(hooks.Origin)
			for _, hook := range hooks.Items {
				if command := hook.Get("command"); command.Str() == guard.UnixPath && hook.Get("args") != nil {
					hook = hook.With(tree.NewString(guard.WindowsPath, command.Origin), "command")
				}
				list.Items = append(list.Items, hook)
			}
			group = group.With(list, "hooks")
		}
		moved.Items = append(moved.Items, group)
	}
	return settings.With(moved, KeyHooks, PreToolUse)
}
