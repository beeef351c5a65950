// Package resolve turns declarations into finished profiles: inheritance, exceptions and derived values.
package resolve

import (
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	unknownName = diag.Define("unknown-name", diag.Error)
	noEffect    = diag.Define("no-effect", diag.Warning)
)

// Fleet is a resolved policy.
type Fleet struct {
	// Config is the fleet block, or an empty one.
	Config *syntax.Fleet
	// Profiles are sorted by name, abstract ones included. A profile's variants stand in its place.
	// Each is the form for its first system.
	Profiles []*Profile
	// Declarations is what was declared.
	Declarations *syntax.Declarations
	// Faults belong to no profile in particular. Fatal ones stop every profile from building.
	Faults, Fatal diag.List

	// Targets are all that a profile can name.
	Targets []Target
	// Rules holds the parsed rules that profiles share.
	Rules *permission.Cache

	*installer
	byName    map[string]*Profile
	fragments map[string]*syntax.Fragment
	files     map[string]*syntax.File
	varying   map[*syntax.Fragment]bool
	partSizes map[*syntax.Part]int
	reached   map[string][]catalog.System // by each profile, or by its descendants
	hints     atomic.Int64
	today     time.Time
	tooLarge  bool
	// These hold the work that profiles share.
	wholes         parallel.Memo[fragmentOn, *Fragment]
	protections    parallel.Memo[protection, *tree.Node]
	protectedPaths parallel.Memo[*tree.Node, []ProtectedPath]
	guardBlocks    parallel.Memo[*tree.Node, *tree.Node]
	guardHooks     parallel.Memo[guarding, guardHooks]

	// Unreadable holds the faults of files that did not parse, where a missing name may be defined.
	Unreadable diag.List
}

// Load parses a policy, and finishes every profile that it can. today only decides which exceptions have expired.
func Load(sources []text.File, files Directory, targets []Target, today time.Time) *Fleet {
	in := newInstaller(files)
	return newFleet(syntax.Parse(sources, in.locate, nil), in, targets, today).finish(nil)
}

// With returns the fleet resolved again with more profiles.
func (f *Fleet) With(profiles []*syntax.Profile) *Fleet {
	declarations := *f.Declarations
	declarations.Profiles = slices.Concat(declarations.Profiles, profiles)
	return newFleet(&declarations, f.installer, f.Targets, f.today).finish(nil)
}

func newFleet(declarations *syntax.Declarations, in *installer, targets []Target, today time.Time) *Fleet {
	f := &Fleet{
		Config: &syntax.Fleet{}, Declarations: declarations, Faults: declarations.Faults, Fatal: declarations.Fatal,
		Targets: targets, Rules: &permission.Cache{}, today: today, installer: in,
		byName: map[string]*Profile{}, fragments: map[string]*syntax.Fragment{}, files: map[string]*syntax.File{},
		varying: map[*syntax.Fragment]bool{}, partSizes: map[*syntax.Part]int{}, reached: map[string][]catalog.System{},
	}
	if declarations.Unreadable {
		f.Unreadable = slices.Concat(declarations.Faults, declarations.Fatal)
	}
	f.index(declarations)
	declared := f.Profiles
	for _, p := range declared {
		f.link(p, nil)
	}
	f.list()
	f.checkConfig()
	for _, p := range declared {
		f.checkExceptions(p)
	}
	f.tooLarge = !f.withinSize()
	return f
}

// finish resolves the profiles, except those that may wait until someone asks for them or for their forms.
func (f *Fleet) finish(mayWait func(*Profile) bool) *Fleet {
	parallel.Each(f.Profiles, func(p *Profile) {
		if mayWait == nil || !mayWait(p) {
			p.Forms()
		}
	})
	return f
}

// Profile returns the profile or the variant of that name, in the form for its first system, or nil.
func (f *Fleet) Profile(name string) *Profile {
	p := f.byName[name]
	if p != nil {
		p.finish()
	}
	return p
}

// Names returns every profile's name, sorted.
func (f *Fleet) Names() []string { return slices.Sorted(maps.Keys(f.byName)) }

func (f *Fleet) index(declarations *syntax.Declarations) {
	for i, config := range declarations.Fleets {
		f.Fatal = append(f.Fatal, config.Faults...)
		if i == 0 {
			f.Config = config
		} else {
			syntax.Duplicate(&f.Fatal, "the fleet block", config.Pos, f.Config.Pos)
		}
	}
	for _, fragment := range declarations.Fragments {
		if first := f.fragments[fragment.Name]; first != nil {
			marked := *first
			marked.Faults, marked.Incomplete, f.fragments[first.Name] = slices.Clip(first.Faults), true, &marked
			syntax.Duplicate(&marked.Faults, fragment.Owner, fragment.Pos, first.Pos)
			f.Faults = append(f.Faults, marked.Faults...)
		} else {
			f.fragments[fragment.Name] = fragment
		}
	}
	for _, file := range declarations.Files {
		f.files[file.Name] = file
	}
	for _, source := range declarations.Profiles {
		if first := f.byName[source.Name]; first != nil {
			syntax.Duplicate(&first.declared, source.Owner, source.Pos, first.Source.Pos)
			first.broken = true
			f.Faults = append(f.Faults, source.Faults...)
			continue
		}
		p := &Profile{Name: source.Name, Source: source, Fleet: f, declared: slices.Clip(source.Faults), broken: source.Incomplete}
		p.Targets = f.targetsOf(p)
		f.byName[p.Name] = p
		f.Profiles = append(f.Profiles, p)
	}
	slices.SortFunc(f.Profiles, func(a, b *Profile) int { return strings.Compare(a.Name, b.Name) })
}

func (f *Fleet) checkConfig() {
	if root := f.Config.Root; root != nil {
		if p := f.Named(root, &f.Fatal); p != nil && p.variant != nil {
			f.Fatal.Add(unknownName, root.Pos, "a variant cannot be the root").Detail("Write %q.", p.Source.Name)
		}
	}
	for _, name := range f.Config.BypassProfiles.Entries() {
		f.Named(name, &f.Faults)
	}
}

// Named returns the profile that a string names, reporting it if there is none.
func (f *Fleet) Named(name *tree.Node, faults *diag.List) *Profile {
	p := f.byName[name.Text]
	if p == nil {
		f.unknown(faults, "profile", name, f.Names)
	}
	return p
}

func (f *Fleet) unknown(faults *diag.List, kind string, name *tree.Node, known func() []string) {
	if len(f.Unreadable) > 0 {
		*faults = append(*faults, f.Unreadable[:min(len(f.Unreadable), text.MostHints)]...)
		return
	}
	hint := "Check its spelling."
	if f.hints.Add(1) <= text.MostHints {
		hint = text.Suggest(name.Text, known())
	}
	if len(f.Declarations.Paths) == 1 {
		hint += " Only this file was read; if the policy has others, name its directory."
	}
	faults.Add(unknownName, name.Pos, "there is no %s %q", kind, name.Text).Detail("%s", hint)
}
