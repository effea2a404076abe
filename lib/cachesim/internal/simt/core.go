package simt

import (
	"cmp"
	"container/heap"

	"loopbook/internal/eval"
)

// A core is a multiprocessor.
type core struct {
	*simulation
	l1
	coalescer
	queue    warpQueue
	idle     []*block
	resident int
	// running is the warp whose requests the evaluator is reporting.
	running *warp
	// free is when L1 can look up the next request, and linkFree when it can send the next miss.
	free, linkFree float64
	// lookups has when L1 took its latest requests, by their count. Warps run ahead of L1 by as many.
	lookups [queueDepth]int64
	taken   uint
	latency int64 // of a hit

	counts ledger
	outbox [][]transfer // by shard
	// What has happened in this epoch.
	issued   int
	finished int64
}

type block struct {
	*eval.Block
	warps   []*warp
	waiting []*warp // at the barrier
	arrived int64   // when the last of them came
	live    int
}

// A warp is run by the evaluator one memory instruction ahead of the clock.
type warp struct {
	*eval.Warp
	block *block
	ready int64 // when it can next issue
	order int   // among warps that are ready at once

	pending []request
	pieces  []piece
	registers
	windows []window
	elided  bool // the latest step made a request that a compiler leaves out
	// The evaluator's counts at the last request.
	work, iteration int64
	// done has when the latest requests ended, by their numbers; settled is the latest of all.
	done    [4 * loadsAhead]int64
	settled int64
	// batch is the first of the batched requests, and owed the cycles of the arithmetic that they
	// went ahead of. turn is what ready was at the latest request.
	batch, batched, owed, turn int64
}

// queueDepth is how many requests can wait for L1. It is fitted to an H100's counters.
const queueDepth = 16

// loadsAhead is how many loads a batch has at most.
const loadsAhead = 8

func newCore(s *simulation) *core {
	const usualLatency = 30
	l1 := s.Machine.Caches[0]
	c := &core{simulation: s, l1: newL1(s.Machine, s.L1Bytes, len(s.arrays)), counts: s.newLedger(), outbox: make([][]transfer, len(s.outer.shards))}
	c.coalescer = newCoalescer(l1)
	c.latency = int64(cmp.Or(l1.Latency, usualLatency))
	return c
}

func (c *core) start(index, now int64) {
	if len(c.idle) == 0 {
		b := &block{Block: c.kernel.NewBlock(c.observe)}
		for _, w := range b.Warps {
			b.warps = append(b.warps, &warp{Warp: w})
		}
		c.idle = append(c.idle, b)
	}
	b := c.idle[len(c.idle)-1]
	c.idle = c.idle[:len(c.idle)-1]
	b.Start(index)
	b.live = len(b.warps)
	for i, w := range b.warps {
		*w = warp{Warp: w.Warp, block: b, ready: now, order: c.resident*len(b.warps) + i, pending: w.pending, pieces: w.pieces}
		heap.Push(&c.queue, w)
	}
	c.resident++
}

// runUntil issues requests in the order in which their warps are ready.
func (c *core) runUntil(end int64) error {
	for len(c.queue) > 0 && c.queue[0].ready < end && int64(c.free) < end {
		w := c.queue[0]
		w.turn = w.ready
		for i := range w.pending {
			c.issue(w, &w.pending[i])
		}
		w.pending, w.pieces = w.pending[:0], w.pieces[:0]
		c.running = w
		for w.elided = true; w.elided && len(w.pending) == 0; {
			w.elided = false
			if err := w.Step(); err != nil {
				return err
			}
		}
		c.issued++
		c.reschedule(w)
	}
	return nil
}

// reschedule finds the place of the warp at the head of the queue, which has just taken a step.
func (c *core) reschedule(w *warp) {
	// A step without a request is a stretch of arithmetic.
	const stretch = 64
	b := w.block
	opened := len(b.waiting) > 0 && b.waiting[0].State() == eval.Running
	switch {
	case len(w.pending) > 0:
		heap.Fix(&c.queue, 0)
	case w.State() == eval.Ended:
		heap.Pop(&c.queue)
		if b.live--; b.live == 0 {
			c.idle, c.resident, c.finished = append(c.idle, b), c.resident-1, c.finished+1
		}
	case w.State() == eval.AtBarrier || opened:
		heap.Pop(&c.queue)
		b.waiting, b.arrived = append(b.waiting, w), max(b.arrived, w.ready, w.settled)
	default:
		w.ready += stretch
		heap.Fix(&c.queue, 0)
	}
	if opened {
		for _, waiter := range b.waiting {
			waiter.ready = b.arrived
			heap.Push(&c.queue, waiter)
		}
		b.waiting = b.waiting[:0]
	}
}

// await makes the warp wait for what a request needs: its operands, and the arithmetic before it.
//
// A compiler gathers independent loads into batches, which a warp sends in one go. It goes on to the
// next iteration of a loop once its loads are back, or if the loop is unrolled to the next batch.
func (w *warp) await(r *eval.Request, facts *siteFacts) {
	const cyclesPerInstruction = 4
	w.owed += (r.Work - w.work) * cyclesPerInstruction
	nextIteration := r.Iteration != w.iteration
	w.work, w.iteration = r.Work, r.Iteration
	hasRoom, independent := w.batched > 0 && w.batched < loadsAhead, r.After < w.batch && !r.Write
	switch {
	case hasRoom && independent && (facts.unrolled || !nextIteration && !facts.divides):
		w.ready, w.batched = w.turn, w.batched+1
		return
	case hasRoom && facts.unrolled:
		w.batched++
	default:
		if facts.unrolled || nextIteration {
			w.ready = max(w.ready, w.settled)
		}
		if w.batch, w.batched = r.Number, 1; r.Write && !facts.unrolled {
			w.batched = 0
		}
	}
	if r.After > 0 && r.After > r.Number-int64(len(w.done)) {
		w.ready = max(w.ready, w.done[r.After%int64(len(w.done))])
	}
	w.ready, w.owed = w.ready+w.owed, 0
}

// A warpQueue is a heap of warps, the first to be ready on top.
type warpQueue []*warp

func (q warpQueue) Len() int      { return len(q) }
func (q warpQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *warpQueue) Push(w any)   { *q = append(*q, w.(*warp)) }

func (q warpQueue) Less(i, j int) bool {
	return q[i].ready < q[j].ready || q[i].ready == q[j].ready && q[i].order < q[j].order
}

func (q *warpQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
