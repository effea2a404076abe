package eval

import (
	"math"

	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
	"loopbook/internal/scalar"
	"loopbook/internal/scalar/libm"
)

// mathBuiltins are those that are more than a function of package scalar on each lane.
func mathBuiltins() builtinTable {
	return builtinTable{
		"convert": func(c *compiler, call builtinCall) value {
			return c.rounded(call.args[0], call.typeOf(0), call.T, call.entry)
		},
		"reinterpret": func(c *compiler, call builtinCall) value { return c.reinterpret(call.args[0], call.typeOf(0), call.T) },
		"nan": func(c *compiler, call builtinCall) value {
			return c.cast(value{c.float(ir.Float64, math.NaN())}, ir.Float64, call.T)
		},
		"infinity": func(c *compiler, call builtinCall) value { return value{c.float(call.T, math.Inf(1))} },
		"sincos":   twoResults(func(_ *ir.Type, x, _ float64) (float64, float64) { return libm.Sin(x), libm.Cos(x) }),
		"sincospi": twoResults(func(_ *ir.Type, x, _ float64) (float64, float64) { return libm.SinPi(x), libm.CosPi(x) }),
		"modf": twoResults(func(_ *ir.Type, x, _ float64) (float64, float64) {
			return math.Copysign(fraction(x, math.Trunc), x), math.Trunc(x)
		}),
		"fract": twoResults(func(t *ir.Type, x, _ float64) (float64, float64) {
			return min(fraction(x, math.Floor), scalar.Value(t, scalar.Bits(t, 1)-1)), math.Floor(x)
		}),
		"frexp":    twoResults(func(_ *ir.Type, x, _ float64) (float64, float64) { return asFloats(math.Frexp(x)) }),
		"lgamma_r": twoResults(func(_ *ir.Type, x, _ float64) (float64, float64) { return asFloats(libm.LogGamma(x)) }),
		"remquo":   twoResults(func(_ *ir.Type, x, y float64) (float64, float64) { return asFloats(libm.Remainder(x, y)) }),
	}
}

// rounded converts v in the way that a builtin's name asks for.
func (c *compiler) rounded(v value, from, to *ir.Type, how *builtin.Func) value {
	fn := scalar.Rounded(from.Lane(), to.Lane(), how)
	if fn == nil {
		return c.cast(v, from, to)
	}
	return eachLane(to, func(i int) reg { return c.apply(fn, v[i]) })
}

// twoResults is a function that returns its first result, and stores the second through its last
// argument. If it returns nothing, the first goes through the argument before.
func twoResults(fn func(t *ir.Type, x, y float64) (first, second float64)) implementation {
	return func(c *compiler, call builtinCall) value {
		t, pointer := call.typeOf(0), call.entry.Pointer()
		var results [2]value
		for which := range results {
			results[which] = eachLane(t, func(i int) reg {
				return c.apply(func(x, y, _ uint64) uint64 {
					first, second := fn(t.Lane(), scalar.Value(t.Lane(), x), scalar.Value(t.Lane(), y))
					return scalar.Bits(t.Lane(), [2]float64{first, second}[which])
				}, call.args[0][i], call.args[pointer-1][i])
			})
		}
		for arg := pointer; arg < len(call.args); arg++ {
			target := c.through(call, arg)
			c.store(target, c.cast(results[arg+2-len(call.args)], t, target.t))
		}
		return results[0][:registersFor(call.T)]
	}
}

func asFloats(x float64, n int) (float64, float64) { return x, float64(n) }

// fraction returns what lies beyond the whole part of x.
func fraction(x float64, whole func(float64) float64) float64 {
	if x == 0 || math.IsInf(x, 0) {
		return math.Copysign(0, x)
	}
	return x - whole(x)
}
