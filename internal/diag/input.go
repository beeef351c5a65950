package diag

import "github.com/ccfleet/ccfleet/internal/tree"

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
