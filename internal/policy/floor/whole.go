package floor

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// loss is a value of an approved fragment, or an entry of one of its lists, that a profile does not keep.
type loss struct {
	key    string
	want   *tree.Node
	now    *tree.Node // what took its place or joined it, or nil if it was dropped
	inList bool
}

// fragmentsStayWhole checks that the subject changes no value of the fragments that the holder approves, and drops only their grants.
func (c *check) fragmentsStayWhole() {
	c.ofFragment = true
	defer func() { c.ofFragment = false }()
	for _, fragment := range c.taken {
		c.negations(fragment.Managed)
		c.variablesHold(fragment)
		var excused []loss
		if fragment.Includer == c.holder {
			excused = c.losses(fragment, c.holder.HandedDown()) // the approver's own changes
		}
		for _, l := range c.losses(fragment, c.result) {
			switch {
			case slices.ContainsFunc(excused, func(own loss) bool { return own.want == l.want && tree.Equal(own.now, l.now) }):
			case l.now == nil && l.inList:
				c.violation(c.droppedAt(l.key, l.want), l.want, l.key, "%s loses %s", l.key, l.want)
			case l.now == nil:
				c.violation(c.droppedAt(l.key, nil), l.want, l.key, "%s is dropped", l.key)
			case c.reported(l.now): // as a value of the fragment's floor
			case l.inList:
				c.violation(l.now.Pos, l.want, l.key, "%s gains %s", l.key, l.now)
			default:
				c.violation(l.now.Pos, l.want, l.key, "%s is changed", l.key)
			}
		}
	}
}

// variablesHold refuses a variable that overrides one of the fragment's under another name, even where that name is delegated.
func (c *check) variablesHold(fragment resolve.Taken) {
	for _, pinned := range fragment.Managed.Get(catalog.KeyEnv).Members() {
		for _, other := range c.joined.Get(catalog.KeyEnv).Members() {
			if !catalog.VariableOverrides(other.Name, pinned.Name) {
				continue
			}
			path, key := []string{catalog.KeyEnv, other.Name}, catalog.EnvKey(other.Name)
			approvers := tree.Equal(c.holder.HandedDown().Joined().Get(path...), other.Value)
			if !approvers && !slices.ContainsFunc(c.subject.Approved(c.holder), valueAt(path, other.Value)) {
				c.violation(other.Value.Pos, pinned.Value, key, "%s overrides %s", key, pinned.Name)
			}
		}
	}
}

// comparison collects the losses of one fragment in a profile's documents.
type comparison struct {
	*check
	fragment resolve.Taken
	found    []loss
}

func (c *check) losses(fragment resolve.Taken, got resolve.Documents) []loss {
	m := comparison{check: c, fragment: fragment}
	m.members(catalog.Root(), nil, "", fragment.Managed, got.Managed)
	m.members(catalog.Root(), nil, "user", fragment.User, got.User)
	m.members(catalog.Root(), nil, "project", fragment.Project, got.Project)
	if fragment.MCP.IsEmpty() && got.MCP == nil {
		m.found = append(m.found, loss{key: serversKey, want: fragment.MCP})
	}
	m.servers(serversKey, fragment.MCP, got.MCP)
	return m.found
}

// servers compares each server whole. One may go, as a grant.
func (m *comparison) servers(key string, want, got *tree.Node) {
	for _, server := range want.Members() {
		now := got.Get(server.Name)
		for _, change := range tree.Diff(server.Value, now, key, server.Name) {
			if now != nil && change.Before != nil {
				m.found = append(m.found, loss{key: change.Key(), want: change.Before, now: change.After})
			}
		}
	}
}

func (m *comparison) members(parent *catalog.Entry, above []string, prefix string, want, got *tree.Node) {
	for _, field := range want.Members() {
		entry, path, key := parent.Child(field.Name), append(slices.Clip(above), field.Name), tree.JoinKey(prefix, field.Name)
		switch now := got.Get(field.Name); {
		case field.Value == now:
		case key == catalog.KeyManagedServers:
			m.servers(key, field.Value, now)
		case len(field.Value.Fields) > 0:
			m.members(entry, path, key, field.Value, now)
		case field.Value.Kind == tree.List && entry.Gain() != result.Unclassified && !now.IsTrue():
			m.list(entry, path, key, field.Value, now)
		case field.Value.Kind == tree.List && now.Is(tree.List) && !entry.IsSequence(field.Name):
			m.entries(key, tree.Missing(field.Value, now))
		case !tree.Equal(field.Value, now) && !m.mayBecome(entry, path, field.Value, now):
			m.found = append(m.found, loss{key: key, want: field.Value, now: now})
		}
	}
}

func (m *comparison) entries(key string, lost []*tree.Node) {
	for _, entry := range lost {
		m.found = append(m.found, loss{key: key, want: entry, inList: true})
	}
}

// list compares a list that grants or restricts. A "!" rule does the opposite of its list.
func (m *comparison) list(entry *catalog.Entry, path []string, key string, want, got *tree.Node) {
	m.entries(key, slices.DeleteFunc(tree.Missing(want, got), func(item *tree.Node) bool {
		return catalog.IsNegation(item.Str()) == (entry.Gain() == result.Stricter)
	}))
	if !entry.Has(catalog.Allowlist) {
		return
	}
	if got == nil {
		m.found = append(m.found, loss{key: key, want: want})
	}
	inherited := entry.Merge(want, m.fragment.Includer.Inherited().Joined().Get(path...))
	for _, added := range tree.Missing(got, inherited) {
		if !slices.ContainsFunc(m.subject.Approved(m.holder), valueAt(path, added)) {
			m.found = append(m.found, loss{key, want, added, true})
		}
	}
}

// mayBecome reports whether a value may change to another, or go: if that tightens, or if it is a proxy that a boundary replaces.
func (m *comparison) mayBecome(entry *catalog.Entry, path []string, want, now *tree.Node) bool {
	if now == nil && len(path) == 2 && path[0] == catalog.KeyEnv {
		return m.subject.OnlyIsolated() && slices.Contains(catalog.ProxyVariables, strings.ToUpper(path[1]))
	}
	return want.IsEmpty() && want.Kind == tree.Object && !entry.Is(catalog.OnWhenEmpty) ||
		entry.Gain() == result.Stricter && now.IsTrue() ||
		!entry.Compare(catalog.Managed, want, now).MayLoosen()
}

// replacesFragmentsValue reports whether an addition is an approver's exception to a value of its own approved fragment.
// That needs no second exception from the floors below the approver.
func (c *check) replacesFragmentsValue(a addition) bool {
	return slices.ContainsFunc(c.subject.Exceptions, func(e resolve.Exception) bool {
		return a.value.Kind < tree.List && tree.Equal(e.Managed.Get(a.path...), a.value) && c.floor.Get(a.path...) == nil &&
			slices.ContainsFunc(c.fragments, func(f resolve.Taken) bool {
				return f.Approver == e.Holder && f.Managed.Get(a.path...) != nil
			})
	})
}
