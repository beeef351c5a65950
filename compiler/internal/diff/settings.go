package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/review"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Two documents that no file holds: a profile's floors, and its settings as the client joins them.
const (
	floorScope  client.Scope = "floor"
	joinedScope client.Scope = "joined"
)

const autoAllowKey = "sandbox.autoAllowBashIfSandboxed"

// document is one settings document on both sides, and the changes found in it.
type document struct {
	*pair
	changes
	scope         client.Scope
	prefix        string // of the keys reported
	before, after *tree.Node
	// These are set for a snippet, which the client joins with them.
	managedBefore, managedAfter *tree.Node
}

// settings compares the managed settings alone, since a snippet enforces nothing, and then each snippet on top of them.
func (p *pair) settings() {
	before, after := p.before, p.after
	p.changes = append(p.changes, (&document{pair: p, scope: client.Managed, before: before.Managed, after: after.Managed}).compare()...)
	if before.User == nil && before.Project == nil && after.User == nil && after.Project == nil {
		return
	}
	for _, snippet := range []document{
		{scope: client.User, before: before.User, after: after.User},
		{scope: client.Project, before: before.Project, after: after.Project},
	} {
		snippet.pair, snippet.prefix = p, string(snippet.scope)+"."
		snippet.managedBefore, snippet.managedAfter = before.Managed, after.Managed
		p.changes = append(p.changes, snippet.compare()...)
	}
	// A change that is harmless in its own document can uncover or override a value of another.
	reported := map[string][]review.Direction{}
	for _, change := range p.changes {
		key := strings.TrimPrefix(strings.TrimPrefix(change.Key, "user."), "project.")
		reported[key] = append(reported[key], change.Direction)
	}
	for _, change := range (&document{pair: p, scope: joinedScope, before: before.Joined(), after: after.Joined()}).compare() {
		if change.Direction.MayLoosen() && !slices.ContainsFunc(reported[change.Key], func(d review.Direction) bool { return d == looser || d == mixed || d == change.Direction }) {
			change.Detail = "This is the value once the snippets are joined with the managed settings."
			p.changes = append(p.changes, change)
		}
	}
}

func (d *document) compare() changes {
	if equal(d.before, d.after) {
		return nil
	}
	d.value("", client.Root(), d.before, d.after)
	d.modes()
	if d.scope != joinedScope {
		d.permissionRules()
	}
	if d.scope != floorScope {
		d.sandboxSwitch()
	}
	return d.changes
}

// special compares the keys whose meaning the catalog's direction does not tell, and reports whether this is one.
func (d *document) special(key string, entry *client.Entry, before, after *tree.Node) bool {
	all := func(kind tree.Kind) bool { return are(kind, before, after) }
	switch key {
	case "permissions.allow", "permissions.ask", "permissions.deny":
		return all(tree.List)
	case "disableAutoMode", "permissions.disableAutoMode":
		return (before == nil || before.Str() == "disable") && (after == nil || after.Str() == "disable")
	case "permissions.defaultMode":
		return d.scope != floorScope
	}
	if d.scope == floorScope && (before == nil || after == nil) {
		return false
	}
	switch {
	case key == "hooks" && all(tree.Object):
		eachField(before, after, d.hooks)
	case key == "disableAllHooks" && all(tree.Bool):
		d.hooksSwitch(before, after)
	case key == "allowManagedPermissionRulesOnly" && after.IsTrue() && d.scope == client.Managed:
		d.report(mixed, key, before, after).Detail = "People's own allow rules are discarded, and so are their own deny and ask rules."
	case key == "managedMcpServers" && all(tree.Object):
		d.servers(d.prefix+key, before, after, false)
	case key == "strictPluginOnlyCustomization":
		d.list(listChange{key: d.prefix + key, before: spelledOut(before, entry), after: spelledOut(after, entry), gain: stricter})
	case key == "permissions.additionalDirectories" && all(tree.List) && d.scope != floorScope && hasRelativeRule(d.pair.after.Joined()):
		d.twoEdged(key, entry, before, after, "Relative deny and ask rules stop holding there, and auto, plan and bypass modes read anywhere.")
	case key == "sandbox.excludedCommands" && all(tree.List) && d.scope != floorScope && autoAllows(d.pair.after.Joined()):
		d.twoEdged(key, entry, before, after, "The command is confined now, and so runs without a prompt.")
	case key == "sandbox.network.allowedDomains" && all(tree.List):
		d.listValue(key, entry, reachable(d.before), reachable(d.after))
	case strings.HasPrefix(key, "sandbox.credentials.") && entry.Has(client.Restricts) && all(tree.List):
		d.credentials(key, entry, before, after)
	case strings.HasPrefix(key, "autoMode.") && entry != nil && entry.Type == "array<string>" && all(tree.List):
		d.listValue(key, entry, withBuiltIns(before, after, d.managedBefore.Lookup(key)), withBuiltIns(after, before, d.managedAfter.Lookup(key)))
	default:
		return false
	}
	return true
}

