package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/internal/resolve"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/review"
	"github.com/ccfleet/ccfleet/internal/tree"
)

const (
	defaultModeKey = "permissions.defaultMode"
	bypassLockKey  = "permissions.disableBypassPermissionsMode"
)

// modesByFreedom runs from the mode that approves least to the one that approves most. plan has no place in it.
var modesByFreedom = []string{"dontAsk", "default", "acceptEdits", "auto", "bypassPermissions"}

// modes compares whether auto mode is available, and the mode that a session starts in.
func (d *document) modes() {
	before, after := resolve.AutoLock(d.before), resolve.AutoLock(d.after)
	key := "disableAutoMode"
	if cmp.Or(before, after) == cmp.Or(d.before.Get("permissions", key), d.after.Get("permissions", key)) {
		key = "permissions." + key
	}
	if before != nil && after == nil {
		d.report(looser, key, before, nil)
	} else if before == nil && after != nil {
		d.report(stricter, key, nil, after)
	}

	before, after = d.before.Lookup(defaultModeKey), d.after.Lookup(defaultModeKey)
	if d.scope == floorScope || equal(before, after) || d.overridden(defaultModeKey, before, after) {
		return
	}
	from, to := startingMode(before, d.before, d.managedBefore), startingMode(after, d.after, d.managedAfter)
	if after.Str() == "bypassPermissions" {
		to = after.Text // even where it is switched off: the policy then fails its checks, and is no refactoring
	}
	change := d.report(betweenModes(from, to), defaultModeKey, before, after)
	switch change.Direction {
	case same:
		change.Detail = "Sessions start in " + to + " either way."
	case mixed:
		change.Detail = "plan asks before every edit, yet reads anywhere and sends commands to the classifier."
	}
}

// startingMode applies the client's fallback from a mode that some document switches off.
func startingMode(written *tree.Node, documents ...*tree.Node) string {
	if written == nil || written.Str() == "manual" || slices.ContainsFunc(documents, func(settings *tree.Node) bool {
		return written.Str() == "auto" && resolve.AutoLock(settings) != nil || written.Str() == "bypassPermissions" && settings.Lookup(bypassLockKey).Str() == "disable"
	}) {
		return "default"
	}
	return written.Text
}

func betweenModes(from, to string) review.Direction {
	i, j := slices.Index(modesByFreedom, from), slices.Index(modesByFreedom, to)
	auto := slices.Index(modesByFreedom, "auto")
	switch {
	case from == to:
		return same
	case i >= 0 && j >= 0:
		return byStrictness(i - j)
	case from == "plan" && j >= auto:
		return looser
	case to == "plan" && i >= auto:
		return stricter
	case from == "plan" && j >= 0, to == "plan" && i >= 0:
		return mixed
	}
	return unclassified
}

// unsupervised reports the approvals that come back when auto mode's model no longer stands in for a person.
// While it does, the client ignores broad allow rules and the sandbox's own approval.
func (p *pair) unsupervised() {
	touched := func(key string) bool {
		return slices.ContainsFunc(p.changes, func(c change) bool { return c.Direction != same && strings.HasSuffix(c.Key, key) })
	}
	if !touched("disableAutoMode") && !touched(defaultModeKey) && !touched("useAutoModeDuringPlan") || p.direction() == looser || p.direction() == mixed {
		return
	}
	for _, snippets := range []bool{false, true} {
		j := judges{p.before.Policy(resolve.SnippetsIf(snippets)...), p.after.Policy(resolve.SnippetsIf(snippets)...)}
		settings := p.after.Layers(resolve.SnippetsIf(snippets)...).Joined()
		for _, r := range j.after.Rules(permission.Allow) {
			if r.Tool == "Bash" && p.revived(j, r.Node, r.SuspendedInAuto() || settings.Lookup("autoMode.classifyAllShell").IsTrue()) {
				return
			}
		}
		if p.revived(j, settings.Lookup(autoAllowKey), autoAllows(settings)) {
			return
		}
	}
}

// revived reports an approval that auto mode's model held back, if some session that had the model now lacks it.
func (p *pair) revived(j judges, approval *tree.Node, heldBack bool) bool {
	if !heldBack || !slices.ContainsFunc([]permission.Mode{"", permission.Plan}, func(mode permission.Mode) bool { return j.before.Classifies(mode) && !j.after.Classifies(mode) }) {
		return false
	}
	p.add(looser, "permissions", is(approval.Origin), "lets %s approve commands again", approval).
		Detail = "Auto mode sent them to its classifier. Without it they run with no check."
	return true
}
