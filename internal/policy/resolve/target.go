package resolve

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Target describes a build target to the stages before emit. Package emit has the list.
type Target struct {
	Name    string
	Systems []catalog.System
	// Isolates is set if it puts the whole client inside a boundary, and no policy on a host.
	Isolates bool
	// Image is set if that boundary is a container, made from an image that the target builds.
	Image bool
	// ForExternal is set if it may install a bypass policy on machines whose isolation is asserted.
	ForExternal bool
	// Attributes are the isolation attributes that it reads and some other isolating target does not.
	Attributes []string
}

// NamedTarget is an entry of a profile's targets. The Target is the zero one if there is none of that name.
type NamedTarget struct {
	Target
	Entry *tree.Node
}

func (f *Fleet) targetsOf(p *Profile) []NamedTarget {
	return lists.Map(p.Source.Targets.Entries(), func(entry *tree.Node) NamedTarget {
		return NamedTarget{lists.Find(f.Targets, func(t Target) bool { return t.Name == entry.Text }), entry}
	})
}

// TargetNames returns the names of the known targets that pass the test.
func (f *Fleet) TargetNames(test func(Target) bool) []string {
	return lists.Map(lists.Filter(f.Targets, test), func(t Target) string { return t.Name })
}

// HasTarget reports whether some target of the profile passes the test.
func (p *Profile) HasTarget(test func(Target) bool) bool {
	return slices.ContainsFunc(p.Targets, func(named NamedTarget) bool { return test(named.Target) })
}

// OnlyIsolated reports whether the profile has targets, and all of them isolate.
func (p *Profile) OnlyIsolated() bool {
	return len(p.Targets) > 0 && !p.HasTarget(func(t Target) bool { return !t.Isolates })
}

// InImage reports whether some target runs the profile in a container.
func (p *Profile) InImage() bool { return p.HasTarget(func(t Target) bool { return t.Image }) }

// TargetSystems returns the operating systems that the profile's targets name, in the order of catalog.Systems.
// A profile with no target is taken to run on Linux and macOS, and an abstract one wherever its descendants do.
func (p *Profile) TargetSystems() []catalog.System {
	if reached := p.Fleet.reached[p.Name]; p.Source.Abstract.IsTrue() && p.forms != nil && reached != nil {
		return reached
	}
	systems := lists.Filter(catalog.Systems, func(system catalog.System) bool {
		return p.HasTarget(func(t Target) bool { return slices.Contains(t.Systems, system) })
	})
	if len(systems) == 0 {
		return []catalog.System{catalog.Linux, catalog.MacOS}
	}
	return systems
}

// Isolates reports whether a target puts a boundary around the whole client.
func Isolates(t Target) bool { return t.Isolates }
