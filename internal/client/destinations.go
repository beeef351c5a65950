package client

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/effect"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Destination is a place that the settings have the client, or its commands, send data to.
type Destination struct {
	Address string
	// Setting is the value that names it. It has no value for the provider that the client calls by default.
	Setting
}

var (
	addresses = regexp.MustCompile(`[a-zA-Z][\w+.-]*://[^\s"'<>]+`)
	// addressKeys end the names of the keys whose value is an address even without a scheme.
	addressKeys = regexp.MustCompile(`(?i)(url|endpoint|_proxy|hosts?|socket|proxyport|repo)$`)
)

// SandboxedCommands stands in place of a key, for a host that the sandbox admits.
const SandboxedCommands = "sandboxed commands"

// Destinations returns every address in a setting that sends data or runs a program, the provider's first.
// A program may have other addresses of its own.
func (v *View) Destinations() (found []Destination) {
	if provider, chosen, url := v.Endpoint(); url == nil {
		host := provider.HostsAt(cmp.Or(v.Env().Get(provider.Location).Str(), "*"))[0]
		found = append(found, Destination{host, Setting{"provider", chosen}})
	}
	var visit func(path []string, value *tree.Node)
	visit = func(path []string, value *tree.Node) {
		for _, item := range value.Items {
			visit(path, item)
		}
		for _, field := range value.Fields {
			visit(append(slices.Clip(path), field.Name), field.Value)
		}
		for _, address := range addressesIn(path, value) {
			found = append(found, Destination{address, Setting{strings.Join(path, "."), value}})
		}
	}
	visit(nil, v.joined.With(nil, catalog.KeyManagedServers))
	for _, server := range v.StartedServers() {
		visit([]string{"mcp", server.Name}, server.Value)
	}
	if sandbox := v.Sandbox(); sandbox.On() {
		reach := sandbox.Reach()
		for i, host := range reach.Hosts {
			by := sandbox.Switch() // for a host that a WebFetch rule adds
			if listed := reach.Listed.Entries(); i < len(listed) {
				by = listed[i]
			}
			found = append(found, Destination{host, Setting{SandboxedCommands, by}})
		}
	}
	return found
}

func addressesIn(path []string, value *tree.Node) []string {
	if value.Text == "" || value.Derived != nil {
		return nil
	}
	switch found := catalog.EffectOf(path, value); {
	case slices.Contains([]effect.Effect{effect.Neutral, effect.Prose, effect.Ordered, effect.Restricts, effect.Grants}, found):
		return nil
	case (found == effect.SendsData || found == effect.RunsProgram) && addressKeys.MatchString(path[len(path)-1]):
		return []string{value.Text}
	}
	return addresses.FindAllString(value.Text, -1)
}
