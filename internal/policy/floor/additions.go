package floor

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// addition is a scalar, a list entry or an empty value that a profile adds to the settings of the ancestor with the floor.
type addition struct {
	path   []string
	key    string
	value  *tree.Node
	was    *tree.Node     // the holder's value for the key, if any
	inList bool           // value is an entry of the key's list
	entry  *catalog.Entry // nil for a key that the catalog does not list
}

// eachAddition calls visit for each value that result has and base lacks. Both trees lie at path in the settings.
func eachAddition(base, result *tree.Node, path []string, visit func(addition)) {
	for _, change := range tree.Diff(base, result, path...) {
		if change.After == nil {
			continue
		}
		if change.After.Is(tree.Object) && change.Before != nil {
			// An object has taken the place of a plain value, so each of its members is new.
			for _, field := range change.After.Fields {
				eachAddition(nil, field.Value, append(slices.Clip(change.Path), field.Name), visit)
			}
			continue
		}
		a := addition{path: change.Path, key: change.Key(), was: change.Before, entry: catalog.Root()}
		for _, name := range change.Path {
			a.entry = a.entry.Child(name)
		}
		values := []*tree.Node{change.After}
		if a.inList = len(change.After.Items) > 0; a.inList {
			values = tree.Missing(change.After, change.Before)
		}
		for _, a.value = range values {
			visit(a)
		}
	}
}

// under reports whether a dotted key is another, or lies below it.
func under(key, parent string) bool {
	rest, found := strings.CutPrefix(key, parent)
	return found && (rest == "" || rest[0] == '.')
}

// variable returns the name of the environment variable that the addition sets, or "".
func (a addition) variable() string {
	if len(a.path) != 2 || a.path[0] != catalog.KeyEnv {
		return ""
	}
	return a.path[1]
}

// additions checks all that the subject adds to the holder's settings. What the holder itself set is not an addition.
func (c *check) additions() {
	base := c.holder.HandedDown()
	settings := base.Joined()
	eachAddition(settings.With(nil, catalog.KeyManagedServers), c.joined.With(nil, catalog.KeyManagedServers), nil, c.checkAddition)
	c.servers(serversKey, base.MCP, c.result.MCP)
	c.servers(catalog.KeyManagedServers, settings.Get(catalog.KeyManagedServers), c.joined.Get(catalog.KeyManagedServers))
}

func (c *check) checkAddition(a addition) {
	held, how := c.firstSideDoor(a)
	if held == nil {
		held, how = c.whole(), c.notKnownSafe(a)
	}
	if how == "" || c.replacesFragmentsValue(a) {
		return
	}
	test := func(f *resolve.Fragment) bool { return !c.liftsGuard(a) && valueAt(a.path, a.value)(f) }
	if !c.allowed(a.key, a.value, test) {
		c.refuse(refusal{key: a.key, value: a.value, how: how, held: held, test: test, path: a.path})
	}
}

// whole returns the node that a finding points at when an addition gets round the whole floor.
func (c *check) whole() *tree.Node {
	s := c.holder.Source
	return cmp.Or(c.holder.Floors[len(c.holder.Floors)-1].Settings, s.Floor, s.Protect, s.Guard, s.Forbid, s.Seal)
}
