// Package parallel spreads independent work over the processors.
package parallel

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Map returns f of each input, in the inputs' order.
func Map[In, Out any](inputs []In, f func(In) Out) []Out {
	outputs := make([]Out, len(inputs))
	forEachIndex(len(inputs), func(i int) { outputs[i] = f(inputs[i]) })
	return outputs
}

// Each calls f on every input and waits for all of them.
func Each[In any](inputs []In, f func(In)) { forEachIndex(len(inputs), func(i int) { f(inputs[i]) }) }

// Try is Map for work that can fail. The error is that of the first input that did.
func Try[In, Out any](inputs []In, f func(In) (Out, error)) ([]Out, error) {
	outputs, errs := make([]Out, len(inputs)), make([]error, len(inputs))
	forEachIndex(len(inputs), func(i int) { outputs[i], errs[i] = f(inputs[i]) })
	return outputs, cmp.Or(errs...)
}

// forEachIndex passes a worker's panic on to the caller, who could not otherwise recover from it.
func forEachIndex(count int, f func(int)) {
	var failure atomic.Value
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), count) {
		workers.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					failure.Store(fmt.Sprintf("%v\n%s", cause, debug.Stack()))
				}
			}()
			for i := next.Add(1) - 1; i < int64(count); i = next.Add(1) - 1 {
				f(int(i))
			}
		})
	}
	if workers.Wait(); failure.Load() != nil {
		panic(failure.Load())
	}
}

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

// TryMemo is a Memo for work that can fail. It keeps the error too.
type TryMemo[Key comparable, Value any] struct {
	Memo[Key, func() (Value, error)]
}

// Try returns the key's value, computing it once.
func (m *TryMemo[Key, Value]) Try(key Key, compute func() (Value, error)) (Value, error) {
	return m.Get(key, func() func() (Value, error) { return sync.OnceValues(compute) })()
}
