package compiler

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/review/diff"
	"github.com/ccfleet/ccfleet/internal/text"
)

// Diff loads two policies and calls [Policy.Diff]. Both read their files with the one options.ReadFiles.
func Diff(before, after []Source, options Options) (Comparison, error) {
	sides := parallel.Map([][]Source{before, after}, options.Load)
	return sides[0].Diff(sides[1], options.Profiles...)
}

// Diff compares the policy with a newer one by effect, for the named profiles or for all. Neither has to pass its checks,
// but a profile that cannot be resolved is unclassified. The error is for a name that no concrete profile of either has.
func (p *Policy) Diff(after *Policy, profiles ...string) (Comparison, error) {
	names := append(p.Profiles(), after.Profiles()...)
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	var selected []string
	for _, name := range profiles {
		matching := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return !strings.HasPrefix(other+".", name+".") })
		if selected = append(selected, matching...); len(matching) == 0 {
			return Comparison{}, fmt.Errorf("neither side has a concrete profile %q. %s", name, text.Suggest(name, names))
		}
	}
	if len(profiles) > 0 {
		names = slices.Compact(slices.Sorted(slices.Values(selected)))
	}
	c := diff.Compare(p.fleet, after.fleet, names, after.today)
	return Comparison{
		Direction: Direction(c.Direction),
		Profiles: convert(c.ByProfile, func(p diff.ProfileChanges) ProfileChanges {
			return ProfileChanges{p.Name, Direction(p.Direction), convert(p.Changes, changeOf)}
		}),
		Edits: convert(c.Edits, func(e diff.Edit) Edit {
			return Edit{Direction(e.Direction), causeOf(e.Cause), convert(e.Changes, changeOf), e.Profiles}
		}),
		Diagnostics: c.Faults,
	}, nil
}

func causeOf(c diff.Cause) Cause { return Cause{placeOf(c.At), c.Old} }

func changeOf(c diff.Change) Change {
	change := Change{
		Key: c.Key, Direction: Direction(c.Direction), Summary: c.Summary, Detail: c.Detail, Cause: causeOf(c.Cause), Derived: c.Derived,
		Neutral: c.Neutral,
	}
	if len(c.DeadRules) > 0 {
		change.DeadRules = new(DeadRules(convert(c.DeadRules, func(r diff.DeadRule) DeadRule {
			return DeadRule{r.Rule, placeOf(r.At), r.Profiles}
		})))
	}
	if w := c.Witness; w != nil {
		input, _ := json.Marshal(w.Call.Complete(permission.ExamplePlace).Input) // each value is JSON already
		change.Witness = &Witness{
			Tool: w.Call.Tool, Input: input, Mode: string(w.Mode), Before: string(w.Before), After: string(w.After),
			Call: w.Call.String(), Profile: w.Profile, System: string(w.System),
			With: scopeNames(resolve.SnippetsIf(w.WithSnippets)),
		}
	}
	return change
}

func scopeNames(scopes []catalog.Scope) []string {
	return convert(scopes, func(s catalog.Scope) string { return string(s) })
}
