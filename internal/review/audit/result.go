package audit

import (
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Audit is one policy, profile by control.
type Audit struct {
	// Rows are those of the concrete profiles that resolve.
	Rows []Row
	// Inheritance holds the profiles that extend none.
	Inheritance []Branch
	// Exceptions are those that reach any of the rows, the first to expire first.
	Exceptions []Exception
}

// Row is one profile's controls, and its verdict on each call that was asked about.
type Row struct {
	// Name is the plain one if the row stands for all of a profile's variants.
	Name                                                           string
	Profile                                                        *resolve.Profile
	Bypass, AutoMode, Sandbox, Egress, Secrets, Guard, Locks, Seal Cell
	Servers, Plugins, Provider, Telemetry, SideDoors               Cell
	Can                                                            []Cell
}

// Level says how much a control holds back.
type Level string

// The levels.
const (
	Closed  Level = "closed"
	Partial Level = "partial" // it has a gap, or is asserted and not enforced
	Open    Level = "open"
)

// Cell is the state of one control, or the verdict on one call.
type Cell struct {
	Value, Detail string
	Level         Level
	// At is the line that decides it, or the profile's own where nothing is written.
	At tree.Pos
}

// Branch is a profile and those that extend it, by name.
type Branch struct {
	Profile  *resolve.Profile
	Children []Branch
}

// Exception is an exception block, with what it does in words and the profiles that it reaches.
type Exception struct {
	resolve.Exception
	Effect  string
	Reached []string
	// DaysLeft is 0 on the last day and negative after it. It is nil if there is no day to count from.
	DaysLeft *int
}
