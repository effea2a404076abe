package ssa

import "loopbook/internal/ir"

// tripCount returns how often a loop runs unless it breaks out, or 0 if that is not a constant of at most limit.
//
// It runs the instructions that the condition depends on. Inputs from outside the loop are given two
// very different sets of values, and if the count is the same for both they must cancel, as in
// for (i = x - 1; i <= x + 1; i++).
func (l *lowering) tripCount(loop rolledLoop, limit int) int {
	run := counterRun{loop: loop, index: map[*Value]int{}}
	if loop.again == nil || !run.include(loop.again) || !run.includeUpdates() {
		return 0
	}
	trips := run.count(0, limit)
	l.spend(trips * len(run.steps) / 16)
	if trips > limit || run.inputs > 0 && (trips < 2 || run.count(1009, limit) != trips) {
		return 0
	}
	return trips
}

// A counterRun is the slice of a loop that decides when it ends.
type counterRun struct {
	loop   rolledLoop
	steps  []counterStep // operands before their users
	index  map[*Value]int
	phis   []int
	inputs int
}

type counterStep struct {
	*Value
	input bool
	x, y  int // the operands' steps; for a phi, its first and its next value
}

const maxCounterSteps = 40

// include adds v and what it depends on, and reports whether all of that can be run.
func (r *counterRun) include(v *Value) bool {
	if _, done := r.index[v]; done {
		return true
	}
	step, inside := counterStep{Value: v}, r.loop.Contains(v.Block)
	runnable := (v.Op == Arith || v.Op == Convert || v.Op == Extract) && !v.Float
	switch {
	case len(r.steps) > maxCounterSteps:
		return false
	case v.Op == Const || v.Op == Address:
	case v.Op == Phi && v.Block == r.loop.Header:
		if !r.include(v.Args[0]) {
			return false
		}
		step.x, r.phis = r.index[v.Args[0]], append(r.phis, len(r.steps))
	case runnable && (inside || v.Op != Arith || v.Arith == ir.Add && v.Args[1].Op == Const):
		first, last := v.Args[0], v.Args[len(v.Args)-1]
		if !r.include(first) || !r.include(last) {
			return false
		}
		step.x, step.y = r.index[first], r.index[last]
	case inside:
		return false
	default:
		step.input = true
		r.inputs++
	}
	r.index[v], r.steps = len(r.steps), append(r.steps, step)
	return true
}

// includeUpdates adds what the phis take from the back edge.
func (r *counterRun) includeUpdates() bool {
	for i := 0; i < len(r.phis); i++ { //nolint:intrange // the list grows
		next := r.steps[r.phis[i]].Args[1]
		if !r.include(next) {
			return false
		}
		r.steps[r.phis[i]].y = r.index[next]
	}
	return len(r.phis) > 0
}

// count runs the loop with inputs made from seed.
func (r *counterRun) count(seed int64, limit int) int {
	values, carried := make([]int64, len(r.steps)), make([]int64, len(r.steps))
	again := r.index[r.loop.again]
	for trips := 1; trips <= limit; trips++ {
		for i, step := range r.steps {
			switch {
			case step.input:
				values[i] = seed * int64(i+1)
			case step.Op == Phi && trips > 1:
				values[i] = carried[i]
			default:
				values[i] = step.Apply(values[step.x], values[step.y])
			}
		}
		if values[again] == 0 {
			return trips
		}
		for _, phi := range r.phis {
			carried[phi] = values[r.steps[phi].y]
		}
	}
	return limit + 1
}

// Apply returns what an integer Arith, Convert or Extract makes of its operands. A Phi gives x, and a
// constant itself.
func (v *Value) Apply(x, y int64) int64 {
	switch v.Op {
	case Arith:
		x, _ = ir.ApplyBinary(v.Arith, v.Type, v.Type.Wrap(x), v.Type.Wrap(y))
	case Convert:
		x = v.Type.Wrap(x)
	case Extract:
		x >>= v.Const
	case Const, Address:
		x = v.Const
	}
	return truncate(x, v.Bits)
}
