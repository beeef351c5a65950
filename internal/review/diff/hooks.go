package diff

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var toolNames = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w+([|,]\w+)*$`) })

// hooks compares the hooks of one event, however they are grouped.
// A removed hook may have been a control, so that is looser. An added one is a program, so that is unclassified.
func (d *document) hooks(event string, before, after *tree.Node) {
	key := d.prefix + tree.JoinKey(catalog.KeyHooks, event)
	if !tree.Are(tree.List, before, after) {
		d.replaced(unclassified, key, before, after)
		return
	}
	before, after = singleHooks(before), singleHooks(after)
	lost, gained := tree.Missing(before, after), tree.Missing(after, before)
	// Pair each removed hook with an added one: first by what it runs, and then by its type and matcher.
	for _, alike := range []func(a, b *tree.Node) bool{isSameHook, standsInSamePlace} {
		lost = slices.DeleteFunc(lost, func(old *tree.Node) bool {
			i := slices.IndexFunc(gained, func(hook *tree.Node) bool { return alike(old, hook) })
			if i >= 0 {
				d.editedHook(key, catalog.Hook{Node: old, Event: event}, catalog.Hook{Node: gained[i], Event: event})
				gained = slices.Delete(gained, i, i+1)
			}
			return i >= 0
		})
	}
	for _, hook := range lost {
		d.entry(looser, key, hook, true)
	}
	for _, hook := range gained {
		detail := "A hook runs outside the rules and the sandbox."
		if slices.Contains(catalog.DecidingEvents, event) {
			detail = "This hook can approve or rewrite a call as well as block it."
		}
		d.entry(unclassified, key, hook, false).Detail = detail
	}
}

// isSameHook reports whether two hooks run the same thing, however and whenever they run it.
func isSameHook(a, b *tree.Node) bool {
	needs := catalog.HookNeeds[a.Get("type").Str()]
	return len(needs) > 0 && !slices.ContainsFunc(needs, func(name string) bool { return !tree.Equal(a.Get(name), b.Get(name)) })
}

func standsInSamePlace(a, b *tree.Node) bool {
	return a.Get("type") != nil && tree.Equal(a.Get("type"), b.Get("type")) && tree.Equal(a.Get("matcher"), b.Get("matcher"))
}

// editedHook reports all that differs in a hook as one change.
func (d *document) editedHook(key string, before, after catalog.Hook) {
	var edits changes
	tree.EachChangedField(before.Node, after.Node, func(name string, from, to *tree.Node) {
		direction, why := hookEdit(name, before, after)
		edit := edits.replaced(direction, tree.JoinKey(key, name), from, to)
		if edit.Detail = why; to == nil {
			edit.Cause = is(after.Origin).place()
		}
	})
	loosest := slices.MinFunc(edits, func(a, b change) int { return rank(a.Direction) - rank(b.Direction) })
	if len(edits) > 1 {
		parts := lists.Map(edits, func(edit change) string { return strings.TrimPrefix(edit.Key, key+".") + " " + edit.Summary })
		loosest.Key, loosest.Summary, loosest.Direction = key, "has a hook whose "+strings.Join(parts, ", and whose "), edits.direction()
	}
	loosest.Neutral = loosest.Direction == same
	d.changes = append(d.changes, loosest)
}

// hookEdit judges the change of one field of a hook.
func hookEdit(name string, before, after catalog.Hook) (_ result.Direction, why string) {
	switch from, to := before.Get(name), after.Get(name); {
	case name == "onFailure":
		return catalog.Lookup(catalog.KeyOnFailure).Compare(catalog.User, from, to), ""
	case name == "timeout" && after.FailsOpen() && after.Timeout() < before.Timeout():
		return looser, "When this hook runs out of time, the action that it checks goes ahead. With onFailure = \"block\" it does not."
	case name == "timeout", catalog.IsNeutralChange([]string{catalog.KeyHooks, after.Event, "hooks", name}, from, to):
		return same, noBearing
	case name == "matcher" && !matchesAllOf(to, from), name == "if" && from == nil:
		return looser, "The hook may no longer see some calls."
	case name == "async" && to.IsTrue():
		return looser, "A hook in the background stops nothing."
	}
	return unclassified, "A hook runs outside the rules and the sandbox, and nothing here can judge it."
}

// matchesAllOf reports whether the wide matcher lists every tool that the narrow one does. Both come from singleHooks.
func matchesAllOf(wide, narrow *tree.Node) bool {
	names := strings.Split(wide.Str(), "|")
	return wide == nil || toolNames().MatchString(wide.Str()) &&
		!slices.ContainsFunc(strings.Split(narrow.Str(), "|"), func(name string) bool { return !slices.Contains(names, name) })
}

// singleHooks lists each hook with its group's matcher. The guard's hook is derived, and compared by its rules.
func singleHooks(groups *tree.Node) *tree.Node {
	all := tree.NewList(tree.Origin{})
	for _, group := range groups.Entries() {
		if group.Derived != nil {
			continue
		}
		matcher := group.Get("matcher")
		if !group.Get("hooks").Is(tree.List) || len(group.With(nil, "hooks").With(nil, "matcher").Fields) > 0 {
			all.Items = append(all.Items, group)
			continue
		}
		if text := matcher.Str(); matcher.Is(tree.String) && (text == "" || text == "*") {
			matcher = nil
		} else if toolNames().MatchString(text) {
			names := strings.FieldsFunc(text, func(r rune) bool { return r == '|' || r == ',' })
			matcher = tree.NewString(strings.Join(slices.Sorted(slices.Values(names)), "|"), matcher.Origin)
		}
		for _, hook := range group.Get("hooks").Items {
			all.Items = append(all.Items, hook.With(matcher, "matcher"))
		}
	}
	return all
}

// hooksSwitch compares disableAllHooks.
func (d *document) hooksSwitch(before, after *tree.Node) {
	const key = catalog.KeyHooksOff
	definesHooks := slices.ContainsFunc(d.after.settings.Get(catalog.KeyHooks).Members(), func(event tree.Field) bool {
		return len(singleHooks(event.Value).Items) > 0
	})
	switch {
	case before.IsTrue() == after.IsTrue():
		return
	case after.IsTrue():
		d.report(looser, key, before, after).Detail = "No hook runs; in managed settings, not even the guard."
	case len(d.after.profile.Guard.Get("ask").Entries()) > 0:
		d.report(mixed, key, before, after).Detail = "The guard runs again. It prompts even in dontAsk mode, where the client would refuse."
	case alone(d.after.settings).Discards(catalog.KeyHooks) && !definesHooks:
		d.report(stricter, key, before, after).Detail = "No hook but the guard can run."
	default:
		d.report(unclassified, key, before, after).Detail = "Hooks run again, and can approve calls as well as block them."
	}
}
