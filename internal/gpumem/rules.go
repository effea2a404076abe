// Package gpumem says how a GPU's L1 and shared memory treat the addresses of a warp. The cache
// simulator and the cost model both go by it.
package gpumem

// Rules hold what a GPU's caches and local memory have beyond a cache. The
// zero value describes an ordinary cache that honours every hint.
type Rules struct {
	// CarveOuts are the sizes, in rising order, that local memory can take out of
	// L1's Size. There are none if local memory is separate.
	CarveOuts []int `json:"carve_outs,omitempty"`
	// Withheld is the bytes of L1 that never hold cached lines.
	Withheld int `json:"withheld,omitempty"`
	// Slices divide L1's sets and its data evenly; zero means one. The sets stay
	// as they are whatever the carve-out, so a slice may run out of data first. It
	// then sweeps on through its sets, and the next that has a line gives one up.
	Slices int `json:"slices,omitempty"`
	// SetHash has a set number for each bit of a line's number, and is repeated
	// for higher bits. A line's set is the exclusive or of those for its one bits.
	// Without it, the set is the line's number modulo the number of sets.
	SetHash []int `json:"set_hash,omitempty"`
	// ProtectedHits is how many of a set's latest hits protect their lines from eviction.
	// A line whose protection ends counts as just used.
	ProtectedHits int `json:"protected_hits,omitempty"`
	// BypassTakesRoom says that a load that passes L1 by holds a line of its data while in flight.
	BypassTakesRoom bool `json:"bypass_takes_room,omitempty"`
	// StoreEmptiesBusyLine says that a store to a sector that a load has yet to read
	// costs its line all other data.
	StoreEmptiesBusyLine bool `json:"store_empties_busy_line,omitempty"`
	// IgnoresKeep and IgnoresStoreBypass say that a load hinted to stay in L1, and
	// a store hinted to pass it by, are treated like any other.
	IgnoresKeep        bool `json:"ignores_keep,omitempty"`
	IgnoresStoreBypass bool `json:"ignores_store_bypass,omitempty"`
	// L2Fetch is the least that L2 reads from memory, in bytes, if that is more than a sector.
	L2Fetch int `json:"l2_fetch,omitempty"`
	// L2Halves says that each half of the multiprocessors has a half of L2, so that what both read is held twice.
	L2Halves bool `json:"l2_halves,omitempty"`
	// Banks is the number of 4-byte banks of local memory. Zero means 32.
	Banks int `json:"banks,omitempty"`
}
