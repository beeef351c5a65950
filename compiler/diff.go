package compiler

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/review/diff"
	"github.com/ccfleet/ccfleet/internal/text"
)

// Diff compares the policy with a newer one by effect, for the named profiles or for all. Neither has to pass its checks,
// but a profile that cannot be resolved is unclassified. The error is for a name that no concrete profile of either has.
func (p *Policy) Diff(after *Policy, profiles ...string) (result.Comparison, error) {
	names := append(p.Profiles(), after.Profiles()...)
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	var selected []string
	for _, name := range profiles {
		matching := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return !strings.HasPrefix(other+".", name+".") })
		if selected = append(selected, matching...); len(matching) == 0 {
			return result.Comparison{}, fmt.Errorf("neither side has a concrete profile %q. %s", name, text.Suggest(name, names))
		}
	}
	if len(profiles) > 0 {
		names = slices.Compact(slices.Sorted(slices.Values(selected)))
	}
	return diff.Compare(p.fleet, after.fleet, names, after.today), nil
}
