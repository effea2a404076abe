package engine

import (
	"math"
	"slices"

	"loopbook/lib/machine"
)

// A Reading holds every level's counts at one moment.
type Reading []Counts

// Read settles the hierarchy and copies its counts into r.
func (h *Hierarchy) Read(r *Reading) {
	h.Settle()
	*r = slices.Grow((*r)[:0], len(h.levels))[:len(h.levels)]
	for depth := range h.levels {
		misses := append((*r)[depth].misses[:0], h.Counts(depth).misses...)
		(*r)[depth] = *h.Counts(depth)
		(*r)[depth].misses = misses
	}
}

// Repeat counts the pass since a reading that many more times without simulating it, if it can show
// that they would go the same way. The pass must be the last of that many passes over the same lines.
//
// An LRU level has its lines in the same order after a second pass as after the first, so it misses
// alike from the second pass on, and the level below it from the third. Dirty bits stay as they are if
// nothing is written back. So it is enough that no line is written back, and that misses have not
// reached a level whose input has only just begun to repeat.
func (h *Hierarchy) Repeat(before Reading, passes, times int64) bool {
	h.Settle()
	for depth, copies := range h.levels {
		now, then, l := h.Counts(depth), &before[depth], copies[0]
		if now.Misses() == then.Misses() && now.BytesToNext == then.BytesToNext {
			break
		}
		lru := l.cache.Policy == "" || l.cache.Policy == machine.LRU
		if int64(depth) > passes-2 || !lru || now.BytesToNext != then.BytesToNext || l.alwaysFetches && l.coupled || takesVictims(l.below.cache) {
			return false
		}
	}
	for depth := range h.levels {
		counts := h.Counts(depth)
		counts.addTimes(counts, times)
		counts.addTimes(&before[depth], -times)
	}
	return true
}

// Weigh counts what has happened since a reading weight times in place of once.
func (h *Hierarchy) Weigh(before Reading, weight float64) {
	h.Settle()
	for depth := range h.levels {
		now, then := h.Counts(depth), &before[depth]
		weigh := func(now *uint64, then uint64) { *now = then + uint64(math.Round(float64(*now-then)*weight)) }
		weigh(&now.Reads, then.Reads)
		weigh(&now.Writes, then.Writes)
		weigh(&now.BytesFromNext, then.BytesFromNext)
		weigh(&now.BytesToNext, then.BytesToNext)
		weigh(&now.Compulsory, then.Compulsory)
		weigh(&now.Prefetches, then.Prefetches)
		weigh(&now.UsefulPrefetches, then.UsefulPrefetches)
		weigh(&now.Invalidations, then.Invalidations)
		then.reserve(len(now.misses) - 1)
		for site := range now.misses {
			for kind := range now.misses[site] {
				weigh(&now.misses[site][kind], then.misses[site][kind])
			}
		}
	}
}
