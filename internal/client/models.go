package client

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	modelFamilies = []string{"opus", "sonnet", "haiku", "fable"}
	// defaultFamilies are those of the default model, which depends on the account and the provider.
	defaultFamilies = modelFamilies[:2]
)

// familyOf returns the family in a model's name, or "".
func familyOf(model string) string {
	return lists.Find(modelFamilies, func(family string) bool { return strings.Contains(strings.ToLower(model), family) })
}

// DefaultEscapes returns the managed list of models if the default model may be outside it, and otherwise nil.
// always is set if the default is outside it for every account.
func (v *View) DefaultEscapes() (list *tree.Node, always bool) {
	list = v.managed.Get(catalog.KeyModels)
	if len(list.Entries()) == 0 || v.Written(catalog.KeyModelsEnforced) != nil || v.managed.Get("availableModelsMatch").Str() == "exact" ||
		!slices.ContainsFunc(defaultFamilies, func(family string) bool { return list.Find(family) == nil }) {
		return nil, false
	}
	return list, !slices.ContainsFunc(list.Strings(), func(model string) bool {
		return familyOf(model) == "" || slices.Contains(defaultFamilies, familyOf(model))
	})
}

// UnlistedModel returns the chosen model if the list of models has none of its family, or else nil.
func (v *View) UnlistedModel() *tree.Node {
	model, listed := v.Written(catalog.KeyModel), v.Written(catalog.KeyModels).Strings()
	family := familyOf(model.Str())
	if family == "" || len(listed) == 0 || slices.ContainsFunc(listed, func(other string) bool {
		return familyOf(other) == "" || familyOf(other) == family
	}) {
		return nil
	}
	return model
}
