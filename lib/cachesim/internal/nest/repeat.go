package nest

import (
	"math"

	"loopbook/internal/affine"
)

// A loop that walks along rows while an inner loop walks down columns, as the middle loop of a product
// does, touches the same lines for several iterations. The engine can count the later ones from the
// first two or three.

// leastRepeated is the work of an iteration from which reading the counts around it costs little.
const leastRepeated = 128

// sameLines returns for how many iterations from the present one a loop touches the same lines in the
// same order.
func (w *walker) sameLines(l *loop) int64 {
	run := int64(affine.Huge)
	for _, inner := range l.inner {
		if inner.trips.Uses(l.slot, l.slot) {
			return 1
		}
	}
	for _, r := range l.refs {
		if !r.offset.Uses(l.slot, l.slot) {
			continue
		} else if r.offset.Bends(l.slot, math.MaxInt) {
			return 1
		}
		// All of the reference's addresses in an iteration lie alike within blocks of this size.
		block, step := int64(w.replay.Line), r.offset.Factor(l.slot)
		for slot := l.slot + 1; slot < len(w.counters); slot++ {
			block = affine.GCD(block, r.offset.Factor(slot))
		}
		within := int64(w.baseOf(r.Array)+uint64(r.offset.Eval(w.counters))) & (block - 1)
		if step > 0 {
			within = block - 1 - within
		}
		run = min(run, within/max(step, -step)+1)
	}
	return run
}

// iterateRepeating runs the iterations of a loop with inner loops, and skips those that only repeat.
func (w *walker) iterateRepeating(l *loop, from, to int64) {
	state := &w.states[l.id]
	for from < to {
		w.counters[l.slot] = from
		end, before := from+min(w.sameLines(l), to-from), w.Work
		w.once(l, from)
		small := w.Work-before < leastRepeated
		for passes := int64(2); from+passes <= end; passes++ {
			left, done := end-from-passes, w.done
			try := !small && left > 0 && passes <= 4
			if try {
				w.forward.h.Read(&state.reading)
			}
			if w.once(l, from+passes-1); try && w.forward.h.Repeat(state.reading, passes, left) {
				skipped := (w.done - done) * uint64(left)
				w.Repeated += skipped
				w.spend(skipped, 1)
				break
			}
		}
		from = end
	}
}
