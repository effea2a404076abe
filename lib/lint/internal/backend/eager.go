package backend

import (
	"context"
	"slices"
)

// An eagerScheduler orders a block from the top down, as NVIDIA's assembler does. It starts the
// instruction with the longest path to the block's end, and fills each wait with whatever else is
// ready. So loads are issued early, and addresses are computed long before they are used.
type eagerScheduler struct {
	*scheduler
	after  [][]int32 // the instructions that must follow each
	height []int     // the cycles from each to the end of the block
	// uses counts, for each register, the instructions still to come that read it, with one more if it
	// leaves the block.
	uses   map[reg]int
	vector int
}

// eagerPeak returns the most vector registers that the loaded block takes if it is scheduled eagerly while
// fewer than limit are live.
func (s *scheduler) eagerPeak(ctx context.Context, limit int) int {
	const checkEvery = 1 << 12
	e := s.newEager()
	code, order := s.block.code, make([]int32, 0, len(s.block.code))
	for cycle := 0; len(s.ready) > 0 && (len(order)%checkEvery != 0 || ctx.Err() == nil); cycle++ {
		at := e.pick(cycle, limit)
		chosen := s.ready[at]
		s.ready, order, cycle = slices.Delete(s.ready, at, at+1), append(order, chosen), max(cycle, s.due[chosen])
		cycle += max(len(code[chosen].defs)-1, 0) // a wide load takes a cycle for each word
		e.vector += e.growth(&code[chosen])
		for _, r := range code[chosen].uses {
			e.uses[r]--
		}
		for _, i := range e.after[chosen] {
			s.due[i] = max(s.due[i], cycle+e.delay(chosen))
			if s.waiting[i]--; s.waiting[i] == 0 {
				place, _ := slices.BinarySearch(s.ready, i)
				s.ready = slices.Insert(s.ready, place, i)
			}
		}
	}
	slices.Reverse(order)
	return s.allocated(order)
}

func (s *scheduler) newEager() *eagerScheduler {
	code := s.block.code
	e := &eagerScheduler{scheduler: s, after: make([][]int32, len(code)), height: make([]int, len(code)), uses: map[reg]int{}}
	s.waiting, s.due, s.ready = make([]int32, len(code)), make([]int, len(code)), s.ready[:0]
	s.live.startAt(s.block)
	for i := len(code) - 1; i >= 0; i-- {
		s.live.pass(&code[i])
		e.height[i] = max(e.height[i], len(code)-i) // those after it in the source take a cycle each
		for _, earlier := range s.before[i] {
			e.after[earlier], e.height[earlier] = append(e.after[earlier], int32(i)), max(e.height[earlier], e.height[i]+e.delay(earlier))
		}
		if s.waiting[i] = int32(len(s.before[i])); s.waiting[i] == 0 {
			s.ready = append(s.ready, int32(i))
		}
		for _, r := range code[i].uses {
			e.uses[r]++
		}
	}
	slices.Reverse(s.ready)
	for _, r := range slices.Concat(s.block.liveOut, s.block.passed) {
		e.uses[r]++
	}
	e.vector = s.live.vector
	return e
}

// delay returns how long what follows an instruction waits for it.
func (e *eagerScheduler) delay(i int32) int {
	if in := &e.block.code[i]; len(in.defs) > 0 {
		return in.latency
	}
	return 1
}

// growth returns how many more vector registers are live after an instruction than before it.
func (e *eagerScheduler) growth(in *instruction) (growth int) {
	for _, r := range in.defs {
		if e.uses[r] > 0 && !e.live.regs[r].scalar {
			growth++
		}
	}
	for _, r := range in.uses {
		if e.uses[r] == 1 && !e.live.regs[r].scalar {
			growth--
		}
	}
	return growth
}

// lookahead is how many instructions mere arithmetic may overtake.
const lookahead = 96

// pick returns the place in the ready list of the instruction to start next. At the limit that is the
// first in the source, which is sure to lead on.
func (e *eagerScheduler) pick(cycle, limit int) (best int) {
	stall := func(at int) int { return max(e.due[e.ready[at]]-cycle, 0) }
	for at := 1; at < min(len(e.ready), window); at++ {
		i := e.ready[at]
		if growth := e.growth(&e.block.code[i]); growth > 0 && (e.vector+growth > limit || i-e.ready[0] > lookahead && e.delay(i) <= e.aluLatency) {
			continue
		}
		if stall(at) < stall(best) || stall(at) == stall(best) && e.height[i] > e.height[e.ready[best]] {
			best = at
		}
	}
	return best
}
