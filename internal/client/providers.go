package client

import (
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// SwitchedProvider returns the provider that the settings switch the client to, and the value that does, or else nil.
func (v *View) SwitchedProvider() (catalog.Provider, *tree.Node) {
	for _, p := range catalog.Providers() {
		if value := v.SwitchedOn(p.Switch); value != nil {
			return p, value
		}
	}
	return catalog.Provider{}, nil
}

// Endpoint returns the provider that the client calls, the value that chooses it, and the URL that replaces its own. Both may be nil.
func (v *View) Endpoint() (provider catalog.Provider, chosen, url *tree.Node) {
	if provider, chosen = v.SwitchedProvider(); chosen == nil {
		provider = catalog.ProviderNamed(catalog.DefaultProvider)
	}
	if url = v.Env().Get(provider.BaseURL); url.Str() == "" {
		url = nil
	}
	return provider, chosen, url
}

// NamedProviders returns the entries of allowedProviders that the settings need, or nil if they name no provider.
// Each has the origin of the value that names it. fallback, which may be nil, names the provider where the settings switch to none.
func (v *View) NamedProviders(fallback *tree.Node) (needed []*tree.Node) {
	need := func(name string, by *tree.Node) { needed = append(needed, tree.NewString(name, by.Origin)) }
	_, switched := v.SwitchedProvider()
	for _, p := range catalog.Providers() {
		on := v.SwitchedOn(p.Switch)
		if on == nil && fallback.Str() == p.Name && (switched == nil || p.Switch != "") {
			on = fallback
		}
		if on == nil && (p.Name != catalog.DefaultProvider || switched != nil) {
			continue
		}
		for _, name := range append([]string{p.BaseURL}, p.OtherURLs...) {
			if address := v.managed.Get(catalog.KeyEnv, name); p.Name == catalog.DefaultProvider && p.Serves(address.Str()) {
				on = address
			} else if address.Str() != "" {
				need(catalog.CustomEndpoint, address)
			}
		}
		if on != nil {
			need(p.Name, on)
		}
	}
	if method := v.managed.Get("forceLoginMethod"); method.Str() == catalog.GatewaySignIn {
		need(catalog.GatewaySignIn, method)
	} else if address := v.managed.Get("forceLoginGatewayUrl"); address.Str() != "" {
		need(catalog.GatewaySignIn, address)
	}
	return lists.UniqueBy(needed, (*tree.Node).Str)
}

// RefusedProviders returns those of NamedProviders that allowedProviders lacks, and that list. The client then does not start.
func (v *View) RefusedProviders() (refused []*tree.Node, allowed *tree.Node) {
	if allowed = v.managed.Get(catalog.KeyProviders); allowed == nil {
		return nil, nil
	}
	return tree.Missing(tree.NewList(allowed.Origin, v.NamedProviders(nil)...), allowed), allowed
}
