package compiler

import "github.com/ccfleet/ccfleet/compiler/internal/snippet"

// MergeUser returns a person's settings file with a snippet merged into it, keeping its keys, its
// rules and their order. Where both set one value the person's stays, unless overwrite is set.
// The result is own.Data if nothing is to be added, and must not be used if a finding is an error.
func MergeUser(added, own Source, overwrite bool) ([]byte, []Diagnostic) {
	merged, findings := snippet.Merge(added, own, overwrite)
	return merged, findings.Merged()
}
