package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	incompleteHook  = diag.Define("incomplete-hook", diag.Error)
	hookNeverFires  = diag.Define("hook-never-fires", diag.Warning)
	hookCannotStart = diag.Define("hook-cannot-start", diag.Warning)
	hookFailsOpen   = diag.Define("hook-fails-open", diag.Warning)
	hookBashOnly    = diag.Define("hook-bash-only", diag.Warning)
)

func checkHooks(r *run) {
	for _, layer := range r.Layers {
		for _, event := range layer.Settings.Get(client.KeyHooks).Members() {
			for _, group := range event.Value.Entries() {
				if group.Kind == tree.Object && group.Derived == "" && !client.IsCommentKey(event.Name) {
					hookCheck{&shape{r, layer, client.Root()}, event.Name, tree.JoinKey(client.KeyHooks, event.Name)}.group(group)
				}
			}
		}
	}
	if off := r.view.StoppedHooks(); off != nil {
		r.Add(hookNeverFires, off.Pos, "disableAllHooks stops the hooks that are defined beside it").
			Key(client.KeyHooksOff).See(r.view.Written(client.KeyHooks).Pos, "these").
			Detail("Remove one or the other. To stop only other people's hooks, set allowManagedHooksOnly in managed settings.")
	}
}

type hookCheck struct {
	*shape
	event, key string
}

func (c hookCheck) incomplete(at *tree.Node, what, missing string) {
	c.Add(incompleteHook, at.Pos, "%s has no %q", what, missing).Key(c.key).
		Detail(`%s Write {"matcher": "...", "hooks": [{"type": "command", "command": "..."}]}.`, c.hookConsequence())
}

func (c hookCheck) hookConsequence() string {
	if c.event == client.PreToolUse {
		return c.consequence(c.key)
	}
	return "The client skips the entry."
}

func (c hookCheck) group(group *tree.Node) {
	if group.Get("hooks") == nil {
		c.incomplete(group, "the entry", "hooks")
	}
	if matcher := group.Get("matcher"); matcher.Is(tree.String) && slices.Contains(client.ToolEvents, c.event) {
		c.matcher(matcher)
	}
	for _, hook := range group.Get("hooks").Entries() {
		if hook.Kind == tree.Object {
			c.hook(hook)
		}
	}
}

func (c hookCheck) hook(hook *tree.Node) {
	kind, timeout := hook.Get("type").Str(), hook.Get("timeout")
	for _, needed := range append([]string{"type"}, client.HookNeeds[kind]...) {
		if hook.Get(needed) == nil {
			c.incomplete(hook, "the hook", needed)
			return
		}
	}
	switch {
	case timeout.Is(tree.Number) && (timeout.Text == "0" || timeout.Text[0] == '-'):
		c.Add(invalidValue, timeout.Pos, "a hook's timeout must be above 0").Key(c.key).
			Detail("%s Write a number of seconds.", c.hookConsequence())
	case kind == "command" && hook.Get("command").Is(tree.String):
		c.start(hook)
		c.failure(hook)
	case kind == "http":
		c.failure(hook)
	}
}

var (
	plainNames = regexp.MustCompile(`^[\w|, -]+$`)
	ruleForm   = regexp.MustCompile(`^(Bash|PowerShell|Read|Edit|Write|WebFetch)\(.*\)$`)
)

