package eval

import (
	"slices"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
)

// A Block is room for one block of threads. It runs any number of blocks, one after another, and
// is used by one goroutine at a time.
type Block struct {
	Warps []*Warp

	kernel   *Kernel
	index    int64
	shared   []byte
	handedIn []uint64 // by each thread, to a collective
	observe  func(*Request)
	request  Request
	arrived  int   // warps at the barrier
	ended    int   // warps
	barriers int64 // passed so far
}

// NewBlock returns room for a block. Its requests go to observe, which may be nil.
func (k *Kernel) NewBlock(observe func(*Request)) *Block {
	b := &Block{kernel: k, shared: make([]byte, k.SharedBytes), observe: observe}
	b.handedIn = make([]uint64, k.Launch.Threads())
	for first := 0; first < k.Launch.Threads(); first += k.Launch.Warp {
		w := k.newWarp(k.Launch.Warp, b)
		w.first = first
		for i := range w.regions {
			if r := &w.regions[i]; r.array != nil && r.array.Space == ir.Local {
				r.data = b.shared[r.array.Base:][:r.size]
			}
		}
		b.Warps = append(b.Warps, w)
	}
	return b
}

// Start makes b the block at index in the grid, with x varying fastest.
func (b *Block) Start(index int64) {
	b.index, b.arrived, b.ended = index, 0, 0
	clear(b.shared)
	launch := b.kernel.Launch
	group := coordinates(index, launch.Grid)
	for _, w := range b.Warps {
		threads := min(launch.Warp, launch.Threads()-w.first)
		for q, r := range b.kernel.code.queries {
			lanes := w.lanes(r)
			if q.what != ir.LocalID && q.what != ir.GlobalID {
				fillLanes(lanes, launch.answer(q, group, [3]int64{}))
				continue
			}
			local := coordinates(int64(w.first), launch.Block)
			for lane := range threads {
				lanes[lane] = launch.answer(q, group, local)
				advance(&local, launch.Block)
			}
		}
		clear(w.sources)
		w.trace = trace{sources: w.sources}
		w.begin(b.kernel.code.start, 1<<threads-1)
	}
}

func fillLanes(lanes []uint64, x uint64) {
	for i := range lanes {
		lanes[i] = x
	}
}

// advance steps to the next thread of a block.
func advance(at *[3]int64, size [3]int) {
	for dim := range at {
		if at[dim]++; at[dim] < int64(size[dim]) {
			return
		}
		at[dim] = 0
	}
}

func (l *Launch) answer(q query, group, local [3]int64) uint64 {
	var groupID, localID, groups, threads uint64 = 0, 0, 1, 1
	if q.dim >= 0 && q.dim < len(group) {
		groupID, localID = uint64(group[q.dim]), uint64(local[q.dim])
		groups, threads = uint64(l.Grid[q.dim]), uint64(l.Block[q.dim])
	}
	switch q.what {
	case ir.LocalID:
		return localID
	case ir.GroupID:
		return groupID
	case ir.LocalSize:
		return threads
	case ir.GroupCount:
		return groups
	case ir.GlobalID:
		return groupID*threads + localID
	default:
		return groups * threads
	}
}

// Ended reports whether all of the block's threads have ended.
func (b *Block) Ended() bool { return b.ended == len(b.Warps) }

// run runs the block at index, its warps in turn.
func (b *Block) run(index int64) error {
	for b.Start(index); !b.Ended(); {
		for _, w := range b.Warps {
			if err := w.Step(); err != nil {
				return err
			}
		}
	}
	return b.kernel.ctx.Err()
}

// describe names one of the block's threads.
func (b *Block) describe(thread int) string { return b.kernel.describe(b.index, thread) }

func (k *Kernel) describe(block int64, thread int) string {
	return "thread " + describeIndex(int64(thread), k.Launch.Block) + " of block " + describeIndex(block, k.Launch.Grid)
}

// arrive stops w at a barrier, and lets the block go on if it is the last.
func (b *Block) arrive(w *Warp) {
	if w.deferToEarlier() {
		return
	}
	if absent := w.all &^ w.active; absent != 0 {
		panic(b.divergence(w, w.first+absent.First()))
	}
	w.state = AtBarrier
	w.fences++
	b.arrived++
	b.release()
}

func (b *Block) finish(w *Warp) {
	b.ended++
	w.idle.Store(0)
	w.flushAll()
	b.release()
}

// release opens the barrier once no warp is running.
func (b *Block) release() {
	if b.arrived == 0 || b.arrived+b.ended < len(b.Warps) {
		return
	}
	first := b.Warps[slices.IndexFunc(b.Warps, func(w *Warp) bool { return w.state == AtBarrier })]
	for _, w := range b.Warps {
		sameCalls := slices.EqualFunc(w.frames, first.frames, func(x, y frame) bool { return x.fn == y.fn && (x.fn.source == nil || x.returnTo == y.returnTo) })
		if w.state != AtBarrier || w.pc != first.pc || !sameCalls {
			panic(b.divergence(first, w.first))
		}
		w.state, w.paused = Running, true
	}
	b.arrived = 0
	b.barriers++
}

func (b *Block) divergence(w *Warp, absent int) *diag.Error {
	return w.errorf("not all threads reach this barrier: %s waits here, but thread %s does not come",
		b.describe(w.first+w.active.First()), describeIndex(int64(absent), b.kernel.Launch.Block)).
		WithHint("Move the barrier out of the condition, and let no thread return before it.")
}
