package eval

import (
	"math"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
	"loopbook/internal/scalar"
)

// A team is what the threads that take part in a collective give it.
type team struct {
	values  []uint64 // by lane, or by thread of the block
	members Mask     // of a warp; every thread of a block takes part
	warp    bool
}

func (t team) fold(fn scalar.Operator, before int, start uint64, hasStart bool) uint64 {
	for i, x := range t.values[:before] {
		switch {
		case t.warp && !t.members.has(i):
		case hasStart:
			start = fn(start, x, 0)
		default:
			start, hasStart = x, true
		}
	}
	return start
}

// A collective computes one thread's result from the values of its team. The thread's own further
// arguments are in more.
type collective func(t *ir.Type) func(all team, self int, more []uint64) uint64

func reduction(op ir.Op) collective {
	return func(t *ir.Type) func(team, int, []uint64) uint64 {
		fn := scalar.Combiner(op, t)
		return func(all team, _ int, _ []uint64) uint64 { return all.fold(fn, len(all.values), 0, false) }
	}
}

// scan combines the values before the thread's own, and own more.
func scan(op ir.Op, own int) collective {
	return func(t *ir.Type) func(team, int, []uint64) uint64 {
		fn, start := scalar.Combiner(op, t), identity(op, t)
		return func(all team, self int, _ []uint64) uint64 { return all.fold(fn, self+own, start, false) }
	}
}

// identity returns what Add, Min or Max gives for no values.
func identity(op ir.Op, t *ir.Type) uint64 {
	low, high := scalar.Limits(t)
	switch {
	case op == ir.Add:
		return 0
	case t.IsFloat():
		return scalar.Bits(t, math.Inf(int(scalar.Bool(op == ir.Min))-1))
	case op == ir.Min:
		return high
	default:
		return uint64(low)
	}
}

func untyped(fn func(all team, self int, more []uint64) uint64) collective {
	return func(*ir.Type) func(team, int, []uint64) uint64 { return fn }
}

func tally(start uint64, count scalar.Operator) collective {
	return untyped(func(all team, _ int, _ []uint64) uint64 { return all.fold(count, len(all.values), start, true) })
}

// matching gives the mask of the lanes whose value passes a test.
func matching(test func(x, own uint64) bool) collective {
	return untyped(func(all team, self int, _ []uint64) (mask uint64) {
		for lane := range all.members.Lanes() {
			mask |= scalar.Bool(test(all.values[lane], all.values[self])) << lane
		}
		return mask
	})
}

// exchange reads the lane that source picks within a segment of the warp. A lane that picks one
// outside its segment keeps its own value.
func exchange(source func(self, arg, width int) int) collective {
	return untyped(func(all team, self int, more []uint64) uint64 {
		width := len(all.values)
		if len(more) > 1 && more[1] > 0 {
			width = int(min(more[1], uint64(width)))
		}
		start := self / width * width
		from := start + source(self-start, int(more[0]), width)
		switch {
		case from < 0 || from >= min(start+width, len(all.values)):
			return all.values[self]
		case all.warp && !all.members.has(from):
			return 0 // undefined
		default:
			return all.values[from]
		}
	})
}

func warpBuiltins() builtinTable {
	var (
		anyTrue = tally(0, func(sum, x, _ uint64) uint64 { return sum | scalar.Bool(x != 0) })
		allTrue = tally(1, func(sum, x, _ uint64) uint64 { return sum & scalar.Bool(x != 0) })
		direct  = exchange(func(_, lane, width int) int { return (lane%width + width) % width })
		up      = exchange(func(self, delta, _ int) int {
			if delta > self {
				return self
			}
			return self - delta
		})
	)
	table := builtinTable{
		"barrier": barrier,
		"sync_warp": func(c *compiler, _ builtinCall) value {
			c.host(nil, func(w *Warp) {
				if !w.deferToEarlier() {
					w.warpSyncs++
					w.fences++
				}
			})
			return nil
		},
		"active_lanes":           ofThread(func(w *Warp, _ int) int { return int(w.active) }),
		"lane":                   ofThread(func(_ *Warp, lane int) int { return lane }),
		"get_sub_group_size":     ofThread(func(w *Warp, _ int) int { return w.all.Count() }),
		"get_max_sub_group_size": ofThread(func(w *Warp, _ int) int { return w.width }),
		"get_num_sub_groups":     ofThread(func(w *Warp, _ int) int { return len(w.block.Warps) }),
		"get_sub_group_id":       ofThread(func(w *Warp, _ int) int { return w.first / w.width }),
		"get_local_linear_id":    ofThread(func(w *Warp, lane int) int { return w.first + lane }),
		"get_work_dim":           ofThread(func(w *Warp, _ int) int { return w.block.kernel.Launch.dimensions() }),
		"get_global_offset":      nothing,
		"get_enqueued_local_size": func(c *compiler, call builtinCall) value {
			size := c.integer(1)
			for dim := range 3 {
				isAsked := c.arithmetic(ir.Eq, ir.Uint32, call.args[0][0], c.integer(int64(dim)))
				size = c.compute(instr{op: opSelect, a: isAsked, b: c.query(ir.LocalSize, dim), c: size})
			}
			return value{size}
		},
		"get_global_linear_id": func(c *compiler, _ builtinCall) value {
			id := zero
			for dim := 2; dim >= 0; dim-- {
				id = c.compute(instr{op: opIndex, a: c.query(ir.GlobalID, dim), b: id, c: c.query(ir.GlobalSize, dim)})
			}
			return value{id}
		},
	}
	for op, what := range map[string]collective{
		"shuffle_from": direct, "shuffle_up": up, "shuffle_xor": butterfly,
		"shuffle_down": exchange(func(self, delta, _ int) int { return self + delta }),
		"first_lane":   untyped(func(all team, _ int, _ []uint64) uint64 { return all.values[all.members.First()] }),

		"vote_any": anyTrue, "vote_all": allTrue,
		"vote_count": tally(0, func(sum, x, _ uint64) uint64 { return sum + scalar.Bool(x != 0) }),
		"ballot":     matching(func(x, _ uint64) bool { return x != 0 }),
		"match_any":  matching(func(x, own uint64) bool { return x == own }),

		"reduce_add": reduction(ir.Add), "reduce_min": reduction(ir.Min), "reduce_max": reduction(ir.Max),
		"reduce_and": reduction(ir.BitAnd), "reduce_or": reduction(ir.BitOr), "reduce_xor": reduction(ir.BitXor),
		"scan_add": scan(ir.Add, 1), "scan_min": scan(ir.Min, 1), "scan_max": scan(ir.Max, 1),
		"prescan_add": scan(ir.Add, 0), "prescan_min": scan(ir.Min, 0), "prescan_max": scan(ir.Max, 0),
	} {
		table[op] = func(c *compiler, call builtinCall) value {
			switch {
			case !c.kernel:
				return c.refuse(call.T, "%s can only be run in a kernel", call.Name)
			case call.entry.Effect == builtin.Group:
				return c.inBlock(call, what)
			default:
				return c.inWarp(call, what)
			}
		}
	}
	return table
}

