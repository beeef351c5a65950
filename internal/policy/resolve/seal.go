package resolve

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Sealed returns the documents with the managed values that seal = true stands for on those systems.
func (d Documents) Sealed(systems []catalog.System) Documents {
	// A value of the wrong type is left for the checks to report.
	if !d.Seal.IsTrue() || !tree.Are(tree.Object, d.Managed.Get(catalog.KeyEnv), nil) {
		return d
	}
	system := systems[0]
	if slices.Contains(systems, catalog.Windows) {
		system = catalog.Windows // blanking a Unix variable could cost it its shell
	}
	values := d.View(system).Seal(func(loophole *catalog.Loophole) tree.Origin {
		origin := d.Seal.Because("seal closes " + loophole.Name)
		origin.Derived.From = "seal"
		return origin
	})
	d.Managed = catalog.Root().Merge(d.Managed, values)
	return d
}
