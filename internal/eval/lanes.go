package eval

import (
	"iter"
	"math"
	"math/bits"

	"loopbook/internal/scalar"
)

// MaxWarp is the most threads that a warp can have.
const MaxWarp = 64

// A Mask is a set of lanes.
type Mask uint64

// Lanes yields the lanes in m, lowest first.
func (m Mask) Lanes() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := m; rest != 0 && yield(rest.First()); rest &= rest - 1 { // the header does the work
		}
	}
}

// First returns the lowest lane in m.
func (m Mask) First() int { return bits.TrailingZeros64(uint64(m)) & (MaxWarp - 1) }

// Count returns the number of lanes in m.
func (m Mask) Count() int { return bits.OnesCount64(uint64(m)) }

func (m Mask) has(lane int) bool { return m>>lane&1 != 0 }

// lanes returns the lanes of a register.
func (w *Warp) lanes(r reg) []uint64 { return w.regs[int(r)*w.width:][:w.width] }

// set gives r the same value in all active lanes.
func (w *Warp) set(r reg, x uint64) {
	lanes := w.lanes(r)
	for lane := range w.active.Lanes() {
		lanes[lane] = x
	}
}

// compute runs an instruction that cannot fail. It is quicker to compute every lane and keep the
// active ones than to pick them out first.
func (w *Warp) compute(in *instr) {
	dst := w.lanes(in.dst)
	if in.op == opApply {
		x, y, z := w.lanes(in.a), w.lanes(in.b), w.lanes(in.c)
		for lane := range w.active.Lanes() {
			dst[lane] = in.fn(x[lane], y[lane], z[lane])
		}
		return
	}
	if w.active == w.all {
		computeLanes(in, dst, w.lanes(in.a), w.lanes(in.b), w.lanes(in.c))
		return
	}
	var all [MaxWarp]uint64
	computeLanes(in, all[:w.width], w.lanes(in.a), w.lanes(in.b), w.lanes(in.c))
	for lane := range w.active.Lanes() {
		dst[lane] = all[lane]
	}
}

func computeLanes(in *instr, dst, x, y, z []uint64) {
	x, y, z = x[:len(dst)], y[:len(dst)], z[:len(dst)]
	wrap := in.wrap
	switch in.op {
	case opMove:
		copy(dst, x)
	case opWrap:
		for i := range dst {
			dst[i] = wrap.Apply(x[i])
		}
	case opAdd:
		for i := range dst {
			dst[i] = wrap.Apply(x[i] + y[i])
		}
	case opSub:
		for i := range dst {
			dst[i] = wrap.Apply(x[i] - y[i])
		}
	case opMul:
		for i := range dst {
			dst[i] = wrap.Apply(x[i] * y[i])
		}
	case opShl:
		for i := range dst {
			dst[i] = wrap.Apply(x[i] << (y[i] & z[i]))
		}
	case opShr:
		for i := range dst {
			dst[i] = uint64(int64(x[i]) >> (y[i] & z[i]))
		}
	case opAnd:
		for i := range dst {
			dst[i] = x[i] & y[i]
		}
	case opOr:
		for i := range dst {
			dst[i] = x[i] | y[i]
		}
	case opXor:
		for i := range dst {
			dst[i] = x[i] ^ y[i]
		}
	case opEq:
		for i := range dst {
			dst[i] = scalar.Bool(x[i] == y[i])
		}
	case opNe:
		for i := range dst {
			dst[i] = scalar.Bool(x[i] != y[i])
		}
	case opLt:
		for i := range dst {
			dst[i] = scalar.Bool(int64(x[i]) < int64(y[i]))
		}
	case opLe:
		for i := range dst {
			dst[i] = scalar.Bool(int64(x[i]) <= int64(y[i]))
		}
	case opSelect:
		for i := range dst {
			dst[i] = z[i] ^ (y[i]^z[i])&-scalar.Bool(x[i] != 0)
		}
	case opIndex:
		for i := range dst {
			dst[i] = x[i] + y[i]*z[i]
		}
	default:
		computeFloatLanes(in.op, dst, x, y)
	}
}

func computeFloatLanes(op opcode, dst, x, y []uint64) {
	x, y = x[:len(dst)], y[:len(dst)]
	switch op {
	case opAdd32:
		for i := range dst {
			dst[i] = scalar.Of32(scalar.F32(x[i]) + scalar.F32(y[i]))
		}
	case opSub32:
		for i := range dst {
			dst[i] = scalar.Of32(scalar.F32(x[i]) - scalar.F32(y[i]))
		}
	case opMul32:
		for i := range dst {
			dst[i] = scalar.Of32(scalar.F32(x[i]) * scalar.F32(y[i]))
		}
	case opDiv32:
		for i := range dst {
			dst[i] = scalar.Of32(scalar.F32(x[i]) / scalar.F32(y[i]))
		}
	case opAdd64:
		for i := range dst {
			dst[i] = math.Float64bits(math.Float64frombits(x[i]) + math.Float64frombits(y[i]))
		}
	case opSub64:
		for i := range dst {
			dst[i] = math.Float64bits(math.Float64frombits(x[i]) - math.Float64frombits(y[i]))
		}
	case opMul64:
		for i := range dst {
			dst[i] = math.Float64bits(math.Float64frombits(x[i]) * math.Float64frombits(y[i]))
		}
	case opDiv64:
		for i := range dst {
			dst[i] = math.Float64bits(math.Float64frombits(x[i]) / math.Float64frombits(y[i]))
		}
	}
}

func (w *Warp) divide(in *instr) {
	dst, x, y := w.lanes(in.dst), w.lanes(in.a), w.lanes(in.b)
	for lane := range w.active.Lanes() {
		var quotient uint64
		switch dividend, divisor := x[lane], y[lane]; {
		case divisor == 0:
			panic(w.laneErrorf(lane, "division by zero"))
		case (dividend|divisor)>>32 == 0: // several times quicker on many processors
			quotient = uint64(uint32(dividend) / uint32(divisor))
		default:
			quotient = uint64(int64(dividend) / int64(divisor))
		}
		if in.op == opRemainder {
			quotient = x[lane] - quotient*y[lane]
		}
		dst[lane] = in.wrap.Apply(quotient)
	}
}
