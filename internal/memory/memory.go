// Package memory says whether there is room for an allocation. Go answers a lack of memory by ending the process, and
// a notebook would lose all its state, so whatever allocates as much as its input asks for checks here first.
package memory

import (
	"fmt"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

const (
	usableShare = 0.85
	// SmallChange is the number of bytes that may be allocated between two looks at the heap.
	SmallChange = 16 << 20
	mebibyte    = 1 << 20
)

var (
	systemLimit = sync.OnceValue(systemMemory)
	unchecked   atomic.Int64 // the bytes that Check has let through since it last looked at the heap
)

// Limit returns the bytes that the process may fill. GOMEMLIMIT lowers it.
func Limit() float64 {
	return min(usableShare*float64(systemLimit()), float64(debug.SetMemoryLimit(-1)))
}

// InUse returns the bytes that are taken, garbage included.
func InUse() float64 {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(samples)
	return float64(samples[0].Value.Uint64() + 2*samples[1].Value.Uint64()) // stacks grow by doubling
}

// HasRoom reports whether size more bytes are within the limit, if need be once the garbage is gone.
func HasRoom(size float64) bool {
	limit := Limit()
	if size < limit && InUse()+size >= limit {
		debug.FreeOSMemory()
	}
	return InUse()+size < limit
}

// Check returns an error unless size more bytes can be allocated. The size is a float so that a product of lengths
// cannot overflow. Small sizes add up until they are worth a look, so a call for one costs a few nanoseconds.
func Check(size float64) error {
	if size < SmallChange && unchecked.Add(int64(max(size, 0))) < SmallChange {
		return nil
	}
	if unchecked.Store(0); !HasRoom(size) {
		return fmt.Errorf("out of memory: cannot allocate %.1f MiB, with %s", size/mebibyte, Describe())
	}
	if !hasAddresses(size) {
		return fmt.Errorf("out of memory: cannot allocate %.1f MiB in one piece within ulimit -v", size/mebibyte)
	}
	return nil
}

// hasAddresses reports whether a block is sure to find addresses in a row. The heap never gives any back, and those
// that it has free may lie in small pieces.
func hasAddresses(size float64) bool {
	const arena, pieces = 64 * mebibyte, 16
	if size < arena || size+2*arena < float64(addressesLeft()) {
		return true
	}
	debug.FreeOSMemory()
	samples := []metrics.Sample{{Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return size < float64(samples[0].Value.Uint64())/pieces
}

// Describe says how much is in use.
func Describe() string {
	return fmt.Sprintf("%.0f MiB in use of the %.0f MiB that loopbook may have", InUse()/mebibyte, Limit()/mebibyte)
}
