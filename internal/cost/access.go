package cost

import (
	"slices"

	"loopbook/internal/lists"
	"loopbook/lib/machine"
)

// AccessTime returns the mean cycles of an access if none overlapped, from simulated counts: the
// accesses, the misses that they waited for in each cache, and the misses in each level of the TLB. It
// is zero unless the machine has all its latencies.
func AccessTime(m machine.Machine, accesses int64, waited, tlbMisses []int64) float64 {
	latencies := lists.Map(m.Caches, func(cache machine.Cache) float64 { return cache.Latency })
	latencies = append(latencies, m.Memory.Latency)
	if slices.Contains(latencies, 0) || accesses == 0 {
		return 0
	}
	cycles := latencies[0]
	for depth, misses := range waited {
		cycles += float64(misses) / float64(accesses) * (latencies[depth+1] - latencies[depth])
	}
	for depth, misses := range tlbMisses {
		cycles += float64(misses) / float64(accesses) * m.TLB[depth].MissPenalty
	}
	return cycles
}
