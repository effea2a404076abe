package eval

import (
	"maps"
	"slices"

	"loopbook/internal/diag"
)

// A warp looks up from its loops after firstCheck iterations, then at twice as many each time, and
// at least every checkInterval.
const (
	firstCheck    = 64
	checkInterval = 4096
)

// DefaultMaxIterations is how many iterations all the warps of a kernel may run together without
// any of them ending.
const DefaultMaxIterations = 1 << 25

// watch is what a warp keeps to tell that it will never end.
type watch struct {
	iterations, counted, nextCheck int64
	calls                          int64
	suspect                        *suspect
}

// A suspect is a loop as it was one iteration ago.
type suspect struct {
	start, end int // of its code
	lanes      Mask
	deciding   []reg // the registers that decide all its branches
	values     []uint64
	patience   int // iterations of inner loops to wait for
}

func (w *Warp) checkContext() {
	if err := w.ctx.Err(); err != nil {
		diag.Stop(err)
	}
}

// iterate counts a jump back by the given lanes. It reports whether they may be waiting for other
// lanes of the warp, which should then have a turn.
func (w *Warp) iterate(jump *instr, lanes Mask) (yields bool) {
	if w.iterations++; w.iterations < w.nextCheck {
		return false
	}
	start, end := int(jump.target), w.pc
	if s := w.suspect; s != nil {
		if s.patience--; s.patience > 0 && s.start <= start && end < s.end {
			return false
		}
		if w.suspect = nil; s.end == end {
			w.compare(s, lanes)
		}
		w.nextCheck = w.iterations + min(w.iterations, checkInterval)
		if s.end >= end || s.start < start {
			return false
		}
	}
	w.checkContext()
	w.checkBudget()
	w.paused = true
	w.nextCheck = w.iterations + min(w.iterations, checkInterval)
	body := w.instrs[start:end]
	if slices.ContainsFunc(body, func(in instr) bool { return in.access.polls() }) {
		w.nextCheck = w.iterations + firstCheck
		return true
	}
	if deciding, ok := w.code.deciding(body); ok {
		w.suspect, w.nextCheck = &suspect{start: start, end: end, lanes: lanes, deciding: deciding, patience: firstCheck}, 0
		for _, r := range deciding {
			w.suspect.values = append(w.suspect.values, w.lanes(r)...)
		}
	}
	return false
}

// polls reports whether the access is a way to see what another thread has done.
func (a *access) polls() bool {
	return a != nil && a.site != nil && (a.site.Atomic || !a.write && (a.site.Volatile || a.site.Hint == "__ldcv"))
}

func (w *Warp) checkBudget() {
	idle := w.idle.Add(w.iterations - w.counted)
	w.counted = w.iterations
	if limit := w.options.MaxIterations; limit > 0 && idle > limit {
		panic(w.errorf("the loop does not seem to end: no thread has finished in %d iterations", limit).
			WithHint("If it does end, raise MaxIterations."))
	}
}

// compare fails if an iteration has changed nothing that the branches of some lane depend on.
func (w *Warp) compare(s *suspect, lanes Mask) {
	same := lanes & s.lanes
	for i, r := range s.deciding {
		for lane, x := range w.lanes(r) {
			if x != s.values[i*w.width+lane] {
				same &^= 1 << lane
			}
		}
	}
	if same != 0 {
		panic(w.laneErrorf(same.First(), "the loop never ends: nothing that its conditions depend on changes"))
	}
}

// deciding returns the variables from which the branches in a loop's body are computed. It fails
// if they also depend on something else that may change.
func (c *code) deciding(body []instr) (variables []reg, ok bool) {
	if slices.ContainsFunc(body, func(in instr) bool { return in.op == opCall }) {
		return nil, false
	}
	memoryChanges := slices.ContainsFunc(body, func(in instr) bool {
		return in.op == opStore || in.op == opHost || in.op == opBarrier
	})
	needed := map[reg]bool{}
	for before := -1; before != len(needed); {
		before = len(needed)
		temps := map[reg]bool{}
		setOf := func(r reg) map[reg]bool {
			if c.temporary[r] {
				return temps
			}
			return needed
		}
		isNeeded := func(r reg) bool { return r != zero && setOf(r)[r] }
		for _, in := range slices.Backward(body) {
			switch {
			case in.op == opHost && (isNeeded(in.dst) || slices.ContainsFunc(in.outputs, isNeeded)):
				return nil, false
			case in.op == opJumpIf, in.op == opJumpUnless:
			case in.op > opLoad || !isNeeded(in.dst):
				continue
			case in.op == opLoad && memoryChanges:
				return nil, false
			case in.op != opMove: // the arms of ?: both move to one temporary
				delete(temps, in.dst)
			}
			for _, operand := range [...]reg{in.a, in.b, in.c} {
				setOf(operand)[operand] = true
			}
		}
	}
	return slices.Collect(maps.Keys(needed)), true
}
