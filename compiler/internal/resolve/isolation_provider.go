package resolve

import (
	_ "embed"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// provider is a service that the client can get its model from.
type provider struct {
	// LocatedBy is the attribute, if any, whose value replaces "@" in Hosts; Example is such a value.
	LocatedBy, Example string
	// Hosts has the model endpoint first. Irregular replaces that one for some locations.
	Hosts     []string
	Irregular map[string]string
	// Endpoints match the model endpoint of any location.
	Endpoints []string
	// These variables select the provider, give its location and replace its endpoint.
	Switch, Location, BaseURL string
	// Credentials are the variables that the client signs in with.
	Credentials []string
}

//go:embed isolation_providers.json
var providerTable []byte

var providers = sync.OnceValue(func() map[string]provider {
	var table map[string]provider
	if err := json.Unmarshal(providerTable, &table); err != nil {
		panic(err)
	}
	return table
})

var providerNames = sync.OnceValue(func() []string { return slices.Sorted(maps.Keys(providers())) })

// provider returns the one that the settings switch on, else the one that isolation names, else Anthropic.
func (p *Profile) provider() provider {
	if name, _ := p.switchedProvider(); name != "" {
		return providers()[name]
	}
	if named, ok := providers()[p.Isolation.Get("provider").Str()]; ok {
		return named
	}
	return providers()["anthropic"]
}

func (p *Profile) switchedProvider() (name string, value *tree.Node) {
	for _, name := range providerNames() {
		if value := p.Managed.Get("env", providers()[name].Switch); SwitchedOn(value) {
			return name, value
		}
	}
	return "", nil
}

// SwitchedOn reports whether the client reads a variable's value as true.
func SwitchedOn(value *tree.Node) bool {
	return value != nil && slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(value.Text))
}

// providerHosts returns the hosts that the provider attribute adds to egress.
func (p *Profile) providerHosts() []*tree.Node {
	name := p.Isolation.Get("provider")
	named := providers()[name.Str()]
	location := p.Isolation.Get(named.LocatedBy).Str()
	if named.LocatedBy != "" && !isDNSLabel(location) {
		return nil
	}
	var hosts []*tree.Node
	for i, pattern := range named.Hosts {
		if irregular, ok := named.Irregular[location]; ok && i == 0 {
			pattern = irregular
		}
		hosts = append(hosts, tree.NewString(strings.ReplaceAll(pattern, "@", location), name.Because("provider "+name.String())))
	}
	return hosts
}

// ProviderEnv returns the variables that point the client at the provider that isolation names.
func (p *Profile) ProviderEnv() map[string]string {
	env := map[string]string{}
	if named := providers()[p.Isolation.Get("provider").Str()]; named.Switch != "" {
		env[named.Switch], env[named.Location] = "1", p.Isolation.Get(named.LocatedBy).Str()
	}
	return env
}

func (p *Profile) checkProvider() {
	name := p.Isolation.Get("provider")
	named, known := providers()[name.Str()]
	if name != nil && !known {
		p.final.Add(invalidIsolation, name.Pos, "there is no provider %s", name).Detail("%s", text.Suggest(name.Text, providerNames()))
		return
	}
	for _, attribute := range []string{"region", "foundry_resource"} {
		if own := p.Source.Isolation.Get(attribute); own != nil && attribute != named.LocatedBy {
			p.final.Add(isolationUnused, own.Pos, "%s is not used with this provider", attribute).
				Detail(`region goes with provider = "bedrock" or "vertex", and foundry_resource with "foundry".`)
		}
	}
	if name == nil {
		return
	}
	location := p.Isolation.Get(named.LocatedBy)
	if named.LocatedBy != "" && location == nil {
		p.final.Add(invalidIsolation, name.Pos, "provider %s needs %s", name, named.LocatedBy).
			Detail("Its hosts depend on it. Add, for example, %s = %q.", named.LocatedBy, named.Example)
	}
	if other, value := p.switchedProvider(); value != nil && other != name.Text {
		p.final.Add(invalidIsolation, name.Pos, "provider is %s, but the settings switch the client to %s", name, other).
			Detail("The client would call hosts that it cannot reach. Remove one of the two.").See(value.Pos, "switched here")
	}
	if other := p.Managed.Get("env", named.Location); other != nil && location != nil && other.Text != location.Text {
		p.final.Add(invalidIsolation, location.Pos, "%s is %s, but the settings set %s to %s", named.LocatedBy, location, named.Location, other).
			Detail("The client would call hosts that it cannot reach. Make the two agree.").See(other.Pos, "set here")
	}
}
