package client

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// The client knows this marketplace without being told.
const officialMarketplace, officialRepository = "claude-plugins-official", "anthropics/claude-plugins-official"

// MarketplaceLimit returns the managed list of the only sources of plugins, under either of its names, or nil.
func (v *View) MarketplaceLimit() *tree.Node {
	return cmp.Or(v.managed.Get(catalog.KeyMarketplacesOnly), v.managed.Get(catalog.KeyMarketplacesAlias))
}

// declaredMarketplaces returns those that the managed settings add, by name.
func (v *View) declaredMarketplaces() *tree.Node {
	return (*catalog.Entry)(nil).Merge(v.managed.Get("additionalMarketplaces"), v.managed.Get(catalog.KeyMarketplaces))
}

// marketplaceOf returns the source of a plugin, named NAME@MARKETPLACE, or nil if the managed settings do not tell.
func (v *View) marketplaceOf(plugin string, origin tree.Origin) *tree.Node {
	_, name, _ := strings.Cut(plugin, "@")
	if source := v.declaredMarketplaces().Get(name, "source"); source != nil || name != officialMarketplace {
		return source
	}
	return tree.NewObject(origin,
		tree.Member("source", tree.NewString("github", origin)), tree.Member("repo", tree.NewString(officialRepository, origin)))
}

// ownMarketplaces returns the sources that the managed settings declare or take plugins from.
func (v *View) ownMarketplaces(origin tree.Origin) (sources []*tree.Node) {
	for _, marketplace := range v.declaredMarketplaces().Members() {
		sources = append(sources, marketplace.Value.Get("source"))
	}
	for _, plugin := range catalog.EnabledPlugins(v.managed) {
		sources = append(sources, v.marketplaceOf(plugin.Name, origin))
	}
	return slices.DeleteFunc(sources, func(source *tree.Node) bool { return source == nil })
}

// PluginBlock returns the setting that shuts out a plugin's marketplace. A pattern in either list is assumed to match.
func (v *View) PluginBlock(plugin string) Setting {
	source := v.marketplaceOf(plugin, tree.Origin{})
	if source == nil {
		return Setting{}
	}
	same := func(entry *tree.Node) bool {
		return tree.Equal(entry, source) || strings.HasSuffix(entry.Get("source").Str(), "Pattern")
	}
	if blocked := lists.Find(v.managed.Get(catalog.KeyMarketplacesDenied).Entries(), same); blocked != nil {
		return Setting{catalog.KeyMarketplacesDenied, blocked}
	}
	if allowed := v.MarketplaceLimit(); allowed != nil && !slices.ContainsFunc(allowed.Items, same) {
		return Setting{catalog.KeyMarketplacesOnly, allowed}
	}
	return Setting{}
}

// Marketplaces returns those that the settings declare, under the key or its alias.
func (v *View) Marketplaces() []tree.Field {
	return slices.Concat(v.Written(catalog.KeyMarketplaces).Members(), v.Written("additionalMarketplaces").Members())
}

// MarketplaceBlock returns the managed list that is certain to shut out a marketplace, or nil.
// It is certain only if the allowed list is empty, or if the entries and the marketplace are all GitHub repositories.
func (v *View) MarketplaceBlock(name string) *tree.Node {
	repository := v.marketplaceOf("@"+name, tree.Origin{}).Get("repo").Str()
	for _, declared := range v.Marketplaces() {
		if declared.Name == name {
			repository = declared.Value.Get("source", "repo").Str()
		}
	}
	names := func(entry *tree.Node) bool {
		return repository != "" && entry.Get("repo").Str() == repository && len(entry.Fields) == 2
	}
	mayAdmit := func(entry *tree.Node) bool {
		listed := entry.Get("repo").Str()
		return repository == "" || listed == "" || strings.Contains(listed, "*") || strings.EqualFold(listed, repository)
	}
	if denied := v.managed.Get(catalog.KeyMarketplacesDenied); slices.ContainsFunc(denied.Entries(), names) {
		return denied
	}
	if only := v.MarketplaceLimit(); only.Is(tree.List) && !slices.ContainsFunc(only.Items, mayAdmit) &&
		!slices.Contains([]string{"builtin", "inline", "skills-dir", "synced"}, name) { // these name no marketplace
		return only
	}
	return nil
}
