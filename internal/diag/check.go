package diag

import (
	"maps"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Check is a kind of finding. Its name is what `ignore`, `waive` and `ccfleet docs` take.
type Check struct {
	Name     string
	Severity result.Severity // the highest that it reports
	Waivable bool            // an exception may lift it
}

var registry = map[string]*Check{}

// Define registers a check. Call it from a package-level variable beside the code that reports it.
func Define(name string, severity result.Severity) *Check {
	if registry[name] != nil {
		panic("check defined twice: " + name)
	}
	registry[name] = &Check{name, severity, severity != Error}
	return registry[name]
}

// DefineWaivable registers an error that an exception may waive.
func DefineWaivable(name string) *Check {
	check := Define(name, Error)
	check.Waivable = true
	return check
}

// Lookup returns the check of that name, or nil.
func Lookup(name string) *Check { return registry[name] }

// Names returns every check's name, sorted.
func Names() []string { return slices.Sorted(maps.Keys(registry)) }

// RevivesGrants is what a file will grant once it is mended. The checks report it, and lint --fix repeats it.
var RevivesGrants = Define("repair-revives-grants", Note)

// The checks that the readers of HCL and of JSON share.
var (
	// OverLimit is input too large to handle safely.
	OverLimit = Define("over-limit", Error)
	// DuplicateKey is a key that one object has twice.
	DuplicateKey = Define("duplicate-key", Error)
)

// RefuseNumber reports a literal that tree.ParseNumber does not take.
func RefuseNumber(faults *List, at tree.Pos) {
	faults.Add(OverLimit, at, "the number is too large").
		Detail("The client reads numbers as 64-bit floats. Write at most %d digits, below 1e308.", tree.MaxNumberLength)
}

// RefuseNesting reports a value that passes tree.MaxNesting.
func RefuseNesting(faults *List, at tree.Pos) {
	faults.Add(OverLimit, at, "nested more than %d levels deep", tree.MaxNesting).
		Detail("No setting is nested nearly that deep. Look for a missing closing bracket.")
}
