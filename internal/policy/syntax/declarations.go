// Package syntax reads HCL into trees and writes trees as HCL.
// It is the only user of hcl and cty.
package syntax

import (
	"time"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Declarations is everything that a policy's files declare, with expressions evaluated.
// The lists are in order of path and line, and names may still repeat.
type Declarations struct {
	Fleets    []*Fleet
	Fragments []*Fragment
	Profiles  []*Profile
	Files     []*File // by name, without repeats
	// Assignments has more than one block only by mistake.
	Assignments []*Assignments
	// Paths are those of the sources.
	Paths []string
	// Faults lie outside any declaration above, so they belong to no profile in particular.
	Faults diag.List
	// Fatal faults leave the rules for every profile in doubt, such as a fleet block that does not parse.
	Fatal diag.List
	// Unreadable is set if some file did not parse, so that a name may only seem unknown.
	Unreadable bool
}

// Declaration is what top-level blocks have in common.
type Declaration struct {
	Name string
	tree.Origin
	Faults diag.List
	// Incomplete is set if a value could not be read, so that checks on the whole would mislead.
	Incomplete bool
	// Varies is set if it may read differently on each system: it has an on block, or uses a file.
	Varies bool
}

// Fault reports a value that could not be read, and marks the declaration as incomplete.
func (d *Declaration) Fault(check *diag.Check, at tree.Pos, summary string, args ...any) diag.Draft {
	d.Incomplete = true
	return d.Faults.Add(check, at, summary, args...)
}

// Fleet is the fleet block. Absent attributes are nil.
type Fleet struct {
	Declaration
	Organization, Identifier, Root           *tree.Node
	BypassProfiles, AllowedEgress, ExtraKeys *tree.Node
	MaxExceptionDays, StampTelemetry         *tree.Node
}

// Settings are the client's documents, as one block writes them. Absent ones are nil.
type Settings struct {
	Managed, User, Project *tree.Node
}

// Part is what a profile, a fragment or an on block adds, as read for one system. Absent attributes and blocks are nil.
type Part struct {
	Settings
	MCP, Floor, Drop, Include, Files *tree.Node
	// These blocks are read as objects, so that they merge and drop as settings do.
	Protect, Guard *tree.Node
	Bans           *tree.Node // by name
	Tests          []*Test
	Uses           []Use
	// On are its on blocks for that system.
	On []*Part
}

// Fragment is a fragment block, as read for Linux.
type Fragment struct {
	Declaration
	Part
	readings map[catalog.System]*Fragment
}

// Profile is a profile block, as read for Linux. Absent attributes and blocks are nil.
type Profile struct {
	Declaration
	Part
	Description, Abstract, Extends, Targets, Variants *tree.Node
	Delegate, Approve, Forbid, Seal                   *tree.Node
	Isolation                                         *tree.Node // as an object
	Exceptions                                        []*Exception
	Ignores                                           []*Ignore
	// OnBlocks has a list of the systems that each on block names.
	OnBlocks []*tree.Node
	readings map[catalog.System]*Profile
}

// Exception is an exception block.
type Exception struct {
	Name string
	tree.Origin
	Profiles, Descendants, Reason, Responsible, Expires *tree.Node
	Drop, Managed, Waive                                *tree.Node
	Uses                                                []Use
	// LastDay is the start of the last day, in UTC, on which the exception holds.
	LastDay time.Time
}

// Ignore is an ignore block.
type Ignore struct {
	Check string
	tree.Origin
	Reason *tree.Node
	// Containing is text that a finding's summary or detail must have.
	Containing  string
	Descendants bool
}

// Test is a test block.
type Test struct {
	Name string
	tree.Origin
	// Body has the lists deny, ask, allow, classifier, works and with, and the string mode.
	Body *tree.Node
}
