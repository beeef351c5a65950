package floor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// sideDoor is a way for an addition to get round a floor without touching it.
type sideDoor struct {
	// key limits the test to additions at or below that key. If it is empty, every addition is tested.
	key string
	// opens returns the part of the floor that the addition gets round and a clause that says how, or nil.
	opens func(*check, addition) (held *tree.Node, how string)
}

// sideDoors are tried in order, and only the first that applies is reported.
var sideDoors = []sideDoor{
	{"", (*check).listedInCatalog},
	{catalog.KeyEnv, (*check).steersClient},
	{catalog.KeyEnv, (*check).undoesVariable},
	{catalog.KeyMarketplacesOnly, (*check).widensSeal},
	{catalog.KeyMarketplacesAlias, (*check).widensSeal},
	{catalog.KeyAllowedServers, (*check).widensSealedServers},
	{catalog.KeyProjectServers, (*check).approvesProjectServers},
	{catalog.KeyAllProjectServers, (*check).approvesProjectServers},
	{catalog.KeySandboxApproves, (*check).skipsAsk},
	{catalog.KeyHooks, (*check).addsHook},
	{catalog.KeyAllow, (*check).opensHost},
	{catalog.KeyAsk, (*check).softensDeny},
	{catalog.KeyAllowRead, (*check).reopensPath},
	{catalog.KeyAllowPaths, (*check).reopensPath},
	{catalog.KeySandbox, (*check).loosensSandbox},
}

// checkSideDoors reports each addition of the subject that gets round the floor. What the holder itself set is not an addition.
func (c *check) checkSideDoors() {
	base := c.holder.HandedDown()
	settings := base.Joined()
	eachAddition(settings.With(nil, catalog.KeyManagedServers), c.joined.With(nil, catalog.KeyManagedServers), nil, c.checkAddition)
	c.servers(serversKey, base.MCP, c.result.MCP)
	c.servers(catalog.KeyManagedServers, settings.Get(catalog.KeyManagedServers), c.joined.Get(catalog.KeyManagedServers))
}

func (c *check) checkAddition(a addition) {
	held, how := c.firstSideDoor(a)
	if held == nil {
		return
	}
	test := func(f *resolve.Fragment) bool { return !c.liftsGuard(a) && valueAt(a.path, a.value)(f) }
	if c.allowed(a.key, a.value, test) {
		return
	}
	if first, found := c.refused[a.value]; found {
		first.See(held.Pos, fmt.Sprintf("the floor of %q refuses it too", c.holder.Name))
		return
	}
	c.refused[a.value] = c.violation(a.value.Pos, held, a.key, "%s %s", a.key, how).
		Detail("%s", c.remedy(test, askForAnyApproval+"%s", c.holder.Name, keyToDelegate(a), c.alternative(a.path)))
}

func (c *check) firstSideDoor(a addition) (held *tree.Node, how string) {
	for _, d := range sideDoors {
		if d.key == "" || under(a.key, d.key) {
			if held, how = d.opens(c, a); held != nil {
				break
			}
		}
	}
	return held, how
}

// keyToDelegate returns the narrowest key worth delegating for an addition.
func keyToDelegate(a addition) string {
	for _, entry := range a.entries {
		if len(entry.SideDoorOf) > 0 {
			return entry.Path
		}
	}
	return a.key
}

// whole returns the node that a finding points at when an addition gets round the whole floor.
func (c *check) whole() *tree.Node {
	s := c.holder.Source
	if floors := c.holder.Floors; len(floors) > 0 {
		return floors[len(floors)-1] // its own comes after those of its fragments
	}
	return cmp.Or(s.Protect, s.Guard, s.Forbid, s.Seal)
}

func (c *check) listedInCatalog(a addition) (*tree.Node, string) {
	if a.value.IsEmpty() || a.value.IsFalse() || a.closesLoophole() {
		return nil, ""
	}
	// An autoMode list with no entries had the built-ins already.
	spellsOutBuiltIns := a.value.Str() == catalog.Defaults && len(a.was.Entries()) == 0
	for _, entry := range a.entries {
		if entry.RunsProgram() {
			return c.whole(), "can run code outside the policy, or switch its hooks off"
		}
		for _, key := range entry.SideDoorOf {
			if held := c.floor.Lookup(key); held != nil && !held.IsFalse() && !spellsOutBuiltIns {
				return held, "gets round " + key
			}
		}
	}
	return nil, ""
}

