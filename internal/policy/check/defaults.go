package check

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	hardDenyKeepsDefaults    = diag.Define("hard-deny-keeps-defaults", diag.Error)
	softDenyKeepsDefaults    = diag.DefineWaivable("soft-deny-keeps-defaults")
	environmentKeepsDefaults = diag.Define("environment-keeps-defaults", diag.Warning)
	misspeltDefaults         = diag.Define("misspelt-defaults", diag.Error)
)

var autoModeLists = []struct {
	key   string
	check *diag.Check // nil where leaving the built-ins out is stricter
	lost  string
}{
	{catalog.KeyHardDeny, hardDenyKeepsDefaults, "the built-in rule against data exfiltration"},
	{catalog.KeySoftDeny, softDenyKeepsDefaults, "every built-in soft deny, force pushes and production deploys among them"},
	{catalog.KeyAutoEnvironment, environmentKeepsDefaults, "the built-in description of what is trusted"},
	{catalog.KeyAutoAllow, nil, ""},
}

func checkDefaults(r *run, layer client.Layer) {
	if !catalog.Lookup(catalog.KeyAutoMode).ReadIn(layer.Scope) {
		return
	}
	for _, kind := range autoModeLists {
		list, key := layer.Settings.Lookup(kind.key), kind.key
		// Bringing back built-in allows, or the built-in idea of what is trusted, could loosen.
		restricts := catalog.Lookup(key).Gain() == result.Stricter
		for _, entry := range list.Entries() {
			if nearlyDefaults(entry.Text) {
				finding := r.Add(misspeltDefaults, entry.Pos, "%s is not %q", entry, catalog.Defaults).Key(key).
					Detail("The client expands only that exact string, "+
						"and reads anything else as a rule in prose. Write %q.", catalog.Defaults)
				if restricts {
					r.replace(finding, entry, tree.NewString(catalog.Defaults, entry.Origin))
				}
			}
		}
		// A profile can ignore or waive each of the two checks, so there a misspelt marker gets both findings.
		misspelt := r.Existing && slices.ContainsFunc(list.Strings(), nearlyDefaults)
		inOtherManagedFile := layer.Scope == catalog.Managed && r.view.Managed().Lookup(key).Find(catalog.Defaults) != nil
		if kind.check != nil && len(list.Entries()) > 0 && list.Find(catalog.Defaults) == nil && !misspelt && !inOtherManagedFile {
			finding := r.Add(kind.check, list.Pos, "%s lacks %q", key, catalog.Defaults).Key(key).
				Detail("A list without it replaces %s, and the client says nothing. Add %q to the list, and do not drop it.",
					kind.lost, catalog.Defaults)
			if restricts {
				r.replace(finding, list,
					tree.NewList(list.Origin, append([]*tree.Node{tree.NewString(catalog.Defaults, tree.Origin{})}, list.Items...)...))
			}
		}
	}
}

// nearlyDefaults reports whether an entry was probably meant as "$defaults". That includes "", which a shell expands it to.
func nearlyDefaults(entry string) bool {
	bare := strings.Trim(entry, "${}()%@<>\\\"' \t\n\u00a0\u200b")
	oneShortWord := len(bare) < 12 && !strings.Contains(bare, " ")
	return entry != catalog.Defaults && (bare == "" || oneShortWord && text.Nearest(bare, []string{"defaults"}) != "")
}
