package floor

import (
	"fmt"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/effect"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// reasons say why an addition of each effect is refused. Each continues the key's name.
var reasons = map[effect.Effect]string{
	effect.Ordered:      "is loosened",
	effect.Restricts:    "hides a credential from commands, and sends it to the hosts that it names",
	effect.Grants:       "grants more than a team may by itself",
	effect.SendsData:    "decides what data is sent, or where",
	effect.RunsProgram:  "can run code outside the policy, or switch its hooks off",
	effect.Steers:       "steers the client or its shell",
	effect.Unclassified: "is not known to be safe",
	effect.Unknown:      "is unknown to this release, and so not known to be safe",
}

// notKnownSafe returns why a descendant may not make an addition by itself, or "" if it may.
// It may add what is neutral, what tightens, and the everyday grants.
func (c *check) notKnownSafe(a addition) string {
	found := catalog.EffectOf(a.path, a.value)
	if found == effect.Neutral && a.was != nil && catalog.EffectOf(a.path, a.was) == effect.RunsProgram {
		found = effect.RunsProgram // it takes the place of a program, which may have been a control
	}
	switch {
	case c.floor.Get(a.path...) != nil && a.entry.Gain() != result.Stricter:
		return "" // the floor has the key, so its own check applies
	case found == effect.Neutral, found == effect.Prose, found == effect.Group, a.setsNothing(), c.tightens(a, found):
		return ""
	case found == effect.Unknown && a.variable() != "" && !c.holder.HandedDown().Seal.IsTrue():
		return "" // any repository can set it anyway
	case under(a.key, catalog.KeyHooks):
		return "gains a hook, which can run a program, send calls elsewhere or decide them"
	case a.key == catalog.KeyAllow:
		return c.beyondEverydayRules(a.value)
	case c.isEveryday(a):
		return ""
	case found == effect.Grants && a.value.Kind == tree.String:
		return reasons[found] + ", with " + a.value.String()
	}
	return reasons[found] // there is none for a key that replaces the policy, which package check always refuses
}

// setsNothing reports whether the value is empty or off, or only keeps other files from setting the key, and replaces no other.
func (a addition) setsNothing() bool {
	switch {
	case a.was != nil && !a.was.IsEmpty():
		return false
	case a.inList:
		// An autoMode list with no entries had the built-ins already.
		return a.entry.Is(catalog.HasBuiltIns) && a.value.Str() == catalog.Defaults
	case a.value.IsEmpty():
		return a.entry.Gain() != result.Unclassified || a.entry.RunsProgram()
	case a.value.IsFalse():
		return a.entry.RunsProgram()
	}
	return catalog.OnlyPins(a.key, a.value)
}

func (c *check) tightens(a addition, found effect.Effect) bool {
	switch {
	case found == effect.Restricts:
		return !catalog.MasksCredential(a.value)
	case found != effect.Ordered:
		return false
	case a.key == catalog.KeyProviders && c.holder.HandedDown().Seal.IsTrue():
		// Seal would write this entry anyway.
		named := tree.NewList(tree.Origin{}, c.subject.NamedProviders(c.result)...)
		return named.Find(a.value.Str()) != nil || named.IsEmpty() && a.value.Str() == catalog.DefaultProvider
	case a.value.Str() == catalog.GatewaySignIn: // it admits another provider
		return false
	case a.entry.Has(catalog.Allowlist):
		return a.was == nil
	}
	// The default is what a drop would leave, and a descendant may drop what is in no floor.
	return !a.entry.Compare(catalog.Managed, a.was, a.value).MayLoosen() || a.entry.Ordered() && a.entry.IsDefault(a.value)
}

func (c *check) isEveryday(a addition) bool {
	switch a.key {
	case catalog.KeyAllowRead: // reopensPath has refused one that reopens what the holder hides
		return !c.floor.Lookup(catalog.KeySandboxEnabled).IsTrue() && !reopensPreset(a.value.Str())
	case catalog.KeySandboxPlatforms:
		// A list changes nothing if it has all the subject's systems. Under the floor's own sandbox, WSL counts too.
		listed, systems := c.joined.Lookup(a.key), slices.Clone(c.subject.Systems())
		if c.floor.Lookup(catalog.KeySandboxEnabled).IsTrue() {
			systems = append(systems, catalog.WSL)
		}
		return !slices.ContainsFunc(systems, func(s catalog.System) bool { return s != catalog.Windows && listed.Find(string(s)) == nil })
	}
	return a.entry.Is(catalog.Everyday)
}

// beyondEverydayRules returns why a descendant may not add an allow rule by itself, or "".
func (c *check) beyondEverydayRules(entry *tree.Node) string {
	scope, rules := catalog.Managed, c.subject.Fleet.Rules
	if slices.Contains(catalog.RulesIn(c.result.User, permission.Allow).Entries(), entry) {
		scope = catalog.User
	}
	rule := rules.Rule(entry, permission.Allow, scope)
	if rule.WritesOutsideProject() {
		return "lets the agent write outside the project with " + entry.String()
	}
	excluded := c.joined.Lookup(catalog.KeyExcludedCommands).Strings()
	if len(excluded) == 0 {
		return ""
	}
	// An approved fragment's rules count even if they are gone, since only its approver can have lifted them.
	documents := lists.Map(c.fragments, func(fragment resolve.Taken) *tree.Node { return fragment.Managed })
	var stops []*permission.Rule
	for _, settings := range slices.Insert(documents, 0, c.result.Managed) {
		for _, list := range []permission.Verdict{permission.Deny, permission.Ask} {
			stops = rules.Append(stops, catalog.RulesIn(settings, list), list, catalog.Managed)
		}
	}
	for _, spec := range excluded {
		if rule.AllowsExcluded(spec, stops) {
			return fmt.Sprintf("lets %q leave the sandbox without a prompt, with %s", spec, entry)
		}
	}
	return ""
}
