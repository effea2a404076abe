package threads

import (
	"math/bits"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
	"loopbook/lib/lint/internal/backend"
	"loopbook/lib/lint/internal/ssa"
)

// A trial runs instructions, on demand, for the first threads of the first group.
type trial struct {
	shape   [3]int64
	threads int
	sample  int64 // which set of sample values it takes
	values  map[*ssa.Value]outcome
	active  map[*ssa.Block]uint64
}

// An outcome is a value in each thread. It has no lanes if it depends on each thread's own data, and
// one if all have the same.
type outcome struct {
	lanes   []int64
	sampled bool // it depends on sample values
}

func (o outcome) at(thread int) int64 { return o.lanes[min(thread, len(o.lanes)-1)] }

func (o outcome) isUniform() bool { return len(o.lanes) == 1 }

func (k *Kernel) newTrial(shape [3]int64, threads int, sample int64) *trial {
	return &trial{shape, threads, sample, map[*ssa.Value]outcome{}, map[*ssa.Block]uint64{}}
}

// sampleFor returns a size that is large and its own. In the first set it keeps rows aligned, and in
// the second it is odd, so that rows fall on different banks.
func (t *trial) sampleFor(v *ssa.Value) outcome {
	if v.Bits == 1 {
		return outcome{[]int64{1}, true}
	}
	odd := 1009 + 2*int64(v.ID%64)
	return outcome{[]int64{odd << (5 * (1 - t.sample))}, true}
}

func (t *trial) each(sampled bool, lane func(thread int) int64) outcome {
	lanes := make([]int64, t.threads)
	for i := range lanes {
		lanes[i] = lane(i)
	}
	if slices.Min(lanes) == slices.Max(lanes) {
		lanes = []int64{lanes[0]}
	}
	return outcome{lanes, sampled}
}

func (t *trial) run(v *ssa.Value) outcome {
	result, done := t.values[v]
	if !done {
		result = t.compute(v)
		t.values[v] = result
	}
	return result
}

func (t *trial) compute(v *ssa.Value) outcome {
	switch {
	case !v.InBlock():
		return outcome{lanes: []int64{v.Const}}
	case v.Op == ssa.Launch:
		return t.launch(v)
	case v.Op == ssa.Param && v.Object != nil:
		return outcome{lanes: []int64{0}}
	case v.Op == ssa.Phi && v.Block.IsHeader():
		return t.run(v.Args[0])
	case isOwn(v):
		return outcome{}
	}
	var x []outcome
	uniform, sampled := true, false
	for _, operand := range v.Operands() {
		result := t.run(operand)
		if x = append(x, result); result.lanes == nil {
			return result
		}
		uniform, sampled = uniform && result.isUniform(), sampled || result.sampled
	}
	if lane := t.operation(v, x); lane != nil {
		return t.each(sampled, func(thread int) int64 { return int64(uint64(lane(thread)) << (64 - v.Bits) >> (64 - v.Bits)) })
	}
	if uniform {
		return t.sampleFor(v)
	}
	return outcome{}
}

// isOwn reports whether v may differ between the threads of a group whatever its operands are.
func isOwn(v *ssa.Value) bool {
	return (v.Op == ssa.Effect || v.Op == ssa.Call) && v.Effect != builtin.Group || v.Effect == builtin.Thread && v.Name != "get_global_offset"
}

// operation returns what computes an integer instruction in a thread, or nil.
func (t *trial) operation(v *ssa.Value, x []outcome) func(thread int) int64 {
	switch {
	case v.Float:
		return nil
	case v.Op == ssa.Convert || v.Op == ssa.Extract:
		return func(i int) int64 { return v.Apply(x[0].at(i), 0) }
	case v.Op == ssa.Arith:
		return func(i int) int64 {
			result := x[0].at(i)
			for _, operand := range x[1:] {
				result = v.Apply(result, operand.at(i))
			}
			return result
		}
	case v.Op == ssa.Select:
		return func(i int) int64 { return x[2-x[0].at(i)&1].at(i) }
	case v.Op == ssa.Phi:
		return func(i int) int64 {
			from := slices.IndexFunc(v.Block.Preds, func(pred *ssa.Block) bool { return t.activeIn(pred)>>(i%64)&1 != 0 })
			return x[max(from, 0)].at(i)
		}
	}
	return nil
}

