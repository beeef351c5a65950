package catalog

import (
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Loophole is a way for people's own settings to run a program that neither the sandbox nor a hook sees, or to send
// prompts and keys elsewhere. Each is a line of data/seal.tsv.
type Loophole struct {
	Name string
	// FromRepository is set if a cloned repository can use it. A person can use them all.
	FromRepository bool
	// Key is the managed key that closes it, or empty if there is none.
	Key string
	// Value closes it without stopping work. It is nil if no one value suits every machine: then only the guard can help.
	Value *tree.Node
	// Needs is empty for a loophole that every client has.
	Needs Need
}

// Need is what a loophole depends on.
type Need string

// The needs.
const (
	NeedsUnix    Need = "unix"
	NeedsSandbox Need = "sandbox" // it is a way out of the sandbox
	NeedsCloud   Need = "cloud"   // the client signs in to such a provider as it starts, before any hook can stop it
)

// Loopholes returns the measured loopholes. The caller must not change them.
var Loopholes = table("seal.tsv", func(cell []string) *Loophole {
	value, _ := tree.Decode([]byte(cell[3])) // an empty cell gives none
	return &Loophole{cell[0], cell[1] == "repository", cell[2], value, Need(cell[4])}
})

// LoopholeNames returns the name of each.
func LoopholeNames(loopholes []*Loophole) []string {
	return lists.Map(loopholes, func(loophole *Loophole) string { return loophole.Name })
}

// IsGuarded reports whether the loophole is one that no value closes, and that a sealed guard does.
func (l *Loophole) IsGuarded() bool {
	return l.Value == nil && l.FromRepository && l.Needs != NeedsCloud
}
