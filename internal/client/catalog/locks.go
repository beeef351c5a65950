package catalog

import "slices"

// Lock is a managed key that shuts people's own files out of something. It is a line of data/locks.tsv.
type Lock struct {
	Key string
	// Label is what report calls the thing that it locks.
	Label string
	// Discards are the keys that the client then ignores in the other scopes.
	Discards []string
}

// Locks returns the locks in the order in which report lists them. The caller must not change them.
var Locks = table("locks.tsv", func(cell []string) Lock { return Lock{cell[0], cell[1], split(cell[2], ",")} })

// DiscardsRestrictions reports whether the key is a lock that throws away people's own restrictions along with their grants.
func (e *Entry) DiscardsRestrictions() bool {
	restricts := func(key string) bool { return Lookup(key).Has(Restricts) || Lookup(key).Child("*").Has(Restricts) }
	return e != nil && slices.ContainsFunc(Locks(), func(lock Lock) bool {
		return lock.Key == e.Path && slices.ContainsFunc(lock.Discards, restricts)
	})
}
