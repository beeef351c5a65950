package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// autoLock returns the setting by which one document switches auto mode off. One of the wrong type is left to be unclassified.
func autoLock(settings *tree.Node) client.Setting {
	if lock := alone(settings).ModeLock(catalog.Auto); lock.Value.Is(tree.String) {
		return lock
	}
	return client.Setting{}
}

// modes compares whether auto mode is available, and the mode that a session starts in.
func (d *document) modes() {
	if before, after := autoLock(d.before.settings), autoLock(d.after.settings); (before.Value == nil) != (after.Value == nil) {
		d.report(byPresence(after.Value != nil, stricter), cmp.Or(before.Key, after.Key), before.Value, after.Value)
	}
	from, before := catalog.ModeIn(d.before.settings)
	to, after := catalog.ModeIn(d.after.settings)
	if d.scope == floorScope || tree.Equal(before, after) || d.overridden(catalog.KeyDefaultMode, before, after) {
		return
	}
	written, wanted := from, to
	// Bypass counts even where it is switched off: the policy then fails its checks, and is no refactoring.
	if from = d.before.view.Grant(from); to != catalog.Bypass {
		to = d.after.view.Grant(to)
	}
	change := d.report(catalog.CompareModes(from, to), catalog.KeyDefaultMode, before, after)
	// A repository's file can choose acceptEdits, unless the managed settings choose.
	unpinned := d.scope == catalog.Managed && after == nil && change.Direction == same && written == catalog.Default
	pinned := d.scope == catalog.Managed && before == nil && change.Direction == same && wanted == catalog.Default
	switch {
	case unpinned || pinned:
		change.Direction = byPresence(pinned, stricter)
		change.Detail = "While it is unset, a person's or a repository's settings choose the mode."
	case change.Direction == same:
		change.Detail = "Sessions start in " + string(to) + " either way."
	case change.Direction == mixed:
		change.Detail = "plan asks before every edit, yet reads anywhere and sends commands to the classifier."
	}
}

// classifierRemoved reports approvals that come back when auto mode's classifier stops running.
// While it runs, the client ignores broad allow rules and the sandbox's own approval.
func (p *pair) classifierRemoved() {
	keys := []string{catalog.KeyTopAutoLock, catalog.KeyDefaultMode, catalog.KeyAutoDuringPlan}
	bearsOnClassifier := func(c change) bool {
		return c.Direction != same && slices.ContainsFunc(keys, func(key string) bool { return strings.HasSuffix(c.Key, key) })
	}
	if !slices.ContainsFunc(p.changes, bearsOnClassifier) || p.direction().Loosens() {
		return
	}
	for _, snippets := range []bool{false, true} {
		both := p.evaluators(snippets)
		removed := func(mode catalog.Mode) bool { return both.before.Classifies(mode) && !both.after.Classifies(mode) }
		if approval := ignoredInAuto(both.after); approval != nil && (removed("") || removed(catalog.Plan)) {
			p.add(looser, catalog.KeyPermissions, is(approval.Origin), "lets %s approve commands again", approval).
				Detail = "Auto mode sent them to its classifier. Without it they run with no check."
			return
		}
	}
}

// ignoredInAuto returns a rule or a setting that approves commands only while no classifier runs, or nil.
func ignoredInAuto(evaluator *permission.Evaluator) *tree.Node {
	for _, r := range evaluator.Rules(permission.Allow) {
		if r.Tool == "Bash" && (r.SuspendedInAuto() || evaluator.ClassifiesAllShell()) {
			return r.Node
		}
	}
	if sandbox := evaluator.Sandbox(); sandbox.Approves() {
		return sandbox.Approval()
	}
	return nil
}
