package client

import (
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// OpenLoopholes returns the loopholes that the managed settings leave open: those that a value would close, and those that none would.
func (v *View) OpenLoopholes() (closable, lasting []*catalog.Loophole) {
	for _, loophole := range catalog.Loopholes() {
		switch {
		case v.closes(loophole):
		case loophole.Value == nil:
			lasting = append(lasting, loophole)
		default:
			closable = append(closable, loophole)
		}
	}
	return closable, lasting
}

func (v *View) closes(loophole *catalog.Loophole) bool {
	value := v.managed.Lookup(loophole.Key)
	switch {
	case v.system == catalog.Windows && !loophole.OnWindows:
		return true
	case loophole.Key == catalog.KeyPluginsOnly:
		return v.ShutsOutOwnServers()
	case loophole.Key == catalog.KeyMarketplacesOnly:
		return v.MarketplaceLimit() != nil
	case loophole.Value.IsTrue():
		return value.IsTrue()
	}
	return value != nil // any managed value beats a person's
}

// LoopholeOpener returns the managed value that keeps Seal from closing a loophole, which may be nil.
func (v *View) LoopholeOpener(loophole *catalog.Loophole) Setting {
	if allowed := v.managed.Get(catalog.KeyAllowedServers); loophole.Key == catalog.KeyPluginsOnly && allowed != nil {
		return Setting{catalog.KeyAllowedServers, allowed}
	}
	return Setting{loophole.Key, v.managed.Lookup(loophole.Key)}
}

// Seal returns the managed values that close the open loopholes, to be merged in. It overrides nothing that the settings write.
func (v *View) Seal(origin func(*catalog.Loophole) tree.Origin) (values *tree.Node) {
	closable, _ := v.OpenLoopholes()
	for _, loophole := range closable {
		value := *loophole.Value
		value.Origin = origin(loophole)
		switch opener := v.LoopholeOpener(loophole); {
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
	return values
}
