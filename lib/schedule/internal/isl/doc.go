// Package isl binds the integer set library, which it loads at run time without cgo.
//
// All work happens inside [Do]. Values are immutable: each call hands isl a copy of its arguments,
// and everything is freed when Do returns, so no pointer can be consumed twice. A failure or an
// interruption unwinds to Do, which returns it; that is why the methods return no errors. Values
// must not be used by two goroutines at once, and using one after its Do has returned panics.
//
// [Set] and [Map] are isl's union sets and union maps, written in its notation:
//
//	[n] -> { S[i, j] -> A[i + 1] : 0 <= i < n and 0 <= j <= i }
package isl
