package result

import (
	"encoding/json"
	"slices"
)

// Comparison is what changes in effect between two policies. `diff --format json` prints it.
type Comparison struct {
	Direction Direction `json:"direction"`
	// Profiles are the concrete profiles of either side, by name.
	Profiles []ProfileChanges `json:"profiles"`
	// Edits are the changes grouped by their cause, loosest first.
	Edits []Edit `json:"edits"`
	// Moves say who changes profile, those with the most hosts first. Each is among the edits too.
	Moves []Move `json:"moves"`
	// Diagnostics are the errors that kept some of the new side from being compared.
	Diagnostics []Diagnostic `json:"diagnostics"`
	// Impact is what the change does to recorded calls. Only `diff --calls` sets it.
	Impact *Impact `json:"impact,omitempty"`
}

// Changed reports whether anything differs in effect, neutral changes included.
func (c Comparison) Changed() bool {
	return c.Direction != Same || slices.ContainsFunc(c.Edits, func(e Edit) bool {
		return slices.ContainsFunc(e.Changes, func(change Change) bool { return change.Neutral })
	})
}

// ProfileChanges is what changes for one profile. Changes with no effect are left out, and neutral ones are not.
type ProfileChanges struct {
	Name      string    `json:"name"`
	Direction Direction `json:"direction"`
	Changes   []Change  `json:"changes"`
	// Hosts counts those that the new policy gives this profile. It is absent without an inventory.
	Hosts *int `json:"hosts,omitempty"`
}

// Cause is the line that a change comes from.
type Cause struct {
	Place
	// Old is set if the line is in the old policy, as a removed one is.
	Old bool `json:"old,omitempty"`
}

// Change is one difference in effect.
type Change struct {
	// Key is a dotted managed setting, or starts with the part of the language that it is in, such as "user." or "floor.".
	Key       string    `json:"key"`
	Direction Direction `json:"direction"`
	// Summary continues the key, as in `loses "Bash(sudo *)"`.
	Summary string `json:"summary"`
	Detail  string `json:"detail,omitempty"`
	Cause
	// Derived is why the compiler wrote the value, if it did.
	Derived string   `json:"derived,omitempty"`
	Witness *Witness `json:"witness,omitempty"`
	// Neutral marks a change that is real and has no bearing on safety, such as a new theme. Its direction is Same.
	Neutral bool `json:"neutral,omitempty"`
	// DeadRules are the allow rules that a tightening leaves with nothing to approve.
	DeadRules []DeadRule `json:"dead_rules,omitempty"`
}

// DeadRule is an allow rule that no longer approves anything in those profiles, and where it is written.
type DeadRule struct {
	Rule string `json:"rule"`
	Place
	Profiles []string `json:"profiles"`
}

// Witness is a call whose verdict differs between the two policies.
type Witness struct {
	Tool  string          `json:"tool"`
	Input json.RawMessage `json:"input"`
	Mode  string          `json:"mode"`
	// Before and After are deny, ask, classifier, allow or unknown.
	Before string `json:"before"`
	After  string `json:"after"`
	// Call is the call as explain takes it.
	Call string `json:"call"`
	// Profile is the one whose verdicts these are, and With the snippets that they take in.
	Profile string   `json:"profile"`
	With    []string `json:"with,omitempty"`
	// System is the one that they are for, if the profile differs between systems.
	System string `json:"system,omitempty"`
}

// Edit is the changes that one place in the policy causes, with every profile that they reach.
type Edit struct {
	Direction Direction `json:"direction"`
	Cause
	Changes  []Change `json:"changes"`
	Profiles []string `json:"profiles"`
	// Hosts counts those that have the profiles. It is absent without an inventory.
	Hosts *int `json:"hosts,omitempty"`
}
