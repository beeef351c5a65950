package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// These scopes name two documents that no file holds: a profile's floors, and its settings as the client joins them.
const (
	floorScope  catalog.Scope = "floor"
	joinedScope catalog.Scope = "joined"
)

// document is one settings document on both sides, and the changes found in it.
type document struct {
	*pair
	changes
	scope         catalog.Scope
	prefix        string // of the keys reported
	before, after *tree.Node
	// For a snippet, these are the managed settings that the client joins it with.
	managedBefore, managedAfter *tree.Node
	// These show the document together with those managed settings.
	viewBefore, viewAfter *client.View
}

func (d *document) isSnippet() bool { return slices.Contains(resolve.Snippets, d.scope) }

// alone returns the view of one document, whatever its scope, as if it were the managed settings.
func alone(settings *tree.Node) *client.View { return client.ManagedView(catalog.AnySystem, settings) }

func (d *document) view(own, managed *tree.Node) *client.View {
	if !d.isSnippet() {
		return client.ManagedView(d.viewSystem(), own)
	}
	return client.NewView(d.system, client.Stack{{Scope: d.scope, Settings: own}, {Scope: catalog.Managed, Settings: managed}}, nil)
}

// viewSystem returns the system for the document's views: any for floors, which are compared once for all their profiles.
func (d *document) viewSystem() catalog.System {
	if d.scope == floorScope {
		return catalog.AnySystem
	}
	return d.system
}

func (p *pair) hasSnippets() bool {
	return cmp.Or(p.before.User, p.before.Project, p.after.User, p.after.Project) != nil
}

// settings compares the managed settings alone, since a snippet enforces nothing, and then each snippet on top of them.
func (p *pair) settings() {
	before, after := p.before, p.after
	p.changes = append(p.changes, (&document{pair: p, scope: catalog.Managed, before: before.Managed, after: after.Managed}).compare()...)
	if !p.hasSnippets() {
		return
	}
	for _, snippet := range []document{
		{scope: catalog.User, before: before.User, after: after.User},
		{scope: catalog.Project, before: before.Project, after: after.Project},
	} {
		snippet.pair, snippet.prefix = p, string(snippet.scope)+"."
		snippet.managedBefore, snippet.managedAfter = before.Managed, after.Managed
		p.changes = append(p.changes, snippet.compare()...)
	}
	// A change that is harmless in its own document can uncover or override a value of another.
	reported := map[string][]result.Direction{}
	for _, change := range p.changes {
		key := strings.TrimPrefix(strings.TrimPrefix(change.Key, "user."), "project.")
		reported[key] = append(reported[key], change.Direction)
	}
	for _, change := range (&document{pair: p, scope: joinedScope, before: before.Joined(), after: after.Joined()}).compare() {
		said := slices.ContainsFunc(reported[change.Key], func(d result.Direction) bool { return d.Loosens() || d == change.Direction })
		if change.Direction.MayLoosen() && !said {
			change.Detail = "This is the value once the snippets are joined with the managed settings."
			p.changes = append(p.changes, change)
		}
	}
}

func (d *document) compare() changes {
	if tree.Equal(d.before, d.after) {
		return nil
	}
	d.viewBefore, d.viewAfter = d.view(d.before, d.managedBefore), d.view(d.after, d.managedAfter)
	d.value(nil, catalog.Root(), d.before, d.after)
	d.modes()
	if d.scope != joinedScope {
		d.permissionRules()
	}
	if d.scope != floorScope {
		d.sandboxSwitch()
	}
	return d.changes
}
