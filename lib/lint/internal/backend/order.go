package backend

import (
	"loopbook/internal/ir"
	"loopbook/lib/lint/internal/ssa"
)

// A history is the accesses to one memory since the last that nothing may pass.
type history struct {
	fence         int32
	reads, writes []int32
}

// maxUnordered bounds the accesses with which a store is compared. Past it the store is a fence.
const maxUnordered = 64

// orderMemory keeps two accesses in order if one writes what the other may touch.
func orderMemory(code []instruction) {
	var memories [ir.Constant]history
	for space := range memories {
		memories[space].fence = -1
	}
	for i := range code {
		switch v := code[i].value; {
		case v.Op == ssa.Load && v.Target.IsReadOnly(), (v.Op == ssa.Load || v.Op == ssa.Store) && v.Space == ir.Constant:
		case v.Op == ssa.Load || v.Op == ssa.Store:
			memories[v.Space].add(code, int32(i))
		case v.Op == ssa.Sample:
			memories[ir.Global].add(code, int32(i))
		case v.Op > ssa.Store:
			for space := range memories {
				memories[space].addFence(code, int32(i))
			}
		}
	}
}

func (h *history) add(code []instruction, i int32) {
	in := &code[i]
	writes := in.value.Op == ssa.Store
	if in.value.Volatile || writes && len(h.reads)+len(h.writes) > maxUnordered {
		h.addFence(code, i)
		return
	}
	if h.fence >= 0 {
		in.after = append(in.after, h.fence)
	}
	follow := func(earlier []int32) {
		for _, j := range earlier {
			if mayOverlap(&code[j], in) {
				in.after = append(in.after, j)
			}
		}
	}
	if follow(h.writes); writes {
		follow(h.reads)
		h.writes = append(h.writes, i)
	} else {
		h.reads = append(h.reads, i)
	}
}

func (h *history) addFence(code []instruction, i int32) {
	in := &code[i]
	if in.after = append(append(in.after, h.reads...), h.writes...); h.fence >= 0 {
		in.after = append(in.after, h.fence)
	}
	*h = history{fence: i}
}

func mayOverlap(a, b *instruction) bool {
	switch {
	case a.value.Op == ssa.Sample || b.value.Op == ssa.Sample:
		return true
	case a.value.Args[1] == b.value.Args[1]:
		return a.from < b.to && b.from < a.to
	default:
		return a.value.Target.MayOverlap(b.value.Target)
	}
}
