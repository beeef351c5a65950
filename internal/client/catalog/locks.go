package catalog

import (
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/tree"
)

// Lock is a managed key that shuts people's own files out of something. It is a line of data/locks.tsv.
type Lock struct {
	Key string
	// Label is what report calls the thing that it locks.
	Label string
	// Discards are the keys that the client then ignores in the other scopes.
	Discards []string
}

// Locks returns the locks in the order in which report lists them. The caller must not change them.
var Locks = sync.OnceValue(func() (locks []Lock) {
	for _, cell := range readTable("locks.tsv") {
		locks = append(locks, Lock{cell[0], cell[1], split(cell[2], ",")})
	}
	return locks
})

// DiscardsRestrictions reports whether the key is a lock that throws away people's own restrictions along with their grants.
func (e *Entry) DiscardsRestrictions() bool {
	restricts := func(key string) bool { return Lookup(key).Has(Restricts) || Lookup(key).Child("*").Has(Restricts) }
	return e != nil && slices.ContainsFunc(Locks(), func(lock Lock) bool {
		return lock.Key == e.Path && slices.ContainsFunc(lock.Discards, restricts)
	})
}

// Loophole is a way for people's own settings to run a program that neither the sandbox nor a hook sees.
// seal closes those that it can. Each is a line of data/seal.tsv.
type Loophole struct {
	Name string
	// FromRepository is set if a cloned repository can use it. A person can use them all.
	FromRepository bool
	// Key is the managed key that closes it, or empty if there is none.
	Key string
	// Value closes it without stopping work. It is nil if no one value suits every machine.
	Value *tree.Node

	// OnWindows is set if it exists on Windows too.
	OnWindows bool
}

// Loopholes returns the measured loopholes. The caller must not change them.
var Loopholes = sync.OnceValue(func() (loopholes []*Loophole) {
	for _, cell := range readTable("seal.tsv") {
		value, _ := tree.Decode([]byte(cell[3])) // an empty cell gives none
		loopholes = append(loopholes, &Loophole{cell[0], cell[1] == "repository", cell[2], value, cell[4] != "no"})
	}
	return loopholes
})

// LoopholeNames returns the name of each.
func LoopholeNames(loopholes []*Loophole) (names []string) {
	for _, loophole := range loopholes {
		names = append(names, loophole.Name)
	}
	return names
}

// IsBlank reports whether a value is the empty string, by which managed settings keep other files from naming a program.
func IsBlank(value *tree.Node) bool { return value.Is(tree.String) && value.Text == "" }

// startupVariables are like the variables among the Loopholes, for other programs than the client and its shell.
var startupVariables = strings.Fields("ENV PROMPT_COMMAND NODE_OPTIONS DYLD_INSERT_LIBRARIES GIT_EXTERNAL_DIFF RIPGREP_CONFIG_PATH")

// NamesStartupCode reports whether a key names code for some program to load, and does nothing while blank.
func NamesStartupCode(key string) bool {
	name, isVariable := strings.CutPrefix(key, EnvKey(""))
	return isVariable && slices.Contains(startupVariables, name) ||
		slices.ContainsFunc(Loopholes(), func(loophole *Loophole) bool { return loophole.Key == key && IsBlank(loophole.Value) })
}
