package resolve

import (
	"cmp"
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// GuardVariables is the attribute of a guard block that lists the variables that a repository may set.
const GuardVariables = "repository_env"

// systemAuthorities is the bundle to which an image adds the authorities of isolation's ca.
const systemAuthorities = "/etc/ssl/certs/ca-certificates.crt"

var providerUnnamed = diag.Define("provider-unnamed", diag.Warning)

// impliedSeal returns the seal that the profile's protect stands for, or nil if there is none or it inherits one.
func (p *Profile) impliedSeal(protect *tree.Node) *tree.Node {
	var inherited *tree.Node
	for _, ancestor := range p.Parent.Lineage() {
		inherited = cmp.Or(ancestor.Source.Seal, inherited)
	}
	if protect == nil || inherited.IsTrue() {
		return nil
	}
	return tree.NewBool(true, protect.Because("protect implies seal"))
}

func (p *Profile) deriveSeal() {
	p.Documents = p.Sealed(p.Documents)
	pinned := p.Managed.Get(catalog.KeyProviders)
	if pinned != nil && pinned.Derived != nil && p.NamedProviders(p.Written) == nil {
		p.derived.Add(providerUnnamed, p.Seal.Pos, "the profile is sealed and names no provider, so it admits only Anthropic's API").
			Key(catalog.KeyProviders).
			Detail("The client refuses to start for people who choose another provider or a gateway in their shell. "+
				"Set the provider's variables in the profile, or write %s = [%q] to confirm.",
				catalog.KeyProviders, catalog.DefaultProvider)
	}
}

// NamedProviders returns the entries of allowedProviders that those documents of the profile need, or nil if they name no provider.
func (p *Profile) NamedProviders(d Documents) []*tree.Node {
	view, inBoundary := d.View(catalog.AnySystem), d.Isolation.Get("provider")
	if inBoundary == nil || !p.HasTarget(Isolates) {
		return view.NamedProviders(nil)
	}
	named := view.NamedProviders(inBoundary)
	if onHosts := view.NamedProviders(nil); onHosts == nil && !p.OnlyIsolated() {
		named = append(named, tree.NewString(catalog.DefaultProvider, inBoundary.Origin))
	}
	return named
}

// Sealed adds the managed values that a seal stands for to documents of the profile, or of an ancestor. Without one it changes nothing.
func (p *Profile) Sealed(d Documents) Documents {
	// A value of the wrong type is left for the checks to report.
	if !d.Seal.IsTrue() || !tree.Are(tree.Object, d.Managed.Get(catalog.KeyEnv), nil) {
		return d
	}
	origin := func(loophole string) tree.Origin {
		origin := d.Seal.Because("seal closes " + loophole)
		origin.Derived.From = "seal"
		return origin
	}
	values := d.View(p.Systems()[0]).Seal(origin)
	switch named := p.NamedProviders(d); {
	case p.providerComesFromLauncher(d.Isolation):
		// No list can admit an address that is not known yet. The boundary's own list of hosts holds in its place.
		if values = values.With(nil, catalog.KeyProviders); p.mayReplaceProviders(d, d.Isolation.Get("env").Owner) {
			d.Managed = d.Managed.With(nil, catalog.KeyProviders)
		}
	case named != nil && p.followsProvider(d, named):
		list := tree.NewStrings(origin(catalog.EnvKey(catalog.EnvBaseURL)), tree.NewList(tree.Origin{}, named...).Strings()...)
		d.Managed, values = d.Managed.With(nil, catalog.KeyProviders), values.With(list, catalog.KeyProviders)
	}
	d.Managed = catalog.Root().Merge(d.Managed, p.leavingToBoundary(d.Isolation, values))
	return d
}

// followsProvider reports whether seal writes the list of providers. It does if there is none. It also does if another block has
// chosen a provider that the list lacks: the client would otherwise not start.
func (p *Profile) followsProvider(d Documents, named []*tree.Node) bool {
	written := d.Managed.Get(catalog.KeyProviders)
	lacking := tree.Missing(tree.NewList(tree.Origin{}, named...), written)
	return written == nil || len(lacking) > 0 && p.mayReplaceProviders(d, lacking[0].Owner)
}

// mayReplaceProviders reports whether the list of providers gives way to a block's choice: another block wrote it, and no floor holds it.
func (p *Profile) mayReplaceProviders(d Documents, chooser string) bool {
	written := d.Managed.Get(catalog.KeyProviders)
	inFloor := func(holder *Profile) bool { return holder.Source.Floor.Get(catalog.KeyProviders) != nil }
	return written != nil && written.Owner != chooser && !slices.ContainsFunc(p.Lineage(), inFloor)
}

// providerComesFromLauncher reports whether the profile runs only in a boundary, into which a provider's variables are passed.
func (p *Profile) providerComesFromLauncher(isolation *tree.Node) bool {
	return p.OnlyIsolated() && slices.ContainsFunc(catalog.Providers(), func(provider catalog.Provider) bool {
		return isolation.Get("env").Find(provider.BaseURL) != nil || isolation.Get("env").Find(provider.Switch) != nil
	})
}

// leavingToBoundary adjusts the values that a seal pins, so that they do not undo the certificates of the isolation block's ca.
func (p *Profile) leavingToBoundary(isolation, values *tree.Node) *tree.Node {
	authorities := catalog.EnvKey(catalog.EnvAuthorities)
	if pin := values.Lookup(authorities); pin != nil && isolation.Get("ca") != nil && p.HasTarget(Isolates) {
		if values = values.Set(authorities, tree.NewString(systemAuthorities, pin.Origin)); p.OnlyIsolated() {
			values = values.Set(authorities, nil)
		}
	}
	return values
}
