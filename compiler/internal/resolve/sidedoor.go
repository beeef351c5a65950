package resolve

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/host"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// addition is a scalar, a list entry or an empty list that a descendant has and the floor's holder has not.
type addition struct {
	key     string
	value   *tree.Node
	was     *tree.Node // the holder's value for the key, if any
	entries []*client.Entry
}

// entry returns the catalog's entry for the key itself, or nil.
func (a addition) entry() *client.Entry { return a.entries[len(a.entries)-1] }

func (a addition) under(key string) bool {
	return strings.HasPrefix(a.key, key) && (len(a.key) == len(key) || a.key[len(key)] == '.')
}

// additions visits what result adds to base. entries are the catalog's for each level so far.
func additions(result, base *tree.Node, key string, entries []*client.Entry, visit func(addition)) {
	switch {
	case result == base || result == nil:
	case result.Kind == tree.Object && (len(result.Fields) > 0 || base != nil || key == ""):
		for _, field := range result.Fields {
			below := append(slices.Clip(entries), entries[len(entries)-1].Child(field.Name))
			additions(field.Value, base.Get(field.Name), strings.TrimPrefix(key+"."+field.Name, "."), below, visit)
		}
	case len(result.Items) > 0:
		for _, item := range tree.Missing(result, base) {
			visit(addition{key, item, base, entries})
		}
	case !tree.Equal(result, base):
		visit(addition{key, result, base, entries})
	}
}

// sideDoors reports what a descendant adds that gets round the floor without touching it.
// What the holder itself set is its owners' choice, and no addition.
func (c *floorCheck) sideDoors() {
	base := c.holder.merged()
	visit := func(a addition) {
		floor, why := c.door(a)
		if floor == nil || c.delegated(a) {
			return
		}
		c.violation(a.value.Pos, floor, a.key, "%s %s", a.key, why).
			Detail("Remove this, or ask the owners of %q for an exception, or for delegate = [%q].", c.holder.Name, delegable(a))
	}
	additions(c.joined, base.Joined(), "", []*client.Entry{client.Root()}, visit)
	if allowed := c.floor.Get("allowedMcpServers"); allowed != nil {
		additions(c.result.MCP, base.MCP, "mcp", []*client.Entry{nil}, visit)
	}
}

func (c *floorCheck) delegated(a addition) bool {
	return slices.ContainsFunc(c.holder.Source.Delegate.Strings(), a.under)
}

// delegable returns the narrowest key worth delegating for an addition.
func delegable(a addition) string {
	for _, entry := range a.entries {
		if entry != nil && len(entry.SideDoorOf) > 0 {
			return entry.Path
		}
	}
	return a.key
}

// door returns the part of the floor that an addition gets round and how, or nil.
func (c *floorCheck) door(a addition) (floor *tree.Node, why string) {
	s := c.holder.Source
	whole := cmp.Or(s.Floor, s.Protect, s.Guard, s.Forbid)
	isEmpty := a.value.Kind >= tree.List && len(a.value.Items)+len(a.value.Fields) == 0
	if !isEmpty && !a.value.IsFalse() {
		for _, entry := range a.entries {
			if entry == nil {
				break
			}
			for _, key := range entry.SideDoorOf {
				if key == "*" {
					return whole, "can run code outside the policy, or switch its hooks off"
				}
				if held := c.floor.Lookup(key); held != nil && !held.IsFalse() && !c.builtInsAlready(a) {
					return held, "gets round " + key
				}
			}
		}
	}
	domains := c.floor.Lookup("sandbox.network.allowedDomains")
	switch {
	case a.under("mcp") && !isEmpty:
		return c.floor.Get("allowedMcpServers"), "gets round allowedMcpServers"
	case a.under("env") && client.SteersClient(strings.TrimPrefix(a.key, "env.")):
		return whole, "steers the client or its shell"
	case (a.under("hooks.PreToolUse") || a.under("hooks.PermissionRequest")) && !isEmpty:
		return whole, "gains a hook that can rewrite or approve a call"
	case a.under("hooks") && runsProgram(a.value):
		return whole, "gains a hook that runs a program outside the sandbox"
	case a.key == "permissions.allow" && domains != nil && fetchesOutside(a.value.Str(), domains.Strings()):
		return domains, "opens a host outside allowedDomains with " + a.value.String()
	}
	if denied := c.softened(a); denied != nil {
		return denied, "turns " + denied.String() + " into a prompt with " + a.value.String()
	}
	if denied := c.reopened(a); denied != nil {
		return denied, "reopens " + denied.String() + " with " + a.value.String()
	}
	if enabled := c.floor.Lookup("sandbox.enabled"); enabled.IsTrue() && a.under("sandbox") && !c.tightensSandbox(a, isEmpty) {
		return enabled, "does not tighten the sandbox"
	}
	return nil, ""
}

// softened returns the floor's deny rule that an ask rule beats by spelling a command out, or nil.
func (c *floorCheck) softened(a addition) *tree.Node {
	if a.key != "permissions.ask" {
		return nil
	}
	rules := c.subject.rules
	ask := rules.Rule(a.value, permission.Ask, client.Managed)
	if ask.Literal() == "" {
		return nil
	}
	denies := rules.Append(nil, c.floor.Lookup("permissions.deny"), permission.Deny, client.Managed)
	for _, deny := range denies {
		if softening := ask.Softens(deny); softening != nil && softening.OfCommand && !slices.ContainsFunc(denies, ask.SameLiteral) {
			return deny.Node
		}
	}
	return nil
}

// builtInsAlready reports whether the addition only spells out the built-ins of an autoMode list that had them.
func (c *floorCheck) builtInsAlready(a addition) bool {
	return a.value.Str() == client.Defaults && len(a.was.Entries()) == 0
}

func runsProgram(group *tree.Node) bool {
	return slices.ContainsFunc(group.Get("hooks").Entries(), func(hook *tree.Node) bool { return hook.Get("type").Str() == "command" })
}

// fetchesOutside reports whether an allow rule names a host beyond the list. The client adds such hosts to the sandbox's.
func fetchesOutside(rule string, allowed []string) bool {
	domain, isFetch := strings.CutPrefix(rule, "WebFetch(domain:")
	return isFetch && !host.Covered(allowed, strings.TrimSpace(strings.TrimSuffix(domain, ")")))
}

func (c *floorCheck) tightensSandbox(a addition, isEmpty bool) bool {
	entry := a.entry()
	switch order := entry.Order(); {
	case a.key == "sandbox.network.allowedDomains" || c.floor.Lookup(a.key) != nil && !entry.Has(client.Restricts):
		return true // if the floor has the key, its own check applies
	case entry.Has(client.Restricts):
		// A masked credential is handed to the hosts that its entry names.
		return a.value.Get("mode").Str() != "mask"
	case isEmpty:
		return entry.Has(client.Grants) || a.value.Kind == tree.Object && entry.Closed() && a.key != "sandbox.network.tlsTerminate"
	case len(order) > 0:
		return a.value.Text == order[len(order)-1]
	}
	return false
}