func barrier(c *compiler, _ builtinCall) value {
	c.emit(instr{op: opBarrier})
	return nil
}

// butterfly may read an earlier segment of the warp, but not a later one.
var butterfly = untyped(func(all team, self int, more []uint64) uint64 {
	from := self ^ int(more[0]%MaxWarp)
	if len(more) > 1 && more[1] > 0 && uint64(from)/more[1] > uint64(self)/more[1] || from >= len(all.values) {
		from = self
	}
	return all.values[from] * scalar.Bool(all.members.has(from))
})

func (l Launch) dimensions() int {
	n := len(l.Grid)
	for n > 1 && l.Grid[n-1]*l.Block[n-1] == 1 {
		n--
	}
	return n
}

func ofThread(answer func(w *Warp, lane int) int) implementation {
	return func(c *compiler, call builtinCall) value {
		if !c.kernel {
			return c.refuse(call.T, "%s can only be run in a kernel", call.Name)
		}
		return c.eachThread(func(w *Warp, lane int) uint64 { return scalar.WrapOf(call.T).Apply(uint64(answer(w, lane))) })
	}
}

// inWarp compiles a collective of a warp's active lanes.
func (c *compiler) inWarp(call builtinCall, what collective) value {
	mask, first, masked := c.constant(math.MaxUint64), 0, call.entry.Masked
	if masked {
		mask, first = call.args[0][0], 1
	}
	if !call.typeOf(first).Lane().IsNumber() {
		return c.refuse(call.T, "the evaluator runs %s on numbers only", call.Name)
	}
	compute, operands, results := what(call.typeOf(first).Lane()), call.args[first], c.tempValue(call.T)
	wrap := scalar.WrapOf(call.T.Lane())
	c.host(results, func(w *Warp) {
		if masked && w.deferToEarlier() {
			return
		}
		var buffer [2]uint64
		for lane := range w.active.Lanes() {
			named := Mask(w.lanes(mask)[lane])
			if absent := named & w.all &^ w.active; masked && absent != 0 && absent&^w.returned() != 0 {
				panic(w.laneErrorf(lane, "the mask of %s names lanes that do not reach it (%#x)", call.Name, absent))
			}
			more := w.laneOf(buffer[:0], call.args[first+1:], lane)
			for i, result := range results {
				w.lanes(result)[lane] = wrap.Apply(compute(team{w.lanes(operands[i]), named & w.active, true}, lane, more))
			}
		}
		w.derive(results, operands)
	})
	return results
}

// laneOf appends one lane of each of the scalars in args.
func (w *Warp) laneOf(list []uint64, args []value, lane int) []uint64 {
	for _, arg := range args {
		list = append(list, w.lanes(arg[0])[lane])
	}
	return list
}

// returned gives the lanes that have left the kernel.
func (w *Warp) returned() (lanes Mask) {
	const kernelFrame = 1
	waiting := w.waiting
	if len(w.frames) > kernelFrame+1 {
		waiting = w.frames[kernelFrame+1].waiting
	}
	for _, g := range waiting {
		if w.instrs[g.pc].op == opReturn {
			lanes |= g.lanes
		}
	}
	return lanes
}

// inBlock compiles a collective of a whole block, whose threads hand in their values between barriers.
func (c *compiler) inBlock(call builtinCall, what collective) value {
	if !call.typeOf(0).IsNumber() {
		return c.refuse(call.T, "the evaluator runs %s on scalars only", call.Name)
	}
	compute, thread := what(call.typeOf(0)), zero // that a broadcast names
	for dim, id := range slices.Backward(call.args[1:]) {
		thread = c.compute(instr{op: opIndex, a: id[0], b: thread, c: c.query(ir.LocalSize, dim)})
	}
	c.host(nil, func(w *Warp) { copy(w.block.handedIn[w.first:], w.lanes(call.args[0][0])) })
	c.emit(instr{op: opBarrier})
	result := c.eachThread(func(w *Warp, lane int) uint64 {
		return compute(team{values: w.block.handedIn}, w.first+lane, w.lanes(thread)[lane:][:1])
	})
	c.emit(instr{op: opBarrier})
	return result
}
