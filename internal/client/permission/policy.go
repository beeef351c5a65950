package permission

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Lists are the lists of rules, the strongest first.
var Lists = []Verdict{Deny, Ask, Allow}

// Policy is all that decides the calls of one session. It is safe for concurrent use.
type Policy struct {
	// IsLink, if set, tells whether a path leads through a symbolic link. Otherwise none is taken to.
	IsLink func(path string) bool

	// Servers, if set, are those of managed-mcp.json, which excludes all others.
	Servers *tree.Node

	place       Place
	stack       client.Stack
	settings    *tree.Node          // as the client joins them
	rules       map[Verdict][]*Rule // the strongest scope first, each scope's in written order
	directories []string            // the project, then the additional directories
	writable    []string            // those of them that count for writes
	guards      guard.Hooks
}

// New returns the policy of those documents, which come in the order in which the client merges them.
func New(place Place, layers ...client.Layer) *Policy { return (*Cache)(nil).New(place, layers...) }

// New is the package's New, with rules taken from the cache.
func (c *Cache) New(place Place, layers ...client.Layer) *Policy {
	stack := client.Stack(layers)
	p := &Policy{place: place, stack: stack, settings: stack.Joined(), rules: map[Verdict][]*Rule{}}
	managed := stack.Of(client.Managed)
	for _, scope := range client.StrongestFirst {
		settings := stack.Of(scope)
		if scope == client.Managed || !managed.Get("allowManagedPermissionRulesOnly").IsTrue() {
			for _, list := range Lists {
				p.rules[list] = c.Append(p.rules[list], settings.Get("permissions", string(list)), list, scope)
			}
		}
		if scope == client.Managed || !managed.Get("allowManagedHooksOnly").IsTrue() && !p.settings.Get("disableAllHooks").IsTrue() {
			p.guards = append(p.guards, guard.Find(settings)...)
		}
	}
	// A repository cannot widen the directories to which reads or writes are confined.
	p.directories = p.workingDirectories(p.settings)
	p.writable = p.directories
	if readsConfined := p.anyScope(blockReads, "true") != nil; readsConfined || p.anyScope(blockWrites, "true") != nil {
		if p.writable = p.workingDirectories(client.Root().Merge(stack.Of(client.User), managed)); readsConfined {
			p.directories = p.writable
		}
	}
	return p
}

func (p *Policy) workingDirectories(settings *tree.Node) []string {
	all := []string{p.place.Project}
	for _, directory := range settings.Get("permissions", "additionalDirectories").Strings() {
		all = append(all, p.place.Resolve(directory))
	}
	return all
}

// Rules returns the rules of a list that the client keeps. The caller must not change them.
func (p *Policy) Rules(list Verdict) []*Rule { return p.rules[list] }

// anyScope returns a key's value if some scope that may set it has it so, whatever the others say.
func (p *Policy) anyScope(key, value string) *tree.Node {
	for _, layer := range slices.Backward(p.stack) {
		if layer.Settings.Lookup(key) == nil || !client.Lookup(key).ReadIn(layer.Scope) {
			continue
		}
		if node := p.stack.Of(layer.Scope).Lookup(key); node.Text == value {
			return node
		}
	}
	return nil
}

// Lock returns the value that switches a mode off, or nil.
func (p *Policy) Lock(mode Mode) *tree.Node {
	for _, key := range modeLocks[mode] {
		// In managed settings the client takes a mistaken true for "disable".
		if managed := p.stack.Of(client.Managed).Lookup(key); managed.IsTrue() {
			return managed
		}
		if lock := p.anyScope(key, "disable"); lock != nil {
			return lock
		}
	}
	return nil
}

var modeLocks = map[Mode][]string{
	Bypass: {"permissions.disableBypassPermissionsMode"},
	Auto:   {"permissions.disableAutoMode", "disableAutoMode"},
}

// Modes returns the modes that a session can be in.
func (p *Policy) Modes() []Mode {
	return slices.DeleteFunc(slices.Clone(Modes), func(mode Mode) bool { return p.Lock(mode) != nil })
}

// startingMode returns the mode of a session that asks for one, or for none.
func (p *Policy) startingMode(requested Mode) Mode {
	const key = "permissions.defaultMode"
	for _, scope := range client.StrongestFirst {
		if requested != "" {
			break
		}
		name := p.stack.Of(scope).Lookup(key).Str()
		if only := client.Lookup(key).ValueScopes(name); name != "" && (only == nil || slices.Contains(only, string(scope))) {
			requested, _ = ParseMode(name) // the client passes over a name that it does not know
		}
	}
	if requested == "" || p.Lock(requested) != nil {
		return Default
	}
	return requested
}

// Classifies reports whether auto mode's model stands in for a person, as it does in plan mode too.
func (p *Policy) Classifies(requested Mode) bool {
	mode := p.startingMode(requested)
	return mode == Auto || mode == Plan && p.Lock(Auto) == nil && p.anyScope("useAutoModeDuringPlan", "false") == nil
}

// Sandboxed reports whether shell commands run in the client's sandbox.
func (p *Policy) Sandboxed() bool { return p.settings.Get("sandbox", "enabled").IsTrue() }