func (c hookCheck) matcher(matcher *tree.Node) {
	if form := ruleForm.FindStringSubmatch(matcher.Text); form != nil && !strings.Contains(matcher.Text, ".*") {
		c.Add(hookNeverFires, matcher.Pos, "the matcher %s never fires", matcher).Key(c.key).
			Detail(`A matcher sees only the tool's name. Write %q, and put the rule in the hook's "if".`, form[1])
	}
	if !plainNames.MatchString(matcher.Text) {
		return
	}
	names := strings.FieldsFunc(matcher.Text, func(r rune) bool { return r == '|' || r == ',' || r == ' ' })
	for _, name := range names {
		meant := text.Nearest(name, permission.Tools())
		if meant != name && strings.EqualFold(meant, name) && !slices.Contains(names, meant) {
			c.Add(hookNeverFires, matcher.Pos, "the matcher's %q never fires", name).Key(c.key).
				Detail("Names are compared exactly. Write %q.", meant)
		}
	}
	seesPowerShell := slices.ContainsFunc(c.view.Written(client.KeyPreToolUse).Entries(), func(group *tree.Node) bool {
		return strings.Contains(group.Get("matcher").Str(), "PowerShell")
	})
	if c.event == client.PreToolUse && slices.Contains(names, "Bash") && !seesPowerShell {
		finding := c.Add(hookBashOnly, matcher.Pos, "the hook sees Bash, but not PowerShell").Key(c.key).
			Detail("Where the client has its PowerShell tool, as on Windows, those commands go unchecked. Write %q.",
				matcher.Text+"|PowerShell")
		if c.view.SwitchedOn(client.EnvPowerShell) == nil {
			finding.Severity(diag.Note)
		}
	}
}

var (
	bareBackslashPath = regexp.MustCompile(`(^|\s)([A-Za-z]:|\.|%\w+%)\\\w`)
	inQuotes          = regexp.MustCompile(`"[^"]*"|'[^']*'`)
	relativeProgram   = regexp.MustCompile(`^(?:(?:\S*/)?(?:bash|sh|zsh|node|python[\d.]*|ruby|perl|pwsh|bun|deno run|uv run)` +
		`(?: -[^ce\s]\S*)* )?["']?([\w.][\w.-]*(?:/[\w.-]+)+|[\w-]+\.(?:sh|py|js|mjs|ts|rb|ps1))["']?(?:\s|$)`)
	needsShell = regexp.MustCompile(`^~|\$[A-Za-z_]| -|^\w+ `)
)

// start reports a command that the client may fail to launch.
func (c hookCheck) start(hook *tree.Node) {
	command, direct := hook.Get("command"), hook.Get("args") != nil
	add := func(summary, remedy string, args ...any) {
		c.Add(hookCannotStart, command.Pos, "%s", summary).Key(c.key).
			Detail("The hook does not run, and by default the call goes ahead. "+remedy, args...)
	}
	line := strings.Join(append([]string{command.Text}, hook.Get("args").Strings()...), " ")
	switch relative := relativeProgram.FindStringSubmatch(line); {
	case direct && needsShell.MatchString(command.Text):
		add("with args, the command is one program's path and no shell reads it", "Give an absolute path, and move the arguments to args.")
	case !direct && hook.Get("shell").Str() != "powershell" && bareBackslashPath.MatchString(inQuotes.ReplaceAllString(command.Text, "x")):
		add("Git Bash strips the backslashes from this path", "Write %q, or use the args form.", strings.ReplaceAll(command.Text, `\`, "/"))
	case relative != nil && c.Scope == client.Managed:
		add("the hook's program is found from the working directory",
			"A repository can also supply a program of its own there. Give an absolute path.")
	case relative != nil:
		add("the hook's program is not found after a cd", "Write ${CLAUDE_PROJECT_DIR}/%s, or an absolute path.",
			strings.TrimPrefix(relative[1], "./"))
	}
}

var (
	blocksOnFailure = regexp.MustCompile(`\|\|\s*exit 2\s*$`)
	exitsOne        = regexp.MustCompile(`\bexit 1\b`)
)

// failure reports a hook that stands before a call, and lets it through when it breaks.
func (c hookCheck) failure(hook *tree.Node) {
	command := hook.Get("command").Str()
	standsBeforeCall := c.event == client.PreToolUse && !hook.Get("async").IsTrue()
	switch {
	case !standsBeforeCall, hook.Get("onFailure") != nil, blocksOnFailure.MatchString(command):
		return
	case exitsOne.MatchString(command) && !strings.Contains(command, "exit 2"):
		c.Add(hookFailsOpen, hook.Get("command").Pos, "exit 1 does not block a call").Key(c.key).Detail("Only exit 2 does. Write that.")
	default:
		c.Add(hookFailsOpen, hook.Pos, "if this hook crashes, times out or is missing, the call goes ahead").Key(c.key).
			Detail(`Set its onFailure to "block", or to "continue" if it only observes.`)
	}
}