func (c *check) steersClient(a addition) (*tree.Node, string) {
	if !catalog.SteersClient(a.variable()) || a.closesLoophole() {
		return nil, ""
	}
	return c.whole(), "steers the client or its shell"
}

// undoesVariable refuses a variable that overrides one in the floor, or changes what a hook in the floor does.
func (c *check) undoesVariable(a addition) (*tree.Node, string) {
	for _, pinned := range c.floor.Get(catalog.KeyEnv).Members() {
		if catalog.VariableOverrides(a.variable(), pinned.Name) {
			return pinned.Value, "overrides " + pinned.Name
		}
	}
	for _, hook := range catalog.HooksIn(c.floor) {
		if hook.Command() != nil && catalog.SteersPrograms(a.variable()) || hook.Variables().Find(a.variable()) != nil {
			return hook.Node, "changes what a " + hook.Event + " hook does"
		}
	}
	return nil, ""
}

// skipsAsk refuses the sandbox's automatic approval where the floor asks about every command, since that approval wins.
func (c *check) skipsAsk(a addition) (*tree.Node, string) {
	for _, ask := range c.subject.Fleet.Rules.Append(nil, c.floor.Lookup(catalog.KeyAsk), permission.Ask, catalog.Managed) {
		if a.value.IsTrue() && ask.Kind == permission.WholeTool && ask.OpensShell() != "" {
			return ask.Node, "runs commands without the prompt of " + ask.Node.String()
		}
	}
	return nil, ""
}

func (c *check) addsHook(a addition) (*tree.Node, string) {
	decides := slices.ContainsFunc(catalog.DecidingEvents, func(event string) bool { return under(a.key, catalog.KeyHooks+"."+event) })
	switch {
	case decides && !a.value.IsEmpty():
		return c.whole(), "gains a hook that can rewrite or approve a call"
	case catalog.GroupRunsProgram(a.value):
		return c.whole(), "gains a hook that runs a program outside the sandbox"
	}
	return nil, ""
}

func (c *check) opensHost(a addition) (*tree.Node, string) {
	domains := c.floor.Lookup(catalog.KeyAllowedDomains)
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
	denies := rules.Append(nil, c.floor.Lookup(catalog.KeyDeny), permission.Deny, catalog.Managed)
	for _, deny := range denies {
		// A deny rule that spells the same command out is found first.
		if softening := ask.Softens(deny); softening != nil && softening.OfCommand && !slices.ContainsFunc(denies, ask.SameLiteral) {
			return deny.Node, "turns " + deny.Node.String() + " into a prompt with " + a.value.String()
		}
	}
	return nil, ""
}

// loosensSandbox refuses every addition to the floor's sandbox that is not known to be harmless.
func (c *check) loosensSandbox(a addition) (*tree.Node, string) {
	if sandbox := client.ManagedView(catalog.AnySystem, c.floor).Sandbox(); sandbox.On() && !c.suitsSandbox(a) {
		return sandbox.Switch(), "does not tighten the sandbox"
	}
	return nil, ""
}

func (c *check) suitsSandbox(a addition) bool {
	switch entry := a.entry; {
	case entry.Gain() == result.Stricter:
		return !catalog.MasksCredential(a.value)
	case c.floor.Lookup(a.key) != nil:
		return true // the floor has the key, so its own check applies
	case a.key == catalog.KeyAllowedDomains:
		return true // a floor that lists no hosts leaves them to its descendants
	case a.value.IsEmpty():
		setsNothing := a.value.Kind == tree.Object && entry.Closed() && !entry.Is(catalog.OnWhenEmpty)
		return setsNothing || entry.Gain() == result.Looser
	default:
		return entry.IsStrictest(a.value)
	}
}
