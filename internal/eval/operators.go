package eval

import (
	"math"

	"loopbook/internal/half"
	"loopbook/internal/ir"
)

func f32(bits uint64) float32 { return math.Float32frombits(uint32(bits)) }
func f64(bits uint64) float64 { return math.Float64frombits(bits) }
func of32(x float32) uint64   { return uint64(math.Float32bits(x)) }
func of64(x float64) uint64   { return math.Float64bits(x) }

func ofBool(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// A format is a floating-point type.
type format uint8

const (
	binary16 format = iota
	bfloat16
	binary32
	binary64
)

func formatOf(t *ir.Type) format {
	switch t {
	case ir.Float16:
		return binary16
	case ir.BFloat16:
		return bfloat16
	case ir.Float32:
		return binary32
	default:
		return binary64
	}
}

func (f format) value(bits uint64) float64 {
	switch f {
	case binary32:
		return float64(f32(bits))
	case binary64:
		return f64(bits)
	case bfloat16:
		return half.BFloat16.Float(uint16(bits))
	default:
		return half.Float(uint16(bits))
	}
}

// bits rounds x to the format.
func (f format) bits(x float64) uint64 {
	switch f {
	case binary32:
		return of32(float32(x))
	case binary64:
		return of64(x)
	case bfloat16:
		return uint64(half.BFloat16.Bits(x))
	default:
		return uint64(half.Bits(x))
	}
}

var (
	integerOps = map[ir.Op]opcode{
		ir.Add: opAdd, ir.Sub: opSub, ir.Mul: opMul, ir.Shl: opShl, ir.BitAnd: opAnd, ir.BitOr: opOr, ir.BitXor: opXor,
		ir.And: opAnd, ir.Or: opOr, ir.Eq: opEq, ir.Ne: opNe,
	}
	// signedOps serve every type whose values fit in an int64.
	signedOps = map[ir.Op]opcode{ir.Shr: opShr, ir.Lt: opLt, ir.Le: opLe, ir.Div: opDivide, ir.Rem: opRemainder}
	floatOps  = map[format]map[ir.Op]opcode{
		binary32: {ir.Add: opAdd32, ir.Sub: opSub32, ir.Mul: opMul32, ir.Div: opDiv32},
		binary64: {ir.Add: opAdd64, ir.Sub: opSub64, ir.Mul: opMul64, ir.Div: opDiv64},
	}
)

// arithmetic returns x op y for scalars of type t. And and Or take operands that are 0 or 1.
func (c *compiler) arithmetic(op ir.Op, t *ir.Type, x, y reg) reg {
	switch {
	case op == ir.Gt, op == ir.Ge:
		return c.arithmetic(op.Mirrored(), t, y, x)
	case op == ir.Min:
		return c.compute(instr{op: opSelect, a: c.arithmetic(ir.Lt, t, x, y), b: x, c: y})
	case op == ir.Max:
		return c.compute(instr{op: opSelect, a: c.arithmetic(ir.Gt, t, x, y), b: x, c: y})
	case t.IsFloat():
		return c.floatArithmetic(op, t, x, y)
	case !t.IsInteger():
		t = ir.Uint64 // a pointer
	}
	code, ok := integerOps[op]
	if !ok && t != ir.Uint64 {
		code, ok = signedOps[op]
	}
	if ok {
		in := instr{op: code, a: x, b: y, wrap: wrapOf(t)}
		if op.IsShift() {
			in.c = c.integer(int64(t.Bits - 1)) // the count is taken modulo the width
		}
		return c.compute(in)
	}
	if op == ir.Div || op == ir.Rem || op == ir.FloorDiv || op == ir.FloorMod {
		c.compute(instr{op: opDivide, b: y}) // fails on zero
	}
	return c.apply(func(x, y, _ uint64) uint64 {
		result, _ := ir.ApplyBinary(op, t, int64(x), int64(y))
		return uint64(result)
	}, x, y)
}

func (c *compiler) floatArithmetic(op ir.Op, t *ir.Type, x, y reg) reg {
	f := formatOf(t)
	if code, ok := floatOps[f][op]; ok {
		return c.compute(instr{op: code, a: x, b: y})
	}
	var fn operator
	switch op {
	case ir.Eq:
		fn = func(x, y, _ uint64) uint64 { return ofBool(f.value(x) == f.value(y)) }
	case ir.Ne:
		fn = func(x, y, _ uint64) uint64 { return ofBool(f.value(x) != f.value(y)) }
	case ir.Lt:
		fn = func(x, y, _ uint64) uint64 { return ofBool(f.value(x) < f.value(y)) }
	case ir.Le:
		fn = func(x, y, _ uint64) uint64 { return ofBool(f.value(x) <= f.value(y)) }
	case ir.Add, ir.Sub, ir.Mul, ir.Div: // of halves, for which a double is wide enough to round twice
		wide := c.arithmetic(op, ir.Float64, c.convert(x, t, ir.Float64), c.convert(y, t, ir.Float64))
		return c.convert(wide, ir.Float64, t)
	default:
		return c.refuse(t, "%s is not defined on floating-point numbers", op)[0]
	}
	return c.apply(fn, x, y)
}

// convert returns the scalar x as another type.
func (c *compiler) convert(x reg, from, to *ir.Type) reg {
	if !from.IsNumber() {
		from = ir.Uint64
	}
	if !to.IsNumber() {
		to = ir.Uint64
	}
	source, target := formatOf(from), formatOf(to)
	switch {
	case from == to:
		return x
	case to == ir.Bool:
		return c.arithmetic(ir.Ne, from, x, zero)
	case from.IsFloat() && to.IsFloat():
		return c.apply(func(x, _, _ uint64) uint64 { return target.bits(source.value(x)) }, x)
	case from.IsFloat():
		toInteger := truncation(to)
		if c.kernel && to.Bits >= 32 {
			toInteger = saturation(to)
		}
		return c.apply(func(x, _, _ uint64) uint64 { return toInteger(source.value(x)) }, x)
	case to.IsFloat():
		return c.apply(integerToFloat(from, target), x)
	case to.Bits == 64, to.Bits > from.Bits && (from.Unsigned || !to.Unsigned):
		return x // the register holds that already
	default:
		return c.compute(instr{op: opWrap, a: x, wrap: wrapOf(to)})
	}
}

func integerToFloat(from *ir.Type, to format) operator {
	switch {
	case from == ir.Uint64 && to == binary32:
		return func(x, _, _ uint64) uint64 { return of32(float32(x)) }
	case from == ir.Uint64:
		return func(x, _, _ uint64) uint64 { return to.bits(float64(x)) }
	case to == binary32:
		return func(x, _, _ uint64) uint64 { return of32(float32(int64(x))) }
	default:
		return func(x, _, _ uint64) uint64 { return to.bits(float64(int64(x))) }
	}
}

// truncation converts a float to the integer type t. Out of range, where C defines nothing, it
// gives what x86-64 does.
func truncation(t *ir.Type) func(float64) uint64 {
	wrap, limit := wrapOf(t), 0x1p63
	if t.Bits < 32 || t == ir.Int32 {
		limit = 0x1p31
	}
	return func(x float64) uint64 {
		switch {
		case x > -limit && x < limit:
			return wrap.apply(uint64(int64(x)))
		case t == ir.Uint64 && x >= limit && x < 2*limit:
			return uint64(x)
		default:
			return wrap.apply(uint64(int64(-limit)))
		}
	}
}

// saturation converts a float to the nearest value of the integer type t towards zero, as GPUs do.
func saturation(t *ir.Type) func(float64) uint64 {
	low, high := limits(t)
	return func(x float64) uint64 {
		switch {
		case math.IsNaN(x):
			return 0
		case x <= float64(low):
			return uint64(low)
		case x >= float64(high):
			return high
		case x < 0:
			return uint64(int64(x))
		default:
			return uint64(x)
		}
	}
}

// limits returns the range of an integer type.
func limits(t *ir.Type) (low int64, high uint64) {
	w := wrapOf(t)
	return -int64(w.sign), w.mask &^ w.sign
}
