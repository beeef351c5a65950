package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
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
	before, after *version
}

// version is a document as one of the two policies has it.
type version struct {
	old      bool
	profile  *resolve.Profile
	settings *tree.Node
	managed  *tree.Node   // for a snippet, the settings that the client joins it with
	view     *client.View // of the two together
	// These are the document's permission rules, and those with the managed ones. readRules sets them.
	own, pooled map[permission.Verdict][]rule
}

func (d *document) isSnippet() bool { return slices.Contains(resolve.Snippets, d.scope) }

// alone returns the view of one document, whatever its scope, as if it were the managed settings.
func alone(settings *tree.Node) *client.View { return client.ManagedView(catalog.AnySystem, settings) }

func (d *document) versionOf(profile *resolve.Profile, settings *tree.Node, old bool) *version {
	v := &version{old: old, profile: profile, settings: settings}
	if d.isSnippet() {
		stack := client.Stack{{Scope: d.scope, Settings: settings}, {Scope: catalog.Managed, Settings: profile.Managed}}
		v.managed = profile.Managed
		v.view = client.NewView(d.system, stack, nil)
	} else {
		v.view = client.ManagedView(d.system, settings)
	}
	return v
}

func (p *pair) hasSnippets() bool {
	return cmp.Or(p.before.User, p.before.Project, p.after.User, p.after.Project) != nil
}

// settings compares the managed settings alone, since a snippet enforces nothing, and then each snippet on top of them.
func (p *pair) settings() {
	before, after := p.before, p.after
	p.changes = append(p.changes, p.documents(catalog.Managed, before.Managed, after.Managed)...)
	if !p.hasSnippets() {
		return
	}
	p.changes = append(p.changes, p.documents(catalog.User, before.User, after.User)...)
	p.changes = append(p.changes, p.documents(catalog.Project, before.Project, after.Project)...)
	// A change that is harmless in its own document can uncover or override a value of another.
	reported := map[string][]result.Direction{}
	for _, change := range p.changes {
		key := strings.TrimPrefix(strings.TrimPrefix(change.Key, "user."), "project.")
		reported[key] = append(reported[key], change.Direction)
	}
	for _, change := range p.documents(joinedScope, before.Joined(), after.Joined()) {
		said := slices.ContainsFunc(reported[change.Key], func(d result.Direction) bool { return d.Loosens() || d == change.Direction })
		if change.Direction.MayLoosen() && !said {
			change.Detail = "This is the value once the snippets are joined with the managed settings."
			p.changes = append(p.changes, change)
		}
	}
}

// documents compares the profile's two documents of one scope.
func (p *pair) documents(scope catalog.Scope, before, after *tree.Node) changes {
	if tree.Equal(before, after) {
		return nil
	}
	d := &document{pair: p, scope: scope}
	if scope != catalog.Managed && scope != joinedScope {
		d.prefix = string(scope) + "."
	}
	d.before, d.after = d.versionOf(p.before, before, true), d.versionOf(p.after, after, false)
	d.value(nil, catalog.Root(), before, after)
	d.modes()
	if d.scope != joinedScope {
		d.permissionRules()
	}
	if d.scope != floorScope {
		d.sandboxSwitch()
	}
	return d.changes
}
