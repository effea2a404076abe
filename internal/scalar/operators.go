package scalar

import (
	"math"

	"loopbook/internal/ir"
)

// An Operator computes a number from up to three others.
type Operator func(x, y, z uint64) uint64

// Unary returns an operator of the tree on a t.
func Unary(op ir.Op, t *ir.Type) Operator {
	if t.IsFloat() && op == ir.Neg {
		return func(x, _, _ uint64) uint64 { return x ^ 1<<(t.Bits-1) }
	}
	return func(x, _, _ uint64) uint64 { return uint64(ir.ApplyUnary(op, t, int64(x))) }
}

// Binary returns an operator of the tree on two of type t. An integer that is divided by zero gives 0.
func Binary(op ir.Op, t *ir.Type) Operator {
	switch {
	case !t.IsFloat():
		return func(x, y, _ uint64) uint64 {
			result, _ := ir.ApplyBinary(op, t, int64(x), int64(y))
			return uint64(result)
		}
	case op.IsComparison():
		return func(x, y, _ uint64) uint64 { return uint64(ir.ApplyFloat(op, Value(t, x), Value(t, y))) }
	}
	// A double is wide enough for a narrower type to be rounded twice.
	return func(x, y, _ uint64) uint64 { return Bits(t, ir.ApplyFloat(op, Value(t, x), Value(t, y))) }
}

// Combiner is [Binary], except that Min and Max pass over a NaN, as the builtins do.
func Combiner(op ir.Op, t *ir.Type) Operator {
	if pick := map[ir.Op]func(x, y float64) float64{ir.Min: fmin, ir.Max: fmax}[op]; pick != nil && t.IsFloat() {
		return onFloats(pick)(t)
	}
	return Binary(op, t)
}

// Conversion returns C's conversion between two types of numbers. A float that is out of an integer's
// range saturates if that is asked for.
func Conversion(from, to *ir.Type, saturate bool) Operator {
	switch {
	case to == ir.Bool:
		return func(x, _, _ uint64) uint64 { return Bool(Value(from, x) != 0) }
	case to == ir.Float32 && from == ir.Uint64: // through a double it would be rounded twice
		return func(x, _, _ uint64) uint64 { return Of32(float32(x)) }
	case to == ir.Float32 && from.IsInteger():
		return func(x, _, _ uint64) uint64 { return Of32(float32(int64(x))) }
	case to.IsFloat():
		return func(x, _, _ uint64) uint64 { return Bits(to, Value(from, x)) }
	case from.IsInteger():
		return func(x, _, _ uint64) uint64 { return uint64(to.Wrap(int64(x))) }
	}
	toInteger := truncation(to)
	if saturate {
		toInteger = saturation(to)
	}
	return func(x, _, _ uint64) uint64 { return toInteger(Value(from, x)) }
}

// truncation converts a float to the integer type t. Out of range, where C defines nothing, it
// gives what x86-64 does.
func truncation(t *ir.Type) func(float64) uint64 {
	wrap, limit := WrapOf(t), 0x1p63
	if t.Bits < 32 || t == ir.Int32 {
		limit = 0x1p31
	}
	return func(x float64) uint64 {
		switch {
		case x > -limit && x < limit:
			return wrap.Apply(uint64(int64(x)))
		case t == ir.Uint64 && x >= limit && x < 2*limit:
			return uint64(x)
		default:
			return wrap.Apply(uint64(int64(-limit)))
		}
	}
}

// saturation converts a float to the nearest value of the integer type t towards zero, as GPUs do.
func saturation(t *ir.Type) func(float64) uint64 {
	low, high := Limits(t)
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
