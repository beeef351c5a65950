package compiler

import (
	"fmt"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/internal/diff"
	"github.com/ccfleet/ccfleet/compiler/internal/resolve"
	"github.com/ccfleet/ccfleet/compiler/internal/syntax"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/review"
	"github.com/ccfleet/ccfleet/internal/text"
)

// Comparison is what changes in effect between two policies, with the fields that `diff --format json` prints.
type Comparison = review.Comparison

// Diff compares two policies by effect. Neither has to pass its checks, but a profile that cannot
// be resolved is unclassified. The error is for options that name a profile which neither writes.
func Diff(before, after []Source, options Options) (Comparison, error) {
	fleets := parallel.Map([][]Source{before, after}, func(sources []Source) *resolve.Fleet {
		return resolve.Resolve(syntax.Parse(sources), options.Today)
	})
	names := diff.Concrete(fleets[0], fleets[1])
	for _, name := range options.Profiles {
		if !slices.Contains(names, name) {
			return Comparison{}, fmt.Errorf("neither side has a concrete profile %q. %s", name, text.Suggest(name, names))
		}
	}
	if len(options.Profiles) > 0 {
		names = slices.Compact(slices.Sorted(slices.Values(options.Profiles)))
	}
	return diff.Compare(fleets[0], fleets[1], names, options.Today), nil
}
