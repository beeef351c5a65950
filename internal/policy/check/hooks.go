package check

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	incompleteHook = diag.Define("incomplete-hook", diag.Error)
	hookFailsOpen  = diag.Define("hook-fails-open", diag.Warning)
	hookTimeout    = diag.Define("hook-timeout", diag.Warning)
)

func checkHooks(r *run) {
	shipped := pathsOf(r.Shipped)
	for _, layer := range r.Layers {
		for _, event := range layer.Settings.Get(catalog.KeyHooks).Members() {
			for _, group := range event.Value.Entries() {
				if group.Kind == tree.Object && group.Derived == nil && !catalog.IsCommentKey(event.Name) {
					key := tree.JoinKey(catalog.KeyHooks, event.Name)
					hookCheck{r, layer.Scope, event.Name, key, shipped}.group(group)
				}
			}
		}
	}
	if off := r.view.StoppedHooks(); off != nil {
		r.Add(hookNeverFires, off.Pos, "disableAllHooks stops the hooks that are defined beside it").
			Key(catalog.KeyHooksOff).See(r.view.Written(catalog.KeyHooks).Pos, "these").
			Detail("Remove one or the other. To stop only other people's hooks, set allowManagedHooksOnly in managed settings.")
	}
}

type hookCheck struct {
	*run
	Scope      catalog.Scope
	event, key string
	shipped    shippedPaths
}

func (c hookCheck) group(group *tree.Node) {
	if matcher := group.Get("matcher"); matcher.Is(tree.String) {
		c.matcher(matcher)
	}
	for _, hook := range group.Get("hooks").Entries() {
		if hook.Kind == tree.Object {
			c.hook(hook, group.Get("matcher").Str())
			c.timeout(hook)
		}
		if condition := hook.Get("if"); condition.Str() != "" {
			c.condition(condition, group.Get("matcher").Str())
		}
	}
}

func (c hookCheck) hook(hook *tree.Node, matcher string) {
	if block := c.view.HookBlock(catalog.Hook{Node: hook}); hook.Get("url") != nil && block.Value != nil {
		c.Add(contradiction, hook.Pos, "%s shuts out what this hook needs", block.Key).Key(c.key).See(block.Value.Pos, "this list").
			Detail("The client calls only the URLs, and fills in only the variables, that such a list has. Add the hook's.")
	}
	switch kind := hook.Get("type").Str(); {
	case kind == "command" && hook.Get("command").Is(tree.String):
		c.pastedValue(hook.Get("command"), c.key, true)
		if !c.files(hook) {
			c.start(hook)
		}
		c.variables(hook)
		c.script(catalog.Hook{Node: hook, Event: c.event, Matcher: matcher})
		c.failure(hook)
	case (kind == "prompt" || kind == "agent") && slices.Contains(catalog.EventsWithoutModel, c.event):
		c.Add(hookCannotStart, hook.Get("type").Pos, "%s runs no hook of type %q", c.event, kind).Key(c.key).
			Detail("There is no conversation for a model to read then. Use a command.")
	case kind == "http" && hook.Get("url") != nil:
		c.pastedValue(hook.Get("url"), c.key, false)
		c.headers(hook)
		c.failure(hook)
	}
}

// timeout reports a round number of seconds that is so large that it is likelier milliseconds.
func (c hookCheck) timeout(hook *tree.Node) {
	const second, surely = 1000, 5000
	timeout := hook.Get("timeout")
	if !timeout.Is(tree.Number) {
		return
	}
	if seconds, _ := strconv.Atoi(timeout.Text); seconds >= second && seconds%(second/2) == 0 {
		finding := c.Add(hookTimeout, timeout.Pos, "a timeout of %d is %d minutes", seconds, seconds/60).Key(c.key).
			Detail("A hook's timeout is in seconds, so one that hangs holds the session up that long. Write %g.", float64(seconds)/second)
		if seconds < surely || hook.Get("async").IsTrue() {
			finding.Severity(diag.Note)
		}
	}
}

var (
	blocksOnFailure = regexp.MustCompile(`\|\|\s*exit 2\s*$`)
	exitsOne        = regexp.MustCompile(`\bexit 1\b`)
)

// failsOpen reports whether a hook runs before a call, and lets the call through if the hook itself fails.
func (c hookCheck) failsOpen(hook *tree.Node) bool {
	standsBeforeCall := c.event == catalog.PreToolUse && !hook.Get("async").IsTrue()
	return standsBeforeCall && hook.Get("onFailure") == nil && !blocksOnFailure.MatchString(hook.Get("command").Str())
}

func (c hookCheck) failure(hook *tree.Node) {
	switch command := hook.Get("command").Str(); {
	case c.event == catalog.PreToolUse && hook.Get("async").IsTrue() && !hook.Get("asyncRewake").IsTrue() &&
		(hook.Get("onFailure").Str() == "block" || strings.Contains(command, "exit 2")):
		c.Add(hookFailsOpen, hook.Get("async").Pos, "a hook in the background cannot block a call").Key(c.key).
			Detail("The call does not wait for it. Remove async.")
	case !c.failsOpen(hook):
	case exitsOne.MatchString(command) && !strings.Contains(command, "exit 2"):
		c.Add(hookFailsOpen, hook.Get("command").Pos, "exit 1 does not block a call").Key(c.key).Detail("Only exit 2 does. Write that.")
	default:
		c.Add(hookFailsOpen, hook.Pos, "if this hook crashes, times out or is missing, the call goes ahead").Key(c.key).
			Detail(`Set its onFailure to "block", or to "continue" if it only observes.`)
	}
}
