package parallel

import "sync"

// Memo keeps the results of work that goroutines share. Two may do the same work at once, and then both get the first result.
type Memo[Key comparable, Value any] struct{ known sync.Map }

// Get returns the key's value, computing it if need be.
func (m *Memo[Key, Value]) Get(key Key, compute func() Value) Value {
	value, found := m.known.Load(key)
	if !found {
		value, _ = m.known.LoadOrStore(key, compute())
	}
	return value.(Value)
}
