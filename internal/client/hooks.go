package client

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// PreToolUse is the event of the hooks that stand before a call.
const PreToolUse = "PreToolUse"

var (
	// DecidingEvents are those whose hooks can block, approve or rewrite a call.
	DecidingEvents = []string{PreToolUse, "PermissionRequest"}
	// ToolEvents are those whose matcher names tools.
	ToolEvents = []string{PreToolUse, "PostToolUse", "PostToolUseFailure", "PermissionRequest", "PermissionDenied"}
	// HookNeeds gives the keys that each type of hook cannot do without.
	HookNeeds = map[string][]string{
		"command": {"command"}, "prompt": {"prompt"}, "agent": {"prompt"}, "http": {"url"}, "mcp_tool": {"tool", "server"},
	}
)

// Hook is an entry of a group's hooks list.
type Hook struct {
	*tree.Node
	Event, Matcher string
}

// HooksIn returns the hooks that a document defines, of every event.
func HooksIn(settings *tree.Node) (hooks []Hook) {
	for _, event := range settings.Get(KeyHooks).Members() {
		for _, group := range event.Value.Entries() {
			for _, hook := range group.Get("hooks").Entries() {
				hooks = append(hooks, Hook{hook, event.Name, group.Get("matcher").Str()})
			}
		}
	}
	return hooks
}

// Command returns the program or the shell text that the hook runs, or nil.
func (h Hook) Command() *tree.Node { return h.Get("command") }

// URL returns where an HTTP hook sends its event, or nil.
func (h Hook) URL() *tree.Node { return h.Get("url") }

// Variables returns the list of those that an HTTP hook puts in its headers, or nil.
func (h Hook) Variables() *tree.Node { return h.Get("allowedEnvVars") }

// GroupRunsProgram reports whether an entry of an event's list has a hook that runs a program.
func GroupRunsProgram(group *tree.Node) bool {
	return slices.ContainsFunc(group.Get("hooks").Entries(), func(hook *tree.Node) bool { return hook.Get("type").Str() == "command" })
}

// HooksOff returns the managed value that stops every hook, the guard included, or nil.
func (v *View) HooksOff() *tree.Node { return ifTrue(v.managed.Get(KeyHooksOff)) }

// StoppedHooks returns the value that keeps all the hooks that are defined from running, or nil.
// Outside managed settings it spares the managed hooks.
func (v *View) StoppedHooks() *tree.Node {
	spared := v.managed.Get(KeyHooks) != nil && v.HooksOff() == nil
	if spared || len(v.Written(KeyHooks).Members()) == 0 {
		return nil
	}
	return ifTrue(v.Written(KeyHooksOff))
}

// runsHooksOf reports whether the hooks of a scope run.
func (v *View) runsHooksOf(scope Scope) bool {
	if v.of(scope).Get(KeyHooksOff).IsTrue() {
		return false
	}
	return scope == Managed || v.Locked(KeyHooksLock) == nil && !v.Written(KeyHooksOff).IsTrue()
}

// OtherHooks returns the hooks, the guard aside, that are defined for DecidingEvents. What they answer is not modelled.
func (v *View) OtherHooks() (others []Hook) {
	for _, event := range DecidingEvents {
		others = append(others, slices.DeleteFunc(HooksIn(v.joined), func(h Hook) bool { return h.Event != event || h.IsGuard() })...)
	}
	return others
}

// HookBlock returns the setting that keeps one hook from doing its work. Its value is nil if there is none.
func (v *View) HookBlock(h Hook) Setting {
	const variablesKey = "httpHookAllowedEnvVars"
	urls, variables := v.Written(KeyHookURLs), v.Written(variablesKey)
	admits := func(listed string) bool { return pattern.MatchStars(listed, h.URL().Str()) }
	switch server := h.Get("server"); {
	case server != nil:
		return Setting{KeyDeniedServers, v.ServerBlock(ServerName(server.Str()))}
	case h.URL() != nil && urls != nil && !slices.ContainsFunc(urls.Strings(), admits):
		return Setting{KeyHookURLs, urls}
	case variables != nil && len(tree.Missing(h.Variables(), variables)) > 0:
		return Setting{variablesKey, variables}
	}
	return Setting{}
}