func (t *trial) launch(v *ssa.Value) outcome {
	switch query, dim := v.Query(); query {
	case ir.LocalID:
		inner := []int64{1, t.shape[0], t.shape[0] * t.shape[1]}[dim]
		return t.each(false, func(thread int) int64 { return int64(thread) / inner % t.shape[dim] })
	case ir.LocalSize:
		return outcome{lanes: t.shape[dim:][:1]}
	case ir.GroupID, ir.GlobalID:
		return outcome{[]int64{0}, true}
	default:
		return t.sampleFor(v)
	}
}

// activeIn returns the lanes that run a block, of the first wave that does. A branch that all the lanes
// take together leaves them all active on either side, as another wave may go the other way.
func (t *trial) activeIn(block *ssa.Block) uint64 {
	lanes, done := t.active[block]
	if done {
		return lanes
	}
	if len(block.Preds) == 0 {
		return 1<<t.threads - 1
	}
	for _, pred := range block.Preds {
		if pred.ID < block.ID {
			lanes |= t.activeIn(pred)
		}
	}
	if branch := block.Branch; branch != nil && (block.Loop == nil || block.Loop.Again != branch) {
		side := t.lanesWhere(branch.Args[0])
		if !block.Taken {
			side = ^side
		}
		if lanes&side != 0 {
			lanes &= side
		} else if t.picksOne(branch.Args[0], block.Taken) {
			lanes &= -lanes
		}
	}
	t.active[block] = lanes
	return lanes
}

func (t *trial) lanesWhere(cond *ssa.Value) (lanes uint64) {
	if result := t.run(cond); result.lanes != nil {
		for i := range min(t.threads, 64) {
			lanes |= uint64(result.at(i)&1) << i
		}
	}
	return lanes
}

// picksOne reports whether cond has the given truth only where something that differs from thread to
// thread equals something else.
func (t *trial) picksOne(cond *ssa.Value, truth bool) bool {
	differs := func(v *ssa.Value) bool { return len(t.run(v).lanes) > 1 }
	switch {
	case cond.Op != ssa.Arith:
		return false
	case cond.Arith == ir.BitAnd && truth, cond.Arith == ir.BitOr && !truth:
		return t.picksOne(cond.Args[0], truth) || t.picksOne(cond.Args[1], truth)
	default:
		return (cond.Arith == ir.Eq && truth || cond.Arith == ir.Ne && !truth) && slices.ContainsFunc(cond.Args, differs)
	}
}

// offsets returns where each thread's access starts, and the lanes that make it. There are none if
// that depends on data.
func (t *trial) offsets(access backend.Access) ([]int64, uint64) {
	address := access.First.Args[1]
	result, offsets := t.run(address), make([]int64, t.threads)
	if result.lanes == nil {
		return nil, 0
	}
	for i := range offsets {
		offsets[i] = result.at(i)<<(64-address.Bits)>>(64-address.Bits) + access.Offset
	}
	return offsets, t.activeIn(access.First.Block)
}

// overruns reports whether the first thread of an access is within a local array, and a later one past its end.
func (t *trial) overruns(access backend.Access) bool {
	array := access.First.Target
	if access.First.Space != ir.Local || array == nil || array.Type.Kind != ir.ArrayKind || array.Type.Size() < 0 {
		return false
	}
	offsets, lanes := t.offsets(access)
	return lanes != 0 && offsets[bits.TrailingZeros64(lanes)] < array.Type.Size() && offsets[bits.Len64(lanes)-1] >= array.Type.Size()
}
