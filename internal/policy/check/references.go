package check

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	pluginCannotLoad = diag.Define("plugin-cannot-load", diag.Warning)
	unknownServer    = diag.Define("unknown-mcp-server", diag.Warning)
	modelOutsideList = diag.Define("model-outside-list", diag.Warning)
)

func checkPlugins(r *run, layer client.Layer) {
	for _, plugin := range layer.Settings.Get(catalog.KeyPlugins).Members() {
		if !catalog.IsCommentKey(plugin.Name) {
			r.plugin(plugin, layer.Scope)
		}
	}
}

// slipFor returns the first of the names that is one typo away from name, or "".
func slipFor(name string, names []string) string {
	return lists.Find(names, func(other string) bool { return text.OneSlip(name, other) })
}

func (r *run) plugin(plugin tree.Field, scope catalog.Scope) {
	add := func(summary string) diag.Draft {
		return r.Add(pluginCannotLoad, plugin.At, "the plugin %q %s", plugin.Name, summary).Key(catalog.KeyPlugins)
	}
	_, marketplace, named := strings.Cut(plugin.Name, "@")
	names := slices.Clone(catalog.OwnMarketplaces)
	for _, declared := range r.view.Marketplaces() {
		names = append(names, declared.Name)
	}
	switch block := r.view.MarketplaceBlock(marketplace); {
	case !named:
		add("names no marketplace").Detail("The client knows a plugin only as NAME@MARKETPLACE. Add its marketplace.")
	case block != nil && plugin.Value.IsTrue():
		add("is from a marketplace that is shut out").See(block.Pos, "by this list").
			Detail("The client installs nothing from it, and makes no exception for the official one. " +
				"Admit the marketplace's source, or remove the plugin.")
	case plugin.Value.Is(tree.List):
		add("stays off").Detail("The client accepts a list of versions, but only true switches a plugin on. Write true.")
	case slices.Contains(names, marketplace):
	case slipFor(marketplace, names) != "":
		add("is from no declared marketplace").Detail("Did you mean %q?", slipFor(marketplace, names))
	case scope != catalog.User && scope != catalog.Local && plugin.Value.IsTrue(): // a person adds marketplaces by a command, too
		add("is from no declared marketplace").Severity(diag.Note).
			Detail("It loads only for people who have added that marketplace. Declare %q in %s.", marketplace, catalog.KeyMarketplaces)
	}
}

// checkServersOfRules reports the rules for an MCP server that the other settings lack or shut out.
func checkServersOfRules(r *run) {
	names := r.view.ServerNames()
	for _, list := range permission.Lists {
		for _, rule := range r.evaluator.Rules(list) {
			rest, isMCP := strings.CutPrefix(rule.Tool, "mcp__")
			if !isMCP || rule.Fault != nil || rule.Node.Derived != nil {
				continue
			}
			server, _, _ := strings.Cut(rest, "__")
			if strings.Contains(server, "*") || slices.Contains(names, server) {
				continue
			}
			block, meant := r.view.ServerBlock(server), slipFor(server, names)
			if meant == "" && (block == nil || list != permission.Allow) {
				continue // a restriction on a server that cannot start is a second line of defence
			}
			finding := r.addRule(unknownServer, rule, "the %s rule %s is for a server that these settings do not admit", list, rule.Node).
				Detail("The server %q cannot start, so the rule matches nothing. Admit the server, or remove the rule.", server)
			if meant != "" {
				finding.Detail("Names are compared exactly, and the settings have %q, not %q. Write %s.",
					meant, server, strings.Replace(rule.Text, "mcp__"+server, "mcp__"+meant, 1))
			}
			finding.LowerIf(meant == "" || block == nil, diag.Note)
		}
	}
}

func checkModels(r *run) {
	if list, always := r.view.DefaultEscapes(); list != nil {
		r.Add(modelOutsideList, list.Pos, "the default model escapes %s", catalog.KeyModels).Key(catalog.KeyModels).
			Detail("The list limits what people pick, and Default stays open whatever model it stands for. Set %s to true.",
				catalog.KeyModelsEnforced).LowerIf(!always, diag.Note)
	}
	if model := r.view.UnlistedModel(); model != nil {
		r.Add(modelOutsideList, model.Pos, "the model %s is not in %s", model, catalog.KeyModels).Key(catalog.KeyModel).
			See(r.view.Written(catalog.KeyModels).Pos, "this list").
			Detail("Sessions start with the default model. List it, or choose another.")
	}
}

var (
	incompleteServer = diag.Define("incomplete-mcp-server", diag.Error)
	serverByName     = diag.Define("mcp-server-by-name", diag.Note)
)

func checkMCP(r *run) {
	for _, key := range []string{catalog.KeyAllowedServers, catalog.KeyDeniedServers} {
		for _, entry := range r.view.Written(key).Entries() {
			if name := catalog.ListedName(entry); name != nil && len(entry.Fields) == 1 && !r.Reports(contradiction, name.Pos) {
				r.Add(serverByName, name.Pos, "a server's name is no control").Key(key).
					Detail("People choose their servers' names. Use serverUrl or serverCommand.")
			}
		}
	}
	if r.MCP != nil {
		(&shapeCheck{r, client.Layer{Scope: catalog.Managed}, catalog.ServerRoot()}).report(catalog.ReadServers(r.MCP))
		r.secretsBelow(r.MCP, catalog.ServersName, "")
	}
}
