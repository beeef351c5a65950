package check

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	incompleteHook = diag.Define("incomplete-hook", diag.Error)
	hookFailsOpen  = diag.Define("hook-fails-open", diag.Warning)
	hookTimeout    = diag.Define("hook-timeout", diag.Warning)
)

func checkHooks(r *run, layer client.Layer) {
	shipped := pathsOf(r.Shipped)
	for _, event := range layer.Settings.Get(catalog.KeyHooks).Members() {
		for _, group := range event.Value.Entries() {
			if group.Derived == nil && !catalog.IsCommentKey(event.Name) {
				hookCheck{r, catalog.Hook{Event: event.Name, Matcher: group.Get("matcher").Str()}, layer.Scope, shipped}.group(group)
			}
		}
	}
}

// hookCheck checks an entry of an event's list: first its matcher, and then each hook in turn.
type hookCheck struct {
	*run
	catalog.Hook
	scope   catalog.Scope
	shipped shippedPaths
}

func (c hookCheck) key() string { return tree.JoinKey(catalog.KeyHooks, c.Event) }

func (c hookCheck) add(check *diag.Check, at *tree.Node, summary string, args ...any) diag.Draft {
	return c.Add(check, at.Pos, summary, args...).Key(c.key())
}

func (c hookCheck) group(group *tree.Node) {
	if c.Matcher != "" {
		c.matcher(group.Get("matcher"))
	}
	for _, hook := range group.Get("hooks").Entries() {
		c.Node = hook
		c.hook()
		c.timeout()
		if condition := c.Get("if"); condition.Str() != "" {
			c.condition(condition)
		}
	}
}

func (c hookCheck) hook() {
	if block := c.view.HookBlock(c.Hook); c.URL() != nil && block.Value != nil {
		c.add(contradiction, c.Node, "%s shuts out what this hook needs", block.Key).See(block.Value.Pos, "this list").
			Detail("The client calls only the URLs, and fills in only the variables, that such a list has. Add the hook's.")
	}
	switch kind := c.Get("type").Str(); {
	case kind == "command" && c.Command().Is(tree.String):
		c.pastedValue(c.Command(), c.key(), true)
		if !c.files() {
			c.start()
		}
		c.variables()
		c.script()
		c.failure()
	case (kind == "prompt" || kind == "agent") && catalog.EventIs(c.Event, catalog.WithoutModel):
		c.add(hookCannotStart, c.Get("type"), "%s runs no hook of type %q", c.Event, kind).
			Detail("There is no conversation for a model to read then. Use a command.")
	case kind == "http" && c.URL() != nil:
		c.pastedValue(c.URL(), c.key(), false)
		c.headers()
		c.failure()
	}
}

// timeout reports a round number of seconds that is so large that it is likelier milliseconds.
func (c hookCheck) timeout() {
	const second, surely = 1000, 5000
	timeout := c.Get("timeout")
	if !timeout.Is(tree.Number) {
		return
	}
	if seconds, _ := strconv.Atoi(timeout.Text); seconds >= second && seconds%(second/2) == 0 {
		c.add(hookTimeout, timeout, "a timeout of %d is %d minutes", seconds, seconds/60).
			Detail("A hook's timeout is in seconds, so one that hangs holds the session up that long. Write %g.", float64(seconds)/second).
			LowerIf(seconds < surely || c.Get("async").IsTrue(), diag.Note)
	}
}

var (
	blocksOnFailure = regexp.MustCompile(`\|\|\s*exit 2\s*$`)
	exitsOne        = regexp.MustCompile(`\bexit 1\b`)
)

// failsOpen reports whether a hook runs before a call, and lets the call through if the hook itself fails.
func (c hookCheck) failsOpen() bool {
	standsBeforeCall := c.Event == catalog.PreToolUse && !c.Get("async").IsTrue()
	return standsBeforeCall && c.Get("onFailure") == nil && !blocksOnFailure.MatchString(c.Command().Str())
}

func (c hookCheck) failure() {
	switch command := c.Command().Str(); {
	case c.Event == catalog.PreToolUse && c.Get("async").IsTrue() && !c.Get("asyncRewake").IsTrue() &&
		(c.Get("onFailure").Str() == "block" || strings.Contains(command, "exit 2")):
		c.add(hookFailsOpen, c.Get("async"), "a hook in the background cannot block a call").
			Detail("The call does not wait for it. Remove async.")
	case !c.failsOpen():
	case exitsOne.MatchString(command) && !strings.Contains(command, "exit 2"):
		c.add(hookFailsOpen, c.Command(), "exit 1 does not block a call").Detail("Only exit 2 does. Write that.")
	default:
		c.add(hookFailsOpen, c.Node, "if this hook crashes, times out or is missing, the call goes ahead").
			Detail(`Set its onFailure to "block", or to "continue" if it only observes.`)
	}
}
