package backend

import (
	"context"
	"slices"
)

// A scheduler orders the instructions of a block from the bottom up, as LLVM's does.
type scheduler struct {
	*target
	live *liveSet
	// definer holds, for each register, its instruction's index in its block.
	definer []int32

	block   *machineBlock
	before  [][]int32 // the instructions that each must follow
	waiting []int32   // how many of those that follow it are still to be placed
	due     []int     // the cycle from which it can be placed without making a user wait
	ready   []int32   // in source order
}

// window bounds the candidates for each place, and so keeps scheduling linear.
const window = 96

func (c *code) newScheduler() *scheduler {
	return &scheduler{target: c.target, live: c.newLiveSet(), definer: make([]int32, len(c.regs))}
}

// load finds the dependences within a block.
func (s *scheduler) load(block *machineBlock) {
	s.block, s.before = block, slices.Grow(s.before[:0], len(block.code))[:len(block.code)]
	for i := range block.code {
		in := &block.code[i]
		s.before[i] = append(s.before[i][:0], in.after...)
		for _, r := range in.uses {
			if s.live.regs[r].block == block.Block && s.definer[r] > 0 {
				s.before[i] = append(s.before[i], s.definer[r]-1)
			}
		}
		for _, r := range in.defs {
			s.definer[r] = int32(i + 1)
		}
	}
}

// sourceOrder returns the block's instructions as they were written, last first.
func sourceOrder(block *machineBlock) []int32 {
	order := make([]int32, len(block.code))
	for i := range order {
		order[i] = int32(len(order) - 1 - i)
	}
	return order
}

// peak returns the most vector registers that an order needs.
func (s *scheduler) peak(order []int32) int {
	s.live.startAt(s.block)
	peak := s.live.vector
	for _, i := range order {
		peak = max(peak, s.live.pass(&s.block.code[i]))
	}
	return peak
}

// An allocator leaves holes between the runs of registers that wide operands need, and copies values
// into such runs. That wastes up to this share of the registers, but only among the transient ones.
const wastePercent, transientsPerWaste = 15, 2

// allocated is peak with the allocator's waste.
func (s *scheduler) allocated(order []int32) int {
	s.live.startAt(s.block)
	peak := s.live.vector
	for _, i := range order {
		used := s.live.pass(&s.block.code[i])
		peak = max(peak, used+min(s.live.transient/transientsPerWaste, s.live.vector*wastePercent/100, s.mostWaste)+s.slack)
	}
	return peak
}

// schedule returns an order, last first, that hides latency while at most limit registers are
// live, and otherwise frees them. It stops short if ctx ends.
func (s *scheduler) schedule(ctx context.Context, limit int) []int32 {
	const checkEvery = 1 << 12
	code := s.block.code
	s.waiting, s.due, s.ready = make([]int32, len(code)), make([]int, len(code)), s.ready[:0]
	for _, before := range s.before {
		for _, i := range before {
			s.waiting[i]++
		}
	}
	for i, waiting := range s.waiting {
		if waiting == 0 {
			s.ready = append(s.ready, int32(i))
		}
	}
	s.live.startAt(s.block)
	order := make([]int32, 0, len(code))
	for cycle := 0; len(s.ready) > 0 && (len(order)%checkEvery != 0 || ctx.Err() == nil); cycle++ {
		at := s.pick(cycle, limit)
		chosen := s.ready[at]
		s.ready, order, cycle = slices.Delete(s.ready, at, at+1), append(order, chosen), max(cycle, s.due[chosen])
		s.live.pass(&code[chosen])
		for _, i := range s.before[chosen] {
			if len(code[i].defs) > 0 {
				s.due[i] = max(s.due[i], cycle+max(code[i].latency, code[chosen].lead))
			}
			if s.waiting[i]--; s.waiting[i] == 0 {
				place, _ := slices.BinarySearch(s.ready, i)
				s.ready = slices.Insert(s.ready, place, i)
			}
		}
	}
	return order
}

// pick returns the place in the ready list of the instruction to put next.
func (s *scheduler) pick(cycle, limit int) int {
	best, leastExcess, leastStall := -1, 0, 0
	for at := len(s.ready) - 1; at >= max(len(s.ready)-window, 0); at-- {
		i := s.ready[at]
		excess := max(s.live.vector+s.live.growth(&s.block.code[i])-limit, 0)
		stall := max(s.due[i]-cycle, 0)
		if limit == 0 {
			stall = 0
		}
		if best < 0 || excess < leastExcess || excess == leastExcess && stall < leastStall {
			best, leastExcess, leastStall = at, excess, stall
		}
		if excess == 0 && stall == 0 {
			break
		}
	}
	return best
}
