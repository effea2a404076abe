package simt

import (
	"math"

	"loopbook/internal/intmath"
)

// sample chooses the blocks that stand for a launch, or returns nil if all are to run. Each list is what
// one multiprocessor would be dealt in turn at some time of the launch, and the times are spread evenly.
func (s *simulation) sample() (lists [][]int64) {
	const mostLists = 16
	blocks, cores := s.kernel.Launch.Blocks(), int64(s.Cores)
	turns := intmath.CeilDiv(blocks, cores)
	// A list fills its multiprocessor, or L1 would seem roomier than it is. Longer ones start cold less often.
	length := min(max(int64(s.Resident), s.Blocks/mostLists), turns)
	count := min(max(s.Blocks/length, 1), mostLists)
	if s.Blocks == 0 || 2*count*length > blocks {
		return nil
	}
	for i := range count {
		_, place := math.Modf(0.5 + float64(i)*math.Phi)
		first, core := (turns-length)*(2*i+1)/(2*count), int64(place*float64(cores))
		var list []int64
		for turn := first; turn < first+length && turn*cores+core < blocks; turn++ {
			list = append(list, turn*cores+core)
		}
		lists = append(lists, list)
	}
	return lists
}

// scaled makes a report of a sample stand for the launch. The error comes from how the lists differ.
func (s *simulation) scaled(r *Report) *Report {
	const leastError, ofOneList = 0.02, 0.2
	if r.Share = float64(s.dealt) / float64(s.kernel.Launch.Blocks()); s.sampled == nil {
		return r
	}
	for i := range r.Uses {
		r.Uses[i].scale(1 / r.Share)
	}
	for i, e := range r.Evictions {
		r.Evictions[i].Lines, r.Evictions[i].Missed = int64(float64(e.Lines)/r.Share), int64(float64(e.Missed)/r.Share)
	}
	r.WrittenBack = int64(float64(r.WrittenBack) / r.Share)
	var sum, squares float64
	for _, c := range s.cores {
		misses := 0.0
		for use := range c.counts {
			misses += float64(c.counts.get(use).Misses)
		}
		sum, squares = sum+misses, squares+misses*misses
	}
	r.Error = ofOneList
	if n := float64(len(s.cores)); n > 1 {
		r.Error = max(math.Sqrt(max(squares*n/max(sum*sum, 1)-1, 0)/(n-1)), leastError)
	}
	return r
}
