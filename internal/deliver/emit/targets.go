package emit

import (
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
)

// target is a row of the table: what the earlier stages need to know, and the function that writes the files.
type target struct {
	resolve.Target
	// check, if set, holds the refusals that do not depend on the files.
	check, write func(*output)
}

var linux = []catalog.System{catalog.Linux}

var targets = []target{
	{resolve.Target{Name: "container", Systems: linux, Isolates: true, Image: true, Attributes: imageAnd("runtime")}, nil, container},
	{resolve.Target{Name: "kubernetes", Systems: linux, Isolates: true, Image: true, Attributes: imageAnd("runtime_class")},
		nil, kubernetes},
	{resolve.Target{Name: "sandbox-runtime", Systems: linux, Isolates: true, Attributes: everyBoundary}, nil, sandboxRuntime},
	{resolve.Target{Name: "ansible", Systems: []catalog.System{catalog.Linux, catalog.MacOS}, ForExternal: true}, nil, ansible},
	{resolve.Target{Name: "macos", Systems: []catalog.System{catalog.MacOS}}, checkMacOS, macOS},
	{resolve.Target{Name: "windows", Systems: []catalog.System{catalog.Windows}}, checkWindows, windows},
}

// everyBoundary are isolation attributes that no other target, and no external boundary, acts on.
var everyBoundary = []string{"proxy", "ca"}

// imageAnd returns the isolation attributes of every image, and one more.
func imageAnd(attribute string) []string {
	return append([]string{"image", "client_version", "packages", "resources", attribute}, everyBoundary...)
}

// Targets returns the table, for package resolve.
func Targets() []resolve.Target {
	all := make([]resolve.Target, len(targets))
	for i, t := range targets {
		all[i] = t.Target
	}
	return all
}
