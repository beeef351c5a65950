package catalog

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/pattern"
)

// Provider is a service that the client can get its model from. data/providers.json lists them.
type Provider struct {
	Name string
	// Beside names a provider that can be switched on with this one. The client then chooses between them by the model.
	Beside string
	// LocatedBy is the attribute, if any, whose value replaces "@" in Hosts; Example is such a value.
	LocatedBy, Example string
	// Hosts has the model endpoint first. Irregular replaces that one for some locations.
	Hosts     []string
	Irregular map[string]string
	// Endpoints match the model endpoint of any location.
	Endpoints []string
	// These variables select the provider, give its location and replace its endpoint.
	Switch, Location, BaseURL string
	// OtherURLs are further variables that replace its endpoint.
	OtherURLs []string
	// Credentials are the variables that the client signs in with.
	Credentials []string
	// CredentialFile is the one among them, if any, whose value is the path of a file.
	CredentialFile string
}

// Joins reports whether the client can use both providers in one session.
func (p Provider) Joins(other Provider) bool {
	return p.Name == other.Name || p.Beside != "" && p.Beside == other.Name || other.Beside != "" && other.Beside == p.Name
}

// FirstRunDone is a ~/.claude.json with which the interactive client skips its first-run set-up.
// That set-up exits unless it reaches platform.claude.com, whatever the credential.
const FirstRunDone = `{"hasCompletedOnboarding":true}`

// These entries of KeyProviders name no Provider. The first admits an address that the managed settings pin.
const (
	CustomEndpoint = "customEndpoint"
	GatewaySignIn  = "gateway"
)

// DefaultProvider names the one that the client uses unless a variable switches it to another.
const DefaultProvider = "anthropic"

// Providers returns them all, sorted by name. The caller must not change them.
var Providers = sync.OnceValue(func() (providers []Provider) {
	if err := json.Unmarshal([]byte(readData("providers.json")), &providers); err != nil {
		panic(err) // the file is embedded
	}
	return providers
})

// ProviderNamed returns the provider of that name, or the zero one.
func ProviderNamed(name string) Provider {
	return lists.Find(Providers(), func(p Provider) bool { return p.Name == name })
}

// HostsAt returns the hosts that the client needs for that location.
func (p Provider) HostsAt(location string) []string {
	hosts := lists.Map(p.Hosts, func(host string) string { return strings.ReplaceAll(host, "@", location) })
	if irregular, found := p.Irregular[location]; found {
		hosts[0] = irregular
	}
	return hosts
}

// Serves reports whether a base URL is the provider's own.
func (p Provider) Serves(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && slices.ContainsFunc(p.Endpoints, func(own string) bool { return pattern.MatchStars(own, parsed.Hostname()) })
}
