// Package lists has the few operations on slices that the standard library lacks.
package lists

import "slices"

// Map returns what f gives for each item, in order, or nil if there are none.
func Map[T, U any](items []T, f func(T) U) []U {
	results := slices.Grow([]U(nil), len(items))
	for _, item := range items {
		results = append(results, f(item))
	}
	return slices.Clip(results)
}

// FlatMap is [Map] for an f that gives any number of results.
func FlatMap[T, U any](items []T, f func(T) []U) (results []U) {
	for _, item := range items {
		results = append(results, f(item)...)
	}
	return results
}

// Find returns the first item that matches, or nil.
func Find[T any](items []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return nil
}

// AppendNew appends those of more that are not there yet.
func AppendNew[T comparable](items []T, more ...T) []T {
	for _, item := range more {
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}
