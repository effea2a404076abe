package args

// Simulations and compiled runs put arrays at the same places, so that one explains the other: one
// after another, each at a multiple of Alignment.
const (
	// Alignment is that of the pages in which large arrays are allocated.
	Alignment = 4096
	// FirstAddress is where a simulation's first array starts.
	FirstAddress = 0x1000_0000
)

// AlignUp returns the first multiple of alignment, a power of two, from address on.
func AlignUp(address, alignment uint64) uint64 { return (address + alignment - 1) &^ (alignment - 1) }