// twoEdged compares a list of grants from which nothing can go without loosening something else.
func (d *document) twoEdged(key string, entry *client.Entry, before, after *tree.Node, why string) {
	first := len(d.changes)
	d.listValue(key, entry, before, after)
	for i := first; i < len(d.changes); i++ {
		if change := &d.changes[i]; change.Direction == stricter {
			change.Direction, change.Detail = mixed, why
		}
	}
}

// autoAllows reports whether sandboxed commands run without a prompt.
func autoAllows(settings *tree.Node) bool {
	return settings.Lookup("sandbox.enabled").IsTrue() && settings.Lookup(autoAllowKey).IsTrue()
}

// spelledOut turns true into the list of all a key's choices.
func spelledOut(value *tree.Node, entry *client.Entry) *tree.Node {
	if !value.IsTrue() {
		return value
	}
	list := tree.NewList(value.Origin)
	for _, choice := range entry.Choices() {
		list.Items = append(list.Items, tree.NewString(choice, value.Origin))
	}
	return list
}

// reachable returns a document's allowed domains, less those that it also denies.
func reachable(settings *tree.Node) *tree.Node {
	network := settings.Get("sandbox", "network")
	return tree.NewList(tree.Origin{}, uncovered(network.Get("allowedDomains"), network.Get("deniedDomains"), nil, hostCovers)...)
}

// withBuiltIns returns an autoMode list as the client reads it: the built-ins stand in while no file has an entry.
func withBuiltIns(list, otherSide, managed *tree.Node) *tree.Node {
	if len(list.Entries())+len(managed.Entries()) > 0 {
		return list
	}
	if list == nil {
		list = otherSide
	}
	return tree.NewList(list.Origin, tree.NewString(client.Defaults, list.Origin))
}

func (d *document) credentials(key string, entry *client.Entry, before, after *tree.Node) {
	first := len(d.changes)
	d.listValue(key, entry, before, after)
	for i := first; i < len(d.changes); i++ {
		if change := &d.changes[i]; change.Direction == stricter && strings.Contains(change.Summary, `"mode":"mask"`) {
			change.Direction, change.Detail = unclassified, "A masked credential is hidden from commands, and sent to the hosts that its entry names."
		}
	}
}

// sandboxSwitch reads the sandbox's other keys in the light of its being switched on or off. With no
// sandbox a command reached everything, so no list of hosts or paths that comes with one is a grant.
func (d *document) sandboxSwitch() {
	enabled := func(own, managed *tree.Node) bool {
		if value := managed.Lookup("sandbox.enabled"); value != nil {
			return value.IsTrue()
		}
		return own.Lookup("sandbox.enabled").IsTrue()
	}
	before, after := enabled(d.before, d.managedBefore), enabled(d.after, d.managedAfter)
	if before == after {
		return
	}
	d.changes = slices.DeleteFunc(d.changes, func(change change) bool {
		key := strings.TrimPrefix(change.Key, d.prefix)
		entry := client.Lookup(key)
		switch {
		case !strings.HasPrefix(key, "sandbox.") || key == "sandbox.enabled":
			return false
		case before:
			return true
		}
		return change.Direction == looser && !runsProgram(entry)
	})
	if value := cmp.Or(d.managedAfter.Lookup(autoAllowKey), d.after.Lookup(autoAllowKey)); after && value.IsTrue() {
		d.add(looser, d.prefix+autoAllowKey, is(value.Origin), "takes effect").Detail = "Sandboxed commands run without a prompt."
	}
}

// servers compares MCP servers by name. An exclusive set shuts all other servers out while it is present.
func (c *changes) servers(key string, before, after *tree.Node, exclusive bool) {
	switch {
	case !exclusive || (before == nil) == (after == nil):
	case after == nil:
		c.add(looser, key, was(before.Origin), "is no longer set").Detail = "Without managed-mcp.json, people can add servers of their own."
		return
	default:
		c.add(stricter, key, is(after.Origin), "is set").Detail = "managed-mcp.json shuts out every server that it does not list."
	}
	eachField(before, after, func(name string, before, after *tree.Node) {
		direction := unclassified
		if before == nil {
			direction = looser
		} else if after == nil {
			direction = stricter
		}
		c.replaced(direction, join(key, name), before, after)
	})
}
