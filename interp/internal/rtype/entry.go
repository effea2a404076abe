package rtype

import (
	"errors"
	"reflect"
	"sync/atomic"
	"unsafe"
)

// An Entry is an address at which compiled code can call a method.
//
// A method table holds bare code addresses, with no room for a closure. So the assembly files provide a row of
// identical entry points, each of which finds its own place in the row and jumps to the closure at that index.
type Entry int32

const maxEntries = 1 << 15 // as many as the assembly files provide

var (
	closures    [maxEntries]unsafe.Pointer
	entriesUsed atomic.Int64
)

// NewEntry returns an entry that calls the function f. Entries are never freed.
func NewEntry(f reflect.Value) (Entry, error) {
	index := entriesUsed.Add(1) - 1
	if index >= maxEntries {
		return 0, errors.New("this kernel has compiled as many methods as it can hold; restart it")
	}
	closures[index] = ClosureOf(f)
	return Entry(register(entryAddress(index))), nil
}

func entryAddress(index int64) unsafe.Pointer
