package client

import (
	"slices"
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

// Locked returns the value that turns a lock on, or nil.
func (v *View) Locked(lock string) *tree.Node { return ifTrue(v.managed.Lookup(lock)) }

// Discards reports whether a lock makes the client ignore a key outside managed settings.
func (v *View) Discards(key string) bool {
	return slices.ContainsFunc(Locks(), func(lock Lock) bool { return slices.Contains(lock.Discards, key) && v.Locked(lock.Key) != nil })
}

// CanReopen reports whether a person's own file can get round a key for want of its lock.
func (v *View) CanReopen(key Key) bool { return key.Lock != "" && v.Locked(key.Lock) == nil }

// RuleSource returns the settings of one scope, or nil if their deny, ask and allow rules do not count.
func (v *View) RuleSource(scope Scope) *tree.Node {
	if scope != Managed && v.Locked(KeyRulesLock) != nil {
		return nil
	}
	return v.of(scope)
}
