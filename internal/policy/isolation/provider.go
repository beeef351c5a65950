package isolation

import (
	"cmp"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// readProvider finds the provider in use: the one that the settings switch on, else the one that the block names, else the default.
func (r *reader) readProvider() {
	r.named = catalog.ProviderNamed(r.block.Get("provider").Str())
	switched, _ := r.view.SwitchedProvider()
	r.used = catalog.ProviderNamed(cmp.Or(switched.Name, r.named.Name, catalog.DefaultProvider))
	r.ProviderEnv = map[string]string{}
	if r.named.Switch != "" {
		r.ProviderEnv[r.named.Switch], r.ProviderEnv[r.named.Location] = "1", r.block.Get(r.named.LocatedBy).Str()
	}
	r.checkProvider()
}

// providerHosts returns the hosts that the provider attribute adds to egress.
func (r *reader) providerHosts() []*tree.Node {
	name, location := r.block.Get("provider"), r.block.Get(r.named.LocatedBy).Str()
	if name == nil || r.named.LocatedBy != "" && !fits(attributes().Get("region").Form, location) {
		return nil
	}
	return tree.NewStrings(name.Because("provider "+name.String()), r.named.HostsAt(location)...).Items
}

func (r *reader) checkProvider() {
	name, named := r.block.Get("provider"), r.named
	if name != nil && named.Name == "" {
		known := lists.Map(catalog.Providers(), func(provider catalog.Provider) string { return provider.Name })
		r.Add(invalidIsolation, name.Pos, "there is no provider %s", name).Detail("%s", text.Suggest(name.Text, known))
		return
	}
	for _, attribute := range []string{"region", "foundry_resource"} {
		if own := r.profile.Source.Isolation.Get(attribute); own != nil && attribute != named.LocatedBy {
			r.Add(isolationUnused, own.Pos, "%s is not used with this provider", attribute).
				Detail(`foundry_resource goes with provider = "foundry", and region with the others but "anthropic".`)
		}
	}
	if name == nil {
		return
	}
	location := r.block.Get(named.LocatedBy)
	if named.LocatedBy != "" && location == nil {
		r.Add(invalidIsolation, name.Pos, "provider %s needs %s", name, named.LocatedBy).
			Detail("Its hosts depend on it. Add, for example, %s = %q.", named.LocatedBy, named.Example)
	}
	if other, value := r.view.SwitchedProvider(); value != nil && !other.Joins(named) {
		r.Add(invalidIsolation, name.Pos, "provider is %s, but the settings switch the client to %s", name, other.Name).
			Detail("The client would call hosts that it cannot reach. Remove one of the two.").See(value.Pos, "switched here")
	}
	if other := r.view.Env().Get(named.Location); other != nil && location != nil && other.Text != location.Text {
		r.Add(invalidIsolation, location.Pos, "%s is %s, but the settings set %s to %s", named.LocatedBy, location, named.Location, other).
			Detail("The client would call hosts that it cannot reach. Make the two agree.").See(other.Pos, "set here")
	}
}
