package client

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// OpenLoopholes returns the loopholes that the managed settings leave open: those that a value would close, and those that none would.
func (v *View) OpenLoopholes() (closable, lasting []*catalog.Loophole) {
	for _, loophole := range catalog.Loopholes() {
		switch {
		case !v.Has(loophole) || v.closes(loophole):
		case loophole.Value == nil:
			lasting = append(lasting, loophole)
		default:
			closable = append(closable, loophole)
		}
	}
	return closable, lasting
}

// Has reports whether a loophole needs closing on the view's system, with the view's sandbox and providers.
func (v *View) Has(loophole *catalog.Loophole) bool {
	switch loophole.Needs {
	case catalog.NeedsUnix:
		return v.system != catalog.Windows
	case catalog.NeedsSandbox:
		return v.Sandbox().Switch().IsTrue()
	case catalog.NeedsCloud:
		allowed := v.managed.Get(catalog.KeyProviders)
		isCloud := func(name string) bool { return catalog.ProviderNamed(name).Switch != "" }
		return allowed == nil || slices.ContainsFunc(allowed.Strings(), isCloud)
	}
	return true
}

// WatchesRepository reports whether a managed guard refuses prompts while a repository's variables steer the client.
func (v *View) WatchesRepository() bool {
	return v.HooksOff() == nil && slices.ContainsFunc(catalog.HooksIn(v.managed), func(h catalog.Hook) bool {
		return h.Event == guard.PromptEvent && h.IsGuard() && h.Get("args").Find(guard.SealArg) != nil
	})
}

func (v *View) closes(loophole *catalog.Loophole) bool {
	value := v.managed.Lookup(loophole.Key)
	switch {
	case loophole.Key == catalog.KeyPluginsOnly:
		return v.ShutsOutOwnServers()
	case loophole.Key == catalog.KeyMarketplacesOnly:
		return v.MarketplaceLimit() != nil
	case loophole.Value == nil:
		return value != nil || loophole.IsGuarded() && v.WatchesRepository()
	case catalog.IsBlank(loophole.Value), loophole.Value.Is(tree.List):
		return value != nil // any managed value beats a person's
	}
	return value != nil && value.Text == loophole.Value.Text
}

// LoopholeOpener returns the managed value that keeps Seal from closing a loophole, which may be nil.
func (v *View) LoopholeOpener(loophole *catalog.Loophole) Setting {
	if allowed := v.managed.Get(catalog.KeyAllowedServers); loophole.Key == catalog.KeyPluginsOnly && allowed != nil {
		return Setting{catalog.KeyAllowedServers, allowed}
	}
	return Setting{loophole.Key, v.managed.Lookup(loophole.Key)}
}

// Seal returns the managed values that close the open loopholes, to be merged in. It overrides nothing that the settings write.
// It also copies each proxy variable into the other case, which a repository could otherwise set.
func (v *View) Seal(origin func(loophole string) tree.Origin) (values *tree.Node) {
	closable, _ := v.OpenLoopholes()
	var variables []tree.Field
	for _, loophole := range closable {
		value := *loophole.Value
		value.Origin = origin(loophole.Name)
		variable, inEnv := strings.CutPrefix(loophole.Key, catalog.KeyEnv+".")
		switch opener := v.LoopholeOpener(loophole); {
		case inEnv && opener.Value == nil:
			variables = append(variables, tree.Member(variable, &value))
		case opener.Key == catalog.KeyAllowedServers:
			// An allowlist means that people may add those servers, so seal locks the list instead of shutting all servers out.
			if v.managed.Get(catalog.KeyServersLock) == nil {
				values = values.Set(catalog.KeyServersLock, tree.NewBool(true, value.Origin))
			}
		case loophole.Key == catalog.KeyMarketplacesOnly:
			value.Items = v.ownMarketplaces(value.Origin)
			values = values.Set(loophole.Key, &value)
		case opener.Value == nil || tree.Are(tree.List, opener.Value, &value):
			value.Items = tree.NewStrings(value.Origin, value.Strings()...).Items
			values = values.Set(loophole.Key, &value)
		}
	}
	for _, upper := range catalog.ProxyVariables {
		names, env := []string{upper, strings.ToLower(upper)}, v.managed.Get(catalog.KeyEnv)
		for i, name := range names {
			if twin := env.Get(names[1-i]); twin.Is(tree.String) && env.Get(name) == nil {
				variables = append(variables, tree.Member(name, tree.NewString(twin.Text, origin(catalog.EnvKey(name)))))
			}
		}
	}
	if variables != nil {
		values = values.With(tree.NewObject(variables[0].Value.Origin, variables...), catalog.KeyEnv)
	}
	return values
}
