package flow

import (
	"math"
	"math/bits"

	"loopbook/internal/ir"
)

func truthOf(holds bool) uint64 {
	if holds {
		return 1
	}
	return 0
}

func fromFloat(t *ir.Type, x float64) uint64 {
	if t != ir.Float64 {
		x = float64(float32(x))
	}
	return math.Float64bits(x)
}

// number returns the value that a node of that type holds.
func number(t *ir.Type, x uint64) float64 {
	if t.IsFloat() {
		return floatOf(x)
	}
	return float64(int64(x))
}

func convert(from, to *ir.Type, x uint64) uint64 {
	switch {
	case to.IsFloat() && from == ir.Uint64:
		return fromFloat(to, float64(x))
	case to.IsFloat():
		return fromFloat(to, number(from, x))
	case to.Kind == ir.BoolKind:
		return truthOf(number(from, x) != 0)
	case from.IsFloat():
		return uint64(to.Wrap(int64(floatOf(x))))
	}
	return uint64(to.Wrap(int64(x)))
}

func applyUnary(op ir.Op, t *ir.Type, x uint64) uint64 {
	if t.IsFloat() {
		return math.Float64bits(-floatOf(x))
	}
	return uint64(ir.ApplyUnary(op, t, int64(x)))
}

// applyBinary gives 0 for a division by zero, since lanes that are off compute too.
func applyBinary(op ir.Op, t *ir.Type, a, b uint64) uint64 {
	if !t.IsFloat() {
		value, _ := ir.ApplyBinary(op, t, int64(a), int64(b))
		return uint64(value)
	}
	x, y := floatOf(a), floatOf(b)
	switch op {
	case ir.Add:
		return fromFloat(t, x+y)
	case ir.Sub:
		return fromFloat(t, x-y)
	case ir.Mul:
		return fromFloat(t, x*y)
	case ir.Div:
		return fromFloat(t, x/y)
	case ir.Min:
		return fromFloat(t, min(x, y))
	case ir.Max:
		return fromFloat(t, max(x, y))
	case ir.Eq, ir.Ne:
		return truthOf(x == y == (op == ir.Eq))
	case ir.Lt, ir.Le:
		return truthOf(x < y || op == ir.Le && x == y)
	}
	return truthOf(x > y || op == ir.Ge && x == y)
}

var oneFloat = map[string]func(float64) float64{
	"fabs": math.Abs, "abs": math.Abs, "sqrt": math.Sqrt, "floor": math.Floor, "ceil": math.Ceil, "trunc": math.Trunc,
	"round": math.Round, "rint": math.RoundToEven, "lround": math.Round, "lrint": math.RoundToEven,
	"exp": math.Exp, "exp2": math.Exp2, "log": math.Log, "log2": math.Log2, "log10": math.Log10,
	"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "tanh": math.Tanh, "atan": math.Atan, "erf": math.Erf,
	"rsqrt": func(x float64) float64 { return 1 / math.Sqrt(x) }, "recip": func(x float64) float64 { return 1 / x },
	"saturate": func(x float64) float64 { return min(max(x, 0), 1) },
	"isnan":    func(x float64) float64 { return float64(truthOf(x != x)) },
	"isinf":    func(x float64) float64 { return float64(truthOf(math.IsInf(x, 0))) },
	"isfinite": func(x float64) float64 { return float64(truthOf(x-x == 0)) },
}

var twoFloats = map[string]func(x, y float64) float64{
	"pow": math.Pow, "fmod": math.Mod, "min": math.Min, "max": math.Max, "atan2": math.Atan2, "hypot": math.Hypot,
	"copysign": math.Copysign, "divide": func(x, y float64) float64 { return x / y },
}

// applyCall computes the builtins that commonly decide a branch or an address.
func applyCall(n *Node, arg func(i int) uint64) (uint64, bool) {
	if n.Builtin == nil || len(n.Args) == 0 {
		return 0, false
	}
	at := func(i int) float64 { return number(n.Args[i].T, arg(i)) }
	width := n.Args[0].T.Bits
	x := arg(0) & (1<<width - 1)
	var value float64
	switch op := n.Builtin.Op; {
	case oneFloat[op] != nil:
		value = oneFloat[op](at(0))
	case twoFloats[op] != nil && len(n.Args) == 2:
		value = twoFloats[op](at(0), at(1))
	case op == "fma" || op == "mad":
		value = at(0)*at(1) + at(2)
	case op == "popcount":
		value = float64(bits.OnesCount64(x))
	case op == "clz":
		value = float64(width - bits.Len64(x))
	case op == "ctz":
		value = float64(min(bits.TrailingZeros64(x), width))
	case op == "ffs":
		value = float64((bits.TrailingZeros64(x) + 1) % 65)
	case op == "reverse_bits":
		return bits.Reverse64(x) >> (64 - width), true
	case op == "mul_hi" && width == 32:
		return uint64(n.T.Wrap(int64(arg(0)*arg(1)) >> 32)), true
	default:
		return 0, false
	}
	return convert(ir.Float64, n.T, math.Float64bits(value)), true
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
		return fromFloat(t, 0.5+fraction)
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
			n.seen.first += float64(truthOf(lanes[lane] == w.values[n.Args[0].ID][lane]))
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
	for lane := range out {
		switch n.Op {
		case Binary:
			out[lane] = applyBinary(n.Sub, n.Args[0].T, in[0][lane], in[1][lane])
		case Unary:
			out[lane] = applyUnary(n.Sub, n.Args[0].T, in[0][lane])
		case Cast, Alias:
			out[lane] = convert(n.Args[0].T, n.T, in[0][lane])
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
		data = append(data, encode(arg.T, in[i][lane])...)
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
		return truthOf(w.where(in[0]) != 0)
	case b.Does("vote_all"):
		return truthOf(w.where(in[0]) == w.active)
	case b.Does("omp_get_thread_num"):
		return 0
	case b.Does("omp_get_num_threads"):
		return 1
	case b.Does("rand"):
		return scramble(uint64(w.effort)) >> 33
	default:
		if value, ok := applyCall(n, func(i int) uint64 { return in[i][lane] }); ok {
			return value
		}
	}
	return random(n.T, uint64(w.effort)<<8+uint64(lane))
}

// where returns the active lanes in which a value is not zero.
func (w *walker) where(lanes []uint64) (mask uint64) {
	for lane, x := range lanes {
		mask |= truthOf(x != 0) << lane
	}
	return mask & w.active
}
