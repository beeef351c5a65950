package diff

import (
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Comparison is what changes in effect between two policies.
type Comparison struct {
	Direction catalog.Shift
	// ByProfile has the changes with an effect, loosest first, of each profile in the order asked for.
	ByProfile []ProfileChanges
	Edits     []Edit
	// Faults are the errors that kept some of the new side from being compared.
	Faults diag.List
}

// ProfileChanges is what changes for one profile.
type ProfileChanges struct {
	Name      string
	Direction catalog.Shift
	Changes   []Change
}

// Edit is the changes that one place in the policy causes, with every profile that they reach.
type Edit struct {
	Direction catalog.Shift
	Cause     Cause
	Changes   []Change
	Profiles  []string
}

// Cause is where a change comes from: the start of a value, in the new policy or the old one.
type Cause struct {
	At  tree.Pos
	Old bool
}

// Change is one difference in effect. Summary continues the key, as in `loses "Bash(sudo *)"`.
type Change struct {
	Key, Summary, Detail string
	Direction            catalog.Shift
	Cause                Cause
	Derived              string // why the compiler wrote the value, if it did
	Witness              *Witness
	// Neutral marks a change that is real and has no bearing on safety. Its direction is Same.
	Neutral   bool
	DeadRules []DeadRule
}

// DeadRule is an allow rule that a tightening leaves with nothing to approve.
type DeadRule struct {
	Rule     string
	At       tree.Pos
	Profiles []string
}

// Witness is a call whose verdict differs between the two sides of a profile.
type Witness struct {
	Call          permission.Call
	Mode          catalog.Mode
	Before, After permission.Verdict
	Profile       string
	System        catalog.System // set if the profile differs between systems
	WithSnippets  bool
}
