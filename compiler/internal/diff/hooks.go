package diff

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var toolNames = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w+([|,]\w+)*$`) })

// hooks compares the hooks of one event, however they are grouped. A hook that goes may have
// been a control; one that comes is a program that nothing here can judge.
func (d *document) hooks(event string, before, after *tree.Node) {
	key := d.prefix + tree.JoinKey(client.KeyHooks, event)
	if !tree.Are(tree.List, before, after) {
		d.replaced(unclassified, key, before, after)
		return
	}
	before, after = singleHooks(before), singleHooks(after)
	gained := tree.Missing(after, before)
	const onFailure = "onFailure"
	for _, lost := range tree.Missing(before, after) {
		i := slices.IndexFunc(gained, func(hook *tree.Node) bool {
			return tree.Equal(hook.With(nil, onFailure), lost.With(nil, onFailure))
		})
		if i < 0 {
			d.entry(looser, key, lost, true)
			continue
		}
		d.ordered(client.KeyHooks+"."+event+"."+onFailure,
			client.Lookup(client.KeyOnFailure), lost.Get(onFailure), gained[i].Get(onFailure))
		gained = slices.Delete(gained, i, i+1)
	}
	for _, hook := range gained {
		detail := "A hook runs outside the rules and the sandbox."
		if slices.Contains(client.DecidingEvents, event) {
			detail = "This hook can approve or rewrite a call as well as block it."
		}
		d.entry(unclassified, key, hook, false).Detail = detail
	}
}

// singleHooks lists each hook with its group's matcher. The guard's hook is derived, and compared by its rules.
func singleHooks(groups *tree.Node) *tree.Node {
	all := tree.NewList(tree.Origin{})
	for _, group := range groups.Entries() {
		if group.Derived != "" {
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
	const key = client.KeyHooksOff
	definesHooks := slices.ContainsFunc(d.after.Get(client.KeyHooks).Members(), func(event tree.Field) bool {
		return len(singleHooks(event.Value).Items) > 0
	})
	switch {
	case before.IsTrue() == after.IsTrue():
		return
	case after.IsTrue():
		d.report(looser, key, before, after).Detail = "No hook runs; in managed settings, not even the guard."
	case len(d.pair.after.Guard.Get("ask").Entries()) > 0:
		d.report(mixed, key, before, after).Detail = "The guard runs again. It prompts even in dontAsk mode, where the client would refuse."
	case alone(d.after).Discards(client.KeyHooks) && !definesHooks:
		d.report(stricter, key, before, after).Detail = "No hook but the guard can run."
	default:
		d.report(unclassified, key, before, after).Detail = "Hooks run again, and can approve calls as well as block them."
	}
}
