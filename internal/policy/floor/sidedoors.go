package floor

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/effect"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// sideDoor is a way for an addition that is safe in general to get round one floor.
type sideDoor struct {
	// key limits the test to additions at or below that key.
	key string
	// opens returns the part of the floor that the addition gets round and a clause that says how, or nil.
	opens func(*check, addition) (held *tree.Node, how string)
}

// sideDoors are tried in order, and only the first that applies is reported.
var sideDoors = []sideDoor{
	{catalog.KeyEnv, (*check).undoesVariable},
	{catalog.KeyEnv, (*check).changesModel},
	{catalog.KeyMarketplacesOnly, (*check).widensMarketplaces},
	{catalog.KeyMarketplacesAlias, (*check).widensMarketplaces},
	{catalog.KeyAllowedServers, (*check).widensSealedServers},
	{catalog.KeyAllow, (*check).opensHost},
	{catalog.KeyAllowedDomains, (*check).addsToRequests},
	{catalog.KeyAsk, (*check).softensDeny},
	{catalog.KeyAllowRead, (*check).reopensPath},
	{catalog.KeyAllowPaths, (*check).reopensPath},
}

func (c *check) firstSideDoor(a addition) (held *tree.Node, how string) {
	for _, d := range sideDoors {
		if under(a.key, d.key) {
			if held, how = d.opens(c, a); held != nil {
				break
			}
		}
	}
	return held, how
}

// undoesVariable refuses a variable that overrides one in the floor, or that a hook in the floor sends.
func (c *check) undoesVariable(a addition) (*tree.Node, string) {
	for _, pinned := range c.floor.Get(catalog.KeyEnv).Members() {
		if catalog.VariableOverrides(a.variable(), pinned.Name) {
			return pinned.Value, "overrides " + pinned.Name
		}
	}
	for _, hook := range catalog.HooksIn(c.kept) {
		if hook.Variables().Find(a.variable()) != nil {
			return hook.Node, "changes what a " + hook.Event + " hook does"
		}
	}
	return nil, ""
}

// changesModel refuses a variable that names a model where the floor pins one, or that redefines a name which the floor limits.
func (c *check) changesModel(a addition) (*tree.Node, string) {
	if a.variable() == "" || effect.OfVariable(a.variable()) != effect.Name {
		return nil, ""
	}
	held := c.kept.Get(catalog.KeyModel)
	if catalog.RedefinesModel(a.variable()) {
		held = cmp.Or(held, c.kept.Get(catalog.KeyModels), c.kept.Get(catalog.KeyModelsDenied))
	}
	return held, "chooses another model"
}

// widensMarketplaces refuses another marketplace under a seal, or under a list that has the key's other name.
func (c *check) widensMarketplaces(a addition) (*tree.Node, string) {
	limit := c.holder.HandedDown().View(catalog.AnySystem).MarketplaceLimit()
	if a.was == nil && limit != nil && !a.value.IsEmpty() {
		return limit, "gets round the other list of marketplaces"
	}
	return c.widensSeal(a)
}

// addsToRequests refuses a host where the floor lists the requests that are allowed.
func (c *check) addsToRequests(a addition) (*tree.Node, string) {
	if a.value.IsEmpty() || c.floor.Lookup(a.key) != nil {
		return nil, ""
	}
	return c.floor.Lookup(catalog.KeyAllowRequests), "gets round " + catalog.KeyAllowRequests
}

func (c *check) opensHost(a addition) (*tree.Node, string) {
	domains := cmp.Or(c.floor.Lookup(catalog.KeyAllowedDomains), c.floor.Lookup(catalog.KeyAllowRequests))
	host, named := catalog.FetchedHost(a.value.Str())
	if !named || domains == nil {
		return nil, ""
	}
	if c.hosts == nil {
		c.hosts = catalog.NewHostSet(domains.Strings())
	}
	if c.hosts.Covers(strings.TrimSpace(host)) {
		return nil, ""
	}
	return domains, "opens a host outside allowedDomains with " + a.value.String()
}

// softensDeny refuses an ask rule for an exact command, which the client prefers to the floor's wider deny rule.
func (c *check) softensDeny(a addition) (*tree.Node, string) {
	rules := c.subject.Fleet.Rules
	ask := rules.Rule(a.value, permission.Ask, catalog.Managed)
	if ask.Literal() == "" {
		return nil, ""
	}
	denies := rules.Append(nil, c.kept.Lookup(catalog.KeyDeny), permission.Deny, catalog.Managed)
	for _, deny := range denies {
		// A deny rule that spells the same command out is found first.
		if softening := ask.Softens(deny); softening != nil && softening.OfCommand && !slices.ContainsFunc(denies, ask.SameLiteral) {
			return deny.Node, "turns " + deny.Node.String() + " into a prompt with " + a.value.String()
		}
	}
	return nil, ""
}
