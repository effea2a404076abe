package eval

import (
	"math"
	"math/big"

	"loopbook/internal/half"
	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
)

func conversionBuiltins() builtinTable {
	decode := func(f half.Format) implementation {
		return plain(func(x, _, _ uint64) uint64 { return of32(float32(f.Float(uint16(x)))) })
	}
	return builtinTable{
		"convert": conversion,
		"reinterpret": func(c *compiler, call builtinCall) value {
			return c.reinterpret(call.args[0], call.typeOf(0), call.T)
		},
		"__encode_e4m3": encode(half.E4M3), "__decode_e4m3": decode(half.E4M3),
		"__encode_e5m2": encode(half.E5M2), "__decode_e5m2": decode(half.E5M2),
	}
}

func encode(narrow half.Format) implementation {
	return perLane(func(t *ir.Type) operator {
		from, largest := formatOf(t), narrow.Max()
		return func(bits, clamps, _ uint64) uint64 {
			x := from.value(bits)
			switch {
			case math.IsNaN(x):
				return math.MaxInt8
			case clamps != 0:
				x = max(-largest, min(x, largest))
			}
			return uint64(narrow.Bits(x))
		}
	})
}

var roundings = [...]func(float64) float64{
	builtin.Default: math.Trunc, builtin.Nearest: math.RoundToEven, builtin.TowardZero: math.Trunc,
	builtin.Up: math.Ceil, builtin.Down: math.Floor,
}

func conversion(c *compiler, call builtinCall) value {
	return c.rounded(call.args[0], call.typeOf(0), call.T, call.entry)
}

// rounded converts v in the way that a builtin's name asks for.
func (c *compiler) rounded(v value, fromType, toType *ir.Type, how *builtin.Func) value {
	from, to := fromType.Lane(), toType.Lane()
	source, target := formatOf(from), formatOf(to)
	var fn operator
	switch {
	case to.IsFloat() && how.Rounding <= builtin.Nearest, !to.IsFloat() && from.IsInteger() && !how.Saturate:
		return c.cast(v, fromType, toType)
	case to.IsFloat() && from.IsFloat():
		fn = func(x, _, _ uint64) uint64 {
			nearest := target.bits(source.value(x))
			return target.directed(how.Rounding, nearest, order(source.value(x), target.value(nearest)))
		}
	case to.IsFloat():
		toNearest := integerToFloat(from, target)
		fn = func(x, _, _ uint64) uint64 {
			nearest := toNearest(x, 0, 0)
			return target.directed(how.Rounding, nearest, new(big.Float).SetInt(exact(from, x)).Cmp(big.NewFloat(target.value(nearest))))
		}
	case from.IsFloat():
		round, toInteger := roundings[how.Rounding], saturation(to)
		fn = func(x, _, _ uint64) uint64 { return toInteger(round(source.value(x))) }
	default:
		fn = func(x, _, _ uint64) uint64 { return clamped(to, exact(from, x)) }
	}
	return eachLane(toType, func(i int) reg { return c.apply(fn, v[i]) })
}

// order returns the sign of x - y, and 0 if either is not a number.
func order(x, y float64) int { return int(ofBool(x > y)) - int(ofBool(x < y)) }

// directed moves a result that was rounded to the nearest. Side is the sign of the exact result less that.
func (f format) directed(mode builtin.Rounding, nearest uint64, side int) uint64 {
	if mode == builtin.Up && side > 0 || mode == builtin.Down && side < 0 || mode == builtin.TowardZero && side*order(f.value(nearest), 0) < 0 {
		return f.next(nearest, f.bits(math.Inf(side)))
	}
	return nearest
}

// A residual has the sign of an operation's exact result less r.
type residual func(x, y, z, r *big.Rat) *big.Rat

// roundable is an operation that CUDA has in all four roundings.
func roundable(toNearest func(t *ir.Type) operator, rest residual) implementation {
	return func(c *compiler, call builtinCall) value {
		fn, f, mode := toNearest(call.T.Lane()), formatOf(call.T.Lane()), call.entry.Rounding
		if mode <= builtin.Nearest {
			return c.applyToLanes(call, fn)
		}
		return c.applyToLanes(call, func(x, y, z uint64) uint64 {
			nearest := fn(x, y, z)
			exactly := func(bits uint64) *big.Rat { return new(big.Rat).SetFloat64(f.value(bits)) } // nil unless finite
			a, b, addend, r := exactly(x), exactly(y), exactly(z), exactly(nearest)
			dividesByZero := call.entry.Does("divide") && f.value(y) == 0 || call.entry.Does("recip") && f.value(x) == 0
			switch {
			case a == nil || b == nil || addend == nil || dividesByZero:
				return nearest
			case r == nil:
				return f.directed(mode, nearest, order(0, f.value(nearest)))
			default:
				return f.directed(mode, nearest, rest(a, b, addend, r).Sign())
			}
		})
	}
}
