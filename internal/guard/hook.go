package guard

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/tree"
)

// Where the hook's binary is installed. Only root or an administrator can write there.
const (
	UnixPath    = "/opt/ccfleet/bin/ccfleet-guard"
	WindowsPath = `C:\Program Files\ccfleet\ccfleet-guard.exe`
)

// Matcher lists the client's tools that run shell text.
const Matcher = "Bash|PowerShell|Monitor"

// timeoutSeconds leaves room for a virus scanner's look at the binary, since running out blocks the call.
const timeoutSeconds = 10

// Arg returns the hook's argument that gives a rule its action.
func Arg(action Action, rule string) string { return "--" + action.String() + "=" + rule }

// Arg returns the hook's argument that defines the rule.
func (r Rule) Arg() string {
	encoded, _ := json.Marshal(r) // strings always encode
	// The client replaces placeholders such as ${CLAUDE_PROJECT_DIR} in arguments.
	return "--rule=" + strings.ReplaceAll(string(encoded), "$", `\u0024`)
}

// NewGroup returns the entry of hooks.PreToolUse that runs the guard and fails closed.
func NewGroup(origin tree.Origin, args []*tree.Node) *tree.Node {
	text := func(name, value string) tree.Field { return tree.Member(name, tree.NewString(value, origin)) }
	hook := tree.NewObject(origin, text("type", "command"), text("command", UnixPath), tree.Member("args", tree.NewList(origin, args...)),
		tree.Member("timeout", tree.NewInt(timeoutSeconds, origin)), text("onFailure", "block"))
	return tree.NewObject(origin, text("matcher", Matcher), tree.Member("hooks", tree.NewList(origin, hook)))
}

// IsHook reports whether an entry of a group's hooks list runs the installed guard, and lets it block.
// A program of the same name in another place could be anything.
func IsHook(hook *tree.Node) bool {
	command, args := hook.Get("command").Str(), hook.Get("args")
	// Without args the command goes through a shell, which would split the Windows path.
	return hook.Get("type").Str() == "command" && (command == UnixPath || command == WindowsPath && args != nil) &&
		len(args.Strings()) == len(args.Entries()) &&
		hook.Get("if") == nil && !hook.Get("async").IsTrue() && !hook.Get("asyncRewake").IsTrue() && !hook.Get("once").IsTrue()
}

// Hook is the guard as a settings document configures it.
type Hook struct {
	Config
	Node    *tree.Node // the entry of the group's hooks list
	Err     error      // set if the guard refuses its arguments, and so blocks every call
	matcher string
}

// Hooks are all the guards that run.
type Hooks []Hook

// Find returns the guards among a document's PreToolUse hooks, or none if it disables hooks.
func Find(settings *tree.Node) Hooks {
	if settings.Get("disableAllHooks").IsTrue() {
		return nil
	}
	var hooks Hooks
	for _, group := range settings.Get("hooks", "PreToolUse").Entries() {
		for _, node := range group.Get("hooks").Entries() {
			if IsHook(node) {
				config, err := ParseArgs(node.Get("args").Strings())
				hooks = append(hooks, Hook{config, node, err, group.Get("matcher").Str()})
			}
		}
	}
	return hooks
}

// sees reports whether the hook is sure to run for a tool. A matcher that is a regular expression is not read.
func (h Hook) sees(tool string) bool {
	names := strings.FieldsFunc(h.matcher, func(r rune) bool { return r == '|' || r == ',' })
	return h.matcher == "" || h.matcher == "*" || h.matcher == ".*" ||
		slices.Contains(names, tool) || tool == "Monitor" && slices.Contains(names, "Bash")
}

// Origin returns where the named rule was turned on, or else where the hook was written.
func (h Hook) Origin(rule string) tree.Origin {
	if arg := h.Node.Get("args").Find(Arg(h.Action(rule), rule)); arg != nil {
		return arg.Origin
	}
	return h.Node.Origin
}

// Judge returns the strictest of the hooks' verdicts on a call.
func (hooks Hooks) Judge(call Call) Verdict {
	var strictest Verdict
	for _, h := range hooks {
		if !h.sees(call.Tool) {
			continue
		}
		verdict := h.Judge(call)
		if h.Err != nil {
			verdict = Verdict{Block, []Finding{{Rule: Unreadable, Reason: "The guard refuses its arguments: " + h.Err.Error() + "."}}}
		}
		for i, finding := range verdict.Findings {
			verdict.Findings[i].Origin = h.Origin(finding.Rule)
		}
		if verdict.Action > strictest.Action {
			strictest = verdict
		}
	}
	return strictest
}
