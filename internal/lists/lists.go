// Package lists has the few operations on slices that the standard library lacks. All but SortedSet keep the order of the items,
// so that output never depends on that of a map, and a list with no items is nil.
package lists

import (
	"cmp"
	"slices"
)

// Map returns f of each item.
func Map[In, Out any](items []In, f func(In) Out) []Out {
	mapped := slices.Grow([]Out(nil), len(items))
	for _, item := range items {
		mapped = append(mapped, f(item))
	}
	return mapped
}

// FlatMap joins the lists that f gives for the items.
func FlatMap[In, Out any](items []In, f func(In) []Out) (joined []Out) {
	for _, item := range items {
		joined = append(joined, f(item)...)
	}
	return joined
}

// Find returns the first item that passes the test, or the zero value.
func Find[T any](items []T, test func(T) bool) (found T) {
	if i := slices.IndexFunc(items, test); i >= 0 {
		found = items[i]
	}
	return found
}

// Filter returns a new list of the items that pass the test.
func Filter[T any](items []T, test func(T) bool) (passed []T) {
	for _, item := range items {
		if test(item) {
			passed = append(passed, item)
		}
	}
	return passed
}

// Collect returns f of each item, less the results that are nil, empty or otherwise zero.
func Collect[In any, Out comparable](items []In, f func(In) Out) []Out {
	var zero Out
	if results := slices.DeleteFunc(Map(items, f), func(result Out) bool { return result == zero }); len(results) > 0 {
		return results
	}
	return nil
}

// FirstResult tries f on each item, and stops at the first result that is not zero.
func FirstResult[In any, Out comparable](items []In, f func(In) Out) (zero Out) {
	for _, item := range items {
		if result := f(item); result != zero {
			return result
		}
	}
	return zero
}

// Group gathers the items that have the same key. The groups are in the order of their first items.
func Group[T any, Key comparable](items []T, key func(T) Key) (groups [][]T) {
	index := map[Key]int{}
	for _, item := range items {
		k := key(item)
		if i, seen := index[k]; seen {
			groups[i] = append(groups[i], item)
		} else {
			index[k] = len(groups)
			groups = append(groups, []T{item})
		}
	}
	return groups
}

// UniqueBy returns the first item with each key.
func UniqueBy[T any, Key comparable](items []T, key func(T) Key) []T {
	return Map(Group(items, key), func(group []T) T { return group[0] })
}

// Unique returns the items without their repeats.
func Unique[T comparable](items []T) []T { return UniqueBy(items, func(item T) T { return item }) }

// SortedSet returns a new list of the items, sorted and without their repeats.
func SortedSet[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

// Count returns the number of items with each key.
func Count[T any, Key comparable](items []T, key func(T) Key) map[Key]int {
	counts := map[Key]int{}
	for _, item := range items {
		counts[key(item)]++
	}
	return counts
}

// First returns the first item, or the zero value.
func First[T any](items []T) (first T) {
	if len(items) > 0 {
		first = items[0]
	}
	return first
}

// Last returns the last item, or the zero value.
func Last[T any](items []T) T { return First(items[max(len(items)-1, 0):]) }
