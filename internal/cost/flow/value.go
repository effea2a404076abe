package flow

import (
	"math/bits"

	"loopbook/internal/ir"
	"loopbook/internal/scalar"
)

// operatorOf returns what computes n from its arguments, or nil if that takes more than arithmetic.
func operatorOf(n *Node) scalar.Operator {
	switch {
	case n.Op == Unary:
		return scalar.Unary(n.Sub, n.Args[0].T)
	case n.Op == Binary:
		return scalar.Binary(n.Sub, n.Args[0].T)
	case n.Op == Cast || n.Op == Alias:
		return scalar.Conversion(n.Args[0].T, n.T, false)
	case n.Op == Call && len(n.Args) > 0 && len(n.Args) <= 3:
		return scalar.Builtin(n.Builtin, n.Args[0].T, n.T)
	}
	return nil
}

// scramble is SplitMix64's finaliser.
func scramble(x uint64) uint64 {
	x = (x + 1) * 0x9E3779B97F4A7C15
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return x ^ x>>31
}

// random returns a number like those that a benchmark fills arrays with.
func random(t *ir.Type, seed uint64) uint64 {
	fraction := float64(scramble(seed)>>11) / (1 << 53)
	switch {
	case t.IsFloat():
		return scalar.Bits(t, 0.5+fraction)
	case t.Kind == ir.BoolKind:
		return uint64(2 * fraction)
	}
	return uint64(100 * fraction)
}

// seen is what the walks found of a value.
type seen struct {
	count, sum, least, most float64
	// first counts the lanes in which a choice took its first operand. For a phi that is added to,
	// it sums what was added, over steps.
	first, steps float64
}

func (s *seen) mean() float64 { return s.sum / max(s.count, 1) }

func (s *seen) note(x float64) {
	if s.count == 0 {
		s.least, s.most = x, x
	}
	s.count, s.sum, s.least, s.most = s.count+1, s.sum+x, min(s.least, x), max(s.most, x)
}

// value returns a node's lanes at this point of the walk. It computes them when they are first asked for.
func (w *walker) value(n *Node) []uint64 {
	out := w.lanesOf(n)
	if n.Op == Phi || n.Op == Exit || w.stamps[n.ID] == w.epochs[n.Loop.ID] {
		return out
	}
	w.stamps[n.ID] = w.epochs[n.Loop.ID]
	if n.Uniform() && n.Op != Call {
		w.compute(n, out[:1])
		fill(out, out[0])
	} else {
		w.compute(n, out)
	}
	w.note(n, out)
	return out
}

func (w *walker) lanesOf(n *Node) []uint64 {
	if w.values[n.ID] == nil {
		w.values[n.ID] = make([]uint64, w.width)
	}
	return w.values[n.ID]
}

func fill(lanes []uint64, x uint64) {
	for i := range lanes {
		lanes[i] = x
	}
}

// note records the range of an integer that [spread] may have no better way to know.
func (w *walker) note(n *Node, lanes []uint64) {
	if n.T.IsFloat() || n.Sub == ir.Add || n.Sub == ir.Sub || n.Sub == ir.Mul || n.Sub.IsComparison() || n.Op <= Alias {
		return
	}
	for rest := w.active; rest != 0; rest &= rest - 1 {
		lane := bits.TrailingZeros64(rest)
		n.seen.note(float64(int64(lanes[lane])))
		if n.Op == Select {
			n.seen.first += float64(w.values[n.Args[0].ID][lane])
		} else if n.Sub == ir.Min || n.Sub == ir.Max {
			n.seen.first += float64(scalar.Bool(lanes[lane] == w.values[n.Args[0].ID][lane]))
		}
		if n.Uniform() {
			return
		}
	}
}

func (w *walker) compute(n *Node, out []uint64) {
	w.effort += len(out) + 8
	var room [3][]uint64
	in := room[:0]
	for i, arg := range n.Args {
		if i == 0 || n.Op != Alias && n.Op != Atomic {
			in = append(in, w.value(arg))
		}
	}
	if n.operator != nil {
		var x [3]uint64
		for lane := range out {
			for i := range in {
				x[i] = in[i][lane]
			}
			out[lane] = n.operator(x[0], x[1], x[2])
		}
		return
	}
	for lane := range out {
		switch n.Op {
		case Select:
			out[lane] = in[2-min(in[0][lane], 1)][lane]
		case Axis:
			out[lane] = w.place(int(n.Bits), lane)
		case Load:
			out[lane] = w.load(n, in[0][lane])
		case Part:
			out[lane] = someBits(n, in, lane)
		case Call, Atomic:
			out[lane] = w.call(n, in, lane)
		default:
			out[lane] = n.Bits
		}
	}
}

func someBits(n *Node, in [][]uint64, lane int) uint64 {
	var data []byte
	for i, arg := range n.Args {
		data = append(data, scalar.Bytes(arg.T, in[i][lane])...)
	}
	return decode(n.T, data, int64(n.Bits))
}

func (w *walker) place(axis, lane int) uint64 {
	if axis == blockAxis {
		return w.block
	}
	thread := w.warp*w.width + lane
	for _, extent := range w.target.Block[:axis] {
		thread /= max(extent, 1)
	}
	return uint64(thread % max(w.target.Block[axis], 1))
}

func (w *walker) load(n *Node, address uint64) uint64 {
	array := n.Access.Array
	if number := int(address>>arrayBits) - 1; number >= 0 && number < len(w.Arrays) {
		array = w.Arrays[number]
	}
	if value, ok := w.stored[address]; ok {
		return value
	}
	if pool := w.pools[array]; len(pool) > 0 { // what another warp stored is like what this one did
		return pool[scramble(address)%uint64(len(pool))]
	}
	if array.given {
		return decode(n.T, array.data, int64(address&(1<<arrayBits-1)))
	}
	return random(n.T, address)
}

func (w *walker) call(n *Node, in [][]uint64, lane int) uint64 {
	b := n.Builtin
	switch {
	case n.Op == Atomic:
	case b.Does("shuffle_from") && len(in) > 1:
		return in[0][int(in[1][lane]%uint64(w.width))]
	case b.Does("first_lane"):
		return in[0][bits.TrailingZeros64(w.active)%w.width]
	case b.Does("shuffle_up", "shuffle_down", "shuffle_xor", "reduce_min", "reduce_max", "reduce_add"):
		return in[0][lane]
	case b.Does("active_lanes"):
		return w.active
	case b.Does("ballot"):
		return w.where(in[0])
	case b.Does("vote_any"):
		return scalar.Bool(w.where(in[0]) != 0)
	case b.Does("vote_all"):
		return scalar.Bool(w.where(in[0]) == w.active)
	case b.Does("omp_get_thread_num"):
		return 0
	case b.Does("omp_get_num_threads"):
		return 1
	case b.Does("rand"):
		return scramble(uint64(w.effort)) >> 33
	}
	return random(n.T, uint64(w.effort)<<8+uint64(lane))
}

// where returns the active lanes in which a value is not zero.
func (w *walker) where(lanes []uint64) (mask uint64) {
	for lane, x := range lanes {
		mask |= scalar.Bool(x != 0) << lane
	}
	return mask & w.active
}
