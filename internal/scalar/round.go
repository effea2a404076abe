package scalar

import (
	"math"
	"math/big"

	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
)

func encode(narrow Narrow) function {
	return func(t *ir.Type) Operator {
		largest := narrow.Max()
		return func(bits, clamps, _ uint64) uint64 {
			x := Value(t, bits)
			switch {
			case math.IsNaN(x):
				return math.MaxInt8
			case clamps != 0:
				x = max(-largest, min(x, largest))
			}
			return uint64(narrow.Bits(x))
		}
	}
}

func decode(narrow Narrow) function {
	return plain(func(x, _, _ uint64) uint64 { return Of32(float32(narrow.Float(uint16(x)))) })
}

var roundings = [...]func(float64) float64{
	builtin.Default: math.Trunc, builtin.Nearest: math.RoundToEven, builtin.TowardZero: math.Trunc,
	builtin.Up: math.Ceil, builtin.Down: math.Floor,
}

// Rounded returns the conversion that a builtin's name asks for, or nil if that is C's own.
func Rounded(from, to *ir.Type, how *builtin.Func) Operator {
	toNearest := Conversion(from, to, false)
	switch {
	case to.IsFloat() && how.Rounding <= builtin.Nearest, !to.IsFloat() && from.IsInteger() && !how.Saturate:
		return nil
	case to.IsFloat() && from.IsFloat():
		return func(x, _, _ uint64) uint64 {
			nearest := toNearest(x, 0, 0)
			return directed(to, how.Rounding, nearest, order(Value(from, x), Value(to, nearest)))
		}
	case to.IsFloat():
		return func(x, _, _ uint64) uint64 {
			nearest := toNearest(x, 0, 0)
			return directed(to, how.Rounding, nearest, new(big.Float).SetInt(exact(from, x)).Cmp(big.NewFloat(Value(to, nearest))))
		}
	case from.IsFloat():
		round, toInteger := roundings[how.Rounding], saturation(to)
		return func(x, _, _ uint64) uint64 { return toInteger(round(Value(from, x))) }
	}
	return func(x, _, _ uint64) uint64 { return clamped(to, exact(from, x)) }
}

// order returns the sign of x - y, and 0 if either is not a number.
func order(x, y float64) int { return int(Bool(x > y)) - int(Bool(x < y)) }

// directed moves a result that was rounded to the nearest. Side is the sign of the exact result less that.
func directed(t *ir.Type, mode builtin.Rounding, nearest uint64, side int) uint64 {
	if mode == builtin.Up && side > 0 || mode == builtin.Down && side < 0 || mode == builtin.TowardZero && side*order(Value(t, nearest), 0) < 0 {
		return next(t, nearest, Bits(t, math.Inf(side)))
	}
	return nearest
}

// residuals has the operations that CUDA has in all four roundings. Each gives a number with the sign
// of its exact result less r.
var residuals = map[string]func(x, y, z, r *big.Rat) *big.Rat{
	"add":      func(x, y, _, r *big.Rat) *big.Rat { return x.Sub(x.Add(x, y), r) },
	"subtract": func(x, y, _, r *big.Rat) *big.Rat { return x.Sub(x.Sub(x, y), r) },
	"multiply": func(x, y, _, r *big.Rat) *big.Rat { return x.Sub(x.Mul(x, y), r) },
	"divide":   func(x, y, _, r *big.Rat) *big.Rat { return x.Sub(x.Quo(x, y), r) },
	"recip":    func(x, _, _, r *big.Rat) *big.Rat { return x.Sub(x.Inv(x), r) },
	"sqrt":     func(x, _, _, r *big.Rat) *big.Rat { return x.Sub(x, r.Mul(r, r)) },
	"fma":      func(x, y, z, r *big.Rat) *big.Rat { return x.Sub(x.Add(x.Mul(x, y), z), r) },
}

// withRounding returns one of those operations as f rounds it, given how it rounds to the nearest.
func withRounding(f *builtin.Func, t *ir.Type, toNearest Operator) Operator {
	exactly := func(bits uint64) *big.Rat { return new(big.Rat).SetFloat64(Value(t, bits)) } // nil unless finite
	return func(x, y, z uint64) uint64 {
		nearest := toNearest(x, y, z)
		a, b, addend, r := exactly(x), exactly(y), exactly(z), exactly(nearest)
		dividesByZero := f.Does("divide") && Value(t, y) == 0 || f.Does("recip") && Value(t, x) == 0
		switch {
		case a == nil || b == nil || addend == nil || dividesByZero:
			return nearest
		case r == nil:
			return directed(t, f.Rounding, nearest, order(0, Value(t, nearest)))
		default:
			return directed(t, f.Rounding, nearest, residuals[f.Op](a, b, addend, r).Sign())
		}
	}
}
