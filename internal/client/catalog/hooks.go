package catalog

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/tree"
)

// PreToolUse is the event of the hooks that run before a call.
const PreToolUse = "PreToolUse"

var (
	// DecidingEvents are those whose hooks can block, approve or rewrite a call.
	DecidingEvents = []string{PreToolUse, "PermissionRequest"}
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

// Words returns the command, and then its args.
func (h Hook) Words() []string {
	return append([]string{h.Command().Str()}, h.Get("args").Strings()...)
}

// URL returns where an HTTP hook sends its event, or nil.
func (h Hook) URL() *tree.Node { return h.Get("url") }

// Variables returns the list of those that an HTTP hook puts in its headers, or nil.
func (h Hook) Variables() *tree.Node { return h.Get("allowedEnvVars") }

// Decides reports whether the hook can stop what the agent is about to do.
func (h Hook) Decides() bool { return !EventIs(h.Event, onlyWatches) }

// FailsOpen reports whether the hook checks an action that goes ahead if the hook times out.
func (h Hook) FailsOpen() bool { return h.Decides() && h.Get("onFailure").Str() != "block" }

// HookData is how an event treats its hooks, and what they read and print. It is a line of data/hook-fields.tsv.
type HookData struct {
	Traits []string
	// Causes are all that the event's matcher is tried on, if that is a fixed list.
	Causes []string
	// Input are an event's own fields or those of a tool's input, and Output those that an event takes in hookSpecificOutput.
	Input, Output []string
	Example       string // of an answer that the client acts on
}

// The traits of events.
const (
	OfTools      = "tools"     // its matcher names tools
	Unmatched    = "unmatched" // its hooks run whatever the matcher says
	WithoutModel = "no-model"  // it runs no hook of type prompt or agent
	onlyWatches  = "watches"   // its hooks cannot stop what the agent is about to do
)

// EventIs reports whether an event has that trait.
func EventIs(event, trait string) bool { return slices.Contains(HookFields()[event].Traits, trait) }

// AnyEvent names the HookData that all events share.
const AnyEvent = "*"

// HookFields returns the table by event or tool. The caller must not change it.
var HookFields = sync.OnceValue(func() map[string]HookData {
	all := map[string]HookData{}
	for _, cell := range readTable("hook-fields.tsv") {
		all[cell[0]] = HookData{split(cell[1], " "), split(cell[2], " "), split(cell[3], " "), split(cell[4], " "), cell[5]}
	}
	return all
})

var defaultTimeouts = map[string]float64{"prompt": 30, "agent": 60}

// Timeout returns the seconds that the hook may take.
func (h Hook) Timeout() float64 {
	if written := h.Get("timeout"); written != nil {
		seconds, _ := strconv.ParseFloat(written.Text, 64)
		return seconds
	}
	return cmp.Or(defaultTimeouts[h.Get("type").Str()], 600)
}

// EnvProjectDir is the project's root, for a hook.
const EnvProjectDir = "CLAUDE_PROJECT_DIR"

var (
	// EnvFileEvents are those whose hooks can export variables to later commands.
	EnvFileEvents = []string{"SessionStart", "Setup", "CwdChanged", "FileChanged"}
	// callData matches the names under which guides and other tools say that a hook gets its call.
	callData = regexp.MustCompile(`^(?i:(CLAUDE_)?(TOOL_(NAME|INPUT|OUTPUT|RESULT|RESPONSE|PARAMS|ARGS|SUCCESS|USE)\w*|` +
		`FILE_?PATHS?|FILES?|(USER_)?PROMPT|SESSION_ID|HOOK_(EVENT|INPUT)\w*|TRANSCRIPT_PATH)|` +
		`CLAUDE_(TOOL|FILE|BASH_COMMAND|COMMAND|EVENT|NOTIFICATION|MESSAGE|MODIFIED|CHANGED|EDITED)\w*|ARGUMENTS)$`)
	projectRoot = regexp.MustCompile(`^CLAUDE_(CODE_)?(PROJECT|WORKING|WORKSPACE|CWD)\w*$`)
)

// UnsetForHook returns advice for a variable that sounds like the client's, but that the client does not set for a hook of that event.
// For any other variable it returns "".
func UnsetForHook(name, event string) string {
	switch {
	case name == EnvProjectDir:
	case name == "CLAUDE_ENV_FILE" && !slices.Contains(EnvFileEvents, event):
		return "It is set only for " + strings.Join(EnvFileEvents, ", ") + "."
	case name == "CLAUDE_PLUGIN_ROOT" || name == "CLAUDE_PLUGIN_DATA":
		return "It is set only for a plugin's own hooks. Give an absolute path, or one below $" + EnvProjectDir + "."
	case projectRoot.MatchString(name) && LookupVariable(name) == nil:
		return "Write $" + EnvProjectDir + "."
	case callData.MatchString(name):
		return "The event arrives as JSON on standard input. Read it there, as with jq -r .tool_input.command."
	}
	return ""
}

// searchDepth is how far the client searches below a top-level key or an event for a misplaced hook.
// Such a hook may have been a control, so the client treats it as a grave fault: one that costs more than the value itself.
const searchDepth = 3

func inHooks(key string) bool { return key == KeyHooks || strings.HasPrefix(key, KeyHooks+".") }

// holdsStrayHook reports whether an unknown field looks like a guarding hook.
func (p place) holdsStrayHook() bool {
	name, value := p.field.Name, p.field.Value
	isEvent := p.depth == 2 && inHooks(p.key)
	switch {
	case p.unsearched, p.depth == 1 && (name == ServersKey || name == "lspServers"):
		return false
	case isGuardingEvent(p.field):
		return true
	case isEvent:
		return name == "hooks" && isGroup(p.holder) || hidesHook(value, searchDepth, value.Kind != tree.List)
	case inHooks(p.key):
		return p.depth == 4 && hidesHook(value, searchDepth-1, false) // a group's field; those of a hook are not searched
	}
	depth := searchDepth + 1 - p.depth
	return depth >= -1 && name == "hooks" && isGroup(p.holder) || depth >= 0 && hidesHook(value, depth, !isHookEvent(name))
}

// mistypedHooksAreGrave reports whether a value of the wrong type, at or below hooks, may be or hold a guarding hook.
func (p place) mistypedHooksAreGrave() bool {
	value := p.field.Value
	switch {
	case p.depth == 1:
		return slices.ContainsFunc(value.Items, func(item *tree.Node) bool { return item.Kind == tree.Object })
	case p.depth == 2 && value.Kind == tree.Null:
		return false
	}
	return p.guarded || p.depth <= 4 && hidesHook(value, searchDepth, false)
}

// hidesHook searches a value for a guarding event and, if groups count, for a group of hooks under no event.
func hidesHook(value *tree.Node, depth int, groupsCount bool) bool {
	if slices.ContainsFunc(value.Fields, isGuardingEvent) || groupsCount && isGroup(value) {
		return true
	}
	inItem := func(item *tree.Node) bool { return hidesHook(item, depth-1, groupsCount) }
	inField := func(field tree.Field) bool {
		return hidesHook(field.Value, depth-1, groupsCount && !isHookEvent(field.Name))
	}
	return depth > 0 && (slices.ContainsFunc(value.Items, inItem) || slices.ContainsFunc(value.Fields, inField))
}

func isHookEvent(name string) bool { return slices.Contains(Lookup(KeyHooks).Values, name) }

func isGuardingEvent(field tree.Field) bool {
	isSet := field.Value.Kind != tree.Null && (field.Value.Kind != tree.List || !field.Value.IsEmpty())
	return isSet && slices.Contains(Lookup(KeyPreToolUse).rule(ruleGuards, false, situation{}).list, field.Name)
}

// isGroup reports whether a value looks like an entry of an event's list.
func isGroup(value *tree.Node) bool {
	hooks, hasMatcher := value.Get("hooks"), value.Get("matcher") != nil
	if !hasMatcher && slices.ContainsFunc(value.Members(), func(field tree.Field) bool { return isHookEvent(field.Name) }) {
		return false
	}
	return len(hooks.Entries()) > 0 || hooks.Is(tree.Object) && (hasMatcher || hooks.Get("type").Is(tree.String))
}
