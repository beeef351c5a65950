package catalog

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/guard/remedy"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// GuardHoldsSince is the oldest client seen both to honour onFailure and to run managed hooks under --bare.
const GuardHoldsSince = "2.1.316"

// guardTimeoutSeconds leaves room for a virus scanner's look at the binary, since running out blocks the call.
const guardTimeoutSeconds = 10

// NewGuardGroup returns the entry of an event's list that runs the guard. Where that judges, it fails closed.
func NewGuardGroup(event string, origin tree.Origin, args []*tree.Node) *tree.Node {
	text := func(name, value string) tree.Field { return tree.Member(name, tree.NewString(value, origin)) }
	hook := tree.NewObject(origin, text("type", "command"),
		text("command", guard.UnixPath), tree.Member("args", tree.NewList(origin, args...)),
		tree.Member("timeout", tree.NewInt(guardTimeoutSeconds, origin)))
	if event != guard.AdviceEvent {
		hook.Fields = append(hook.Fields, text("onFailure", "block"))
	}
	group := tree.NewObject(origin, tree.Member("hooks", tree.NewList(origin, hook)))
	if matcher := guardMatchers[event]; matcher != "" {
		group.Fields = slices.Insert(group.Fields, 0, text("matcher", matcher))
	}
	return group
}

var guardMatchers = map[string]string{PreToolUse: guard.Matcher, guard.ChangeEvent: "project_settings|local_settings"}

// IsGuard reports whether the hook runs the installed guard, and lets it block. A program of the same name elsewhere could be anything.
func (h Hook) IsGuard() bool { return h.runsGuardProgram() && h.Remedy() == nil }

// Remedy returns the name and arguments of the remedy that the hook runs, or nil.
func (h Hook) Remedy() []string {
	if args := h.Get("args").Entries(); len(args) > 0 && args[0].Str() == remedy.HookCommand && h.runsGuardProgram() {
		return h.Get("args").Strings()[1:]
	}
	return nil
}

func (h Hook) runsGuardProgram() bool {
	command, args := h.Command().Str(), h.Get("args")
	// Without args the command goes through a shell, which would split the Windows path.
	installed := command == guard.UnixPath || command == guard.WindowsPath && args != nil
	always := h.Get("if") == nil && !h.Get("once").IsTrue()
	awaited := !h.Get("async").IsTrue() && !h.Get("asyncRewake").IsTrue()
	return h.Get("type").Str() == "command" && installed && always && awaited && len(args.Strings()) == len(args.Entries())
}

// RunsFor reports whether the hook is sure to run for a tool. A matcher that is a regular expression is not read.
func (h Hook) RunsFor(tool string) bool {
	names := strings.FieldsFunc(h.Matcher, func(r rune) bool { return r == '|' || r == ',' })
	everyTool := h.Matcher == "" || h.Matcher == "*" || h.Matcher == ".*"
	return everyTool || slices.Contains(names, tool) || tool == "Monitor" && slices.Contains(names, "Bash")
}

// WithWindowsGuard points the guard's hooks at its Windows path. That path has a space,
// so it suits only a hook with args, which no shell reads.
func WithWindowsGuard(settings *tree.Node) *tree.Node {
	moveHook := func(hook *tree.Node) *tree.Node {
		if command := hook.Get("command"); command.Str() == guard.UnixPath && hook.Get("args") != nil {
			return hook.With(tree.NewString(guard.WindowsPath, command.Origin), "command")
		}
		return hook
	}
	moveGroup := func(group *tree.Node) *tree.Node { return withEntries(group, moveHook, "hooks") }
	for _, event := range settings.Get(KeyHooks).Members() {
		settings = withEntries(settings, moveGroup, KeyHooks, event.Name)
	}
	return settings
}

// withEntries returns an object with each entry changed in the list at a path, if there is a list.
func withEntries(object *tree.Node, change func(*tree.Node) *tree.Node, path ...string) *tree.Node {
	if list := object.Get(path...); list.Is(tree.List) {
		return object.With(tree.NewList(list.Origin, lists.Map(list.Items, change)...), path...)
	}
	return object
}
