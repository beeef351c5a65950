package resolve

import (
	"reflect"
	"slices"
	"time"

	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/text"
)

// Reloader loads one policy again and again while it is edited. The zero value is ready.
type Reloader struct {
	parsed syntax.Cache
	last   *Fleet
}

// Load works as the function Load does, and also returns a test for the profiles that no edit since the last call can affect.
// It leaves those unresolved, unless descendants or assignments may read them.
func (r *Reloader) Load(sources []text.File, files Directory, targets []Target, today time.Time) (*Fleet, func(*Profile) bool) {
	in, extended := newInstaller(files), map[string]bool{}
	f := newFleet(syntax.Parse(sources, in.locate, &r.parsed), in, targets, today)
	for _, profile := range f.Declarations.Profiles {
		extended[profile.Extends.Str()] = true
	}
	unchanged := f.unchangedSince(r.last)
	r.last = f.finish(func(p *Profile) bool { return f.Declarations.Assignments == nil && !extended[p.Name] && unchanged(p) })
	return f, unchanged
}

// unchangedSince finds the profiles that are made of just what they were made of in an earlier fleet, positions included.
// A check that comes to read anything else of the fleet must have it added to common or to links.
func (f *Fleet) unchangedSince(earlier *Fleet) (unchanged func(*Profile) bool) {
	if earlier == nil || !reflect.DeepEqual(f.common(), earlier.common()) {
		return func(*Profile) bool { return false }
	}
	now, then := f.blocks(), earlier.blocks()
	var sameBlocks, sameProfiles parallel.Memo[string, bool]
	differs := func(owner string) bool {
		return !sameBlocks.Get(owner, func() bool { return reflect.DeepEqual(now[owner], then[owner]) })
	}
	return func(p *Profile) bool {
		return p == nil || sameProfiles.Get(p.Name, func() bool {
			if earlier.byName[p.Name] == nil || !unchanged(p.Parent) {
				return false
			}
			owners, facts := f.byName[p.Name].links()
			earlierOwners, earlierFacts := earlier.byName[p.Name].links()
			return slices.Equal(owners, earlierOwners) && !slices.ContainsFunc(owners, differs) && reflect.DeepEqual(facts, earlierFacts)
		})
	}
}

// common returns what bears on every profile.
func (f *Fleet) common() []any {
	return []any{f.Config, f.files, f.sources, f.tooLarge, f.today.UTC().Format(time.DateOnly)}
}

// blocks returns the profile and fragment blocks by their Owner.
func (f *Fleet) blocks() map[string]any {
	blocks := make(map[string]any, len(f.Declarations.Profiles)+len(f.fragments))
	for _, profile := range slices.Backward(f.Declarations.Profiles) { // the first of a name counts
		blocks[profile.Owner] = profile
	}
	for _, fragment := range f.fragments {
		blocks[fragment.Owner] = fragment
	}
	return blocks
}

// links returns the Owner of the profile's own block and of each fragment that it includes or offers to its descendants.
// The facts are what linking learnt about it from the rest of the policy.
func (p *Profile) links() (owners []string, facts []any) {
	owners, facts = []string{p.Source.Owner}, []any{p.TargetSystems()}
	for _, form := range p.EveryForm() {
		facts = append(facts, form.declared, form.broken)
		fragments := slices.Clip(form.fragments)
		if form.Source.Approve != nil {
			for _, offer := range form.Offers(form) {
				fragments = append(fragments, offer.includes...)
			}
		}
		for _, fragment := range fragments {
			owners = append(owners, fragment.Owner)
		}
	}
	return owners, facts
}
