// Package client says what is in force when the client reads a stack of settings. View answers, from the facts in package catalog.
package client

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// View is a stack of settings on one operating system. Its methods say what is in force, each topic in a file
// of its own, and return the value that decides so that a finding can point at it. It is safe for concurrent use.
type View struct {
	system                                catalog.System
	servers                               *tree.Node
	joined, managed, local, project, user *tree.Node
}

// NewView returns the view of a stack. servers are those of managed-mcp.json by name, or nil if there is no such file.
func NewView(system catalog.System, stack Stack, servers *tree.Node) *View {
	return &View{
		system: system, servers: servers, joined: stack.Joined(), managed: stack.Of(catalog.Managed),
		local: stack.Of(catalog.Local), project: stack.Of(catalog.Project), user: stack.Of(catalog.User),
	}
}

// ManagedView returns the view of one managed document, which may be nil.
func ManagedView(system catalog.System, settings *tree.Node) *View {
	return NewView(system, Stack{{catalog.Managed, settings}}, nil)
}

// Setting is a value with its dotted key. The value is nil if there is none.
type Setting struct {
	Key   string
	Value *tree.Node
}

// System returns the system that the view is of.
func (v *View) System() catalog.System { return v.system }

// Joined returns all the documents merged.
func (v *View) Joined() *tree.Node { return v.joined }

// Managed returns the managed documents merged.
func (v *View) Managed() *tree.Node { return v.managed }

// Written returns a dotted key's value as the documents write it, whether or not the client honours it.
func (v *View) Written(key string) *tree.Node { return v.joined.Lookup(key) }

func (v *View) of(scope catalog.Scope) *tree.Node {
	switch scope {
	case catalog.Managed:
		return v.managed
	case catalog.Local:
		return v.local
	case catalog.Project:
		return v.project
	}
	return v.user
}

// anyScope returns a key's value if any scope that may set the key gives it that spelling, whatever the other scopes say.
func (v *View) anyScope(key, spelling string) *tree.Node {
	for _, scope := range catalog.StrongestFirst {
		if value := v.of(scope).Lookup(key); value != nil && value.Text == spelling && catalog.Lookup(key).ReadIn(scope) {
			return value
		}
	}
	return nil
}

func ifTrue(value *tree.Node) *tree.Node {
	if value.IsTrue() {
		return value
	}
	return nil
}

// Layer is one settings document.
type Layer struct {
	Scope    catalog.Scope
	Settings *tree.Node
}

// Stack is the documents that one client reads, in the order in which it merges them: the weakest first.
type Stack []Layer

// Sorted puts the documents in the order in which the client merges them, in place. Those of one scope keep their order.
func (s Stack) Sorted() Stack {
	slices.SortStableFunc(s, func(a, b Layer) int {
		return slices.Index(catalog.StrongestFirst, b.Scope) - slices.Index(catalog.StrongestFirst, a.Scope)
	})
	return s
}

// Joined returns all the documents merged, or nil if there are none.
func (s Stack) Joined() (joined *tree.Node) {
	for _, layer := range s {
		if joined == nil {
			joined = layer.Settings
		} else {
			joined = catalog.Root().Merge(joined, layer.Settings)
		}
	}
	return joined
}

// Of returns the documents of one scope merged, or nil if there are none.
func (s Stack) Of(scope catalog.Scope) *tree.Node {
	return Stack(lists.Filter(s, func(layer Layer) bool { return layer.Scope == scope })).Joined()
}

// Loaded returns the documents as the client keeps them, without the files that it rejects and the values that it drops.
// Files that people wrote must pass through it before NewView.
func (s Stack) Loaded() (loaded Stack) {
	for _, layer := range s {
		if layer.Settings, _ = catalog.Read(layer.Scope, layer.Settings); layer.Settings != nil {
			loaded = append(loaded, layer)
		}
	}
	return loaded
}

const keySourcesBehavior = "managedSourcesBehavior"

// HoldsPolicy reports whether the client counts the managed settings as a source. The strongest source hides the others.
func (v *View) HoldsPolicy() bool {
	return slices.ContainsFunc(v.managed.Members(), func(field tree.Field) bool {
		return field.Name != keySourcesBehavior && field.Name != catalog.KeyWSLInherits && field.Name != "$schema"
	})
}

// JoinsSources reports whether the client joins weaker managed sources with this one, in place of hiding them.
func (v *View) JoinsSources() bool { return v.managed.Get(keySourcesBehavior).Str() == "merge" }

// LaidOver returns a weaker managed source with the settings of this one joined to it, less the key that asks for that.
func (v *View) LaidOver(weaker *tree.Node) *tree.Node {
	return catalog.Root().Merge(weaker, v.managed.With(weaker.Get(keySourcesBehavior), keySourcesBehavior))
}

// WSLInherits returns the value by which a Windows policy also binds the client in WSL, or nil.
func (v *View) WSLInherits() *tree.Node { return ifTrue(v.managed.Get(catalog.KeyWSLInherits)) }

// Locked returns the value that turns a lock on, or nil.
func (v *View) Locked(lock string) *tree.Node { return ifTrue(v.managed.Lookup(lock)) }

// Discards reports whether a lock makes the client ignore a key outside managed settings.
func (v *View) Discards(key string) bool {
	return slices.ContainsFunc(catalog.Locks(), func(lock catalog.Lock) bool {
		return slices.Contains(lock.Discards, key) && v.Locked(lock.Key) != nil
	})
}

// CanReopen reports whether a key has a lock that is not set, so that a person's own file can get round the key.
func (v *View) CanReopen(key catalog.Key) bool { return key.Lock != "" && v.Locked(key.Lock) == nil }

// RuleSource returns the settings of one scope, or nil if their deny, ask and allow rules do not count.
func (v *View) RuleSource(scope catalog.Scope) *tree.Node {
	if scope != catalog.Managed && v.Locked(catalog.KeyRulesLock) != nil {
		return nil
	}
	return v.of(scope)
}

// VersionRange returns the oldest and the newest release that may start. Each is nil where the client honours no such bound.
func (v *View) VersionRange() (oldest, newest *tree.Node) {
	bound := func(key string) *tree.Node {
		if value := v.managed.Get(key); catalog.IsVersion(value.Str()) {
			return value
		}
		return nil
	}
	return bound(catalog.KeyMinimumVersion), bound(catalog.KeyMaximumVersion)
}

// VersionBlock returns the bound under which that release refuses to start. Its value is nil if the release is within range.
func (v *View) VersionBlock(version string) Setting {
	switch oldest, newest := v.VersionRange(); {
	case oldest != nil && catalog.CompareVersions(version, oldest.Text) < 0:
		return Setting{catalog.KeyMinimumVersion, oldest}
	case newest != nil && catalog.CompareVersions(version, newest.Text) > 0:
		return Setting{catalog.KeyMaximumVersion, newest}
	}
	return Setting{}
}

// Ignores returns the value that makes the client skip the managed files of a place, or nil. The place may be nil.
func (v *View) Ignores(place *catalog.Place) *tree.Node {
	if place == nil || place.Kind != catalog.CommandKind {
		return nil
	}
	return ifTrue(v.managed.Get(catalog.KeyPluginsOnly))
}
