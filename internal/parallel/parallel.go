// Package parallel spreads independent work over the processors.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Map returns f of each input, in the inputs' order.
func Map[In, Out any](inputs []In, f func(In) Out) []Out {
	outputs := make([]Out, len(inputs))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(inputs)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(inputs)); i = next.Add(1) - 1 {
				outputs[i] = f(inputs[i])
			}
		})
	}
	workers.Wait()
	return outputs
}

// Each calls f on every input and waits for all of them.
func Each[In any](inputs []In, f func(In)) {
	Map(inputs, func(input In) struct{} {
		f(input)
		return struct{}{}
	})
}

// Try is Map for work that can fail. The error is that of the first input that did.
func Try[In, Out any](inputs []In, f func(In) (Out, error)) ([]Out, error) {
	type result struct {
		output Out
		err    error
	}
	outputs := make([]Out, len(inputs))
	for i, r := range Map(inputs, func(input In) result {
		output, err := f(input)
		return result{output, err}
	}) {
		if outputs[i] = r.output; r.err != nil {
			return nil, r.err
		}
	}
	return outputs, nil
}
