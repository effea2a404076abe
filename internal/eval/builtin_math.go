package eval

import (
	"math"
	"math/big"

	"loopbook/internal/eval/libm"
	"loopbook/internal/ir"
)

// Functions of floats are computed in double precision and rounded once more.

func floatOperator(t *ir.Type, fn func(x, y float64) float64) operator {
	f := formatOf(t)
	return func(x, y, _ uint64) uint64 { return f.bits(fn(f.value(x), f.value(y))) }
}

func onFloats(fn func(x, y float64) float64) func(t *ir.Type) operator {
	return func(t *ir.Type) operator { return floatOperator(t, fn) }
}

func ternary(fn func(x, y, z float64) float64) implementation {
	return perLane(func(t *ir.Type) operator {
		f := formatOf(t)
		return func(x, y, z uint64) uint64 { return f.bits(fn(f.value(x), f.value(y), f.value(z))) }
	})
}

// withInteger is a function of a float and an int.
func withInteger(fn func(x float64, n int) float64) implementation {
	return perLane(func(t *ir.Type) operator {
		f := formatOf(t)
		return func(x, n, _ uint64) uint64 { return f.bits(fn(f.value(x), int(int64(n)))) }
	})
}

func toInteger(fn func(float64) float64) implementation {
	return perLane(func(t *ir.Type) operator {
		convert := truncation(ir.Int64)
		return func(x, _, _ uint64) uint64 { return convert(fn(formatOf(t).value(x))) }
	})
}

func predicate(holds func(f format, x, y float64) bool) implementation {
	return func(c *compiler, call builtinCall) value {
		f := formatOf(call.typeOf(0).Lane())
		fn := func(x, y, _ uint64) uint64 { return ofBool(holds(f, f.value(x), f.value(y))) }
		return eachLane(call.T, func(i int) reg { return c.truth(call.T, c.apply(fn, call.args[0][i], call.args[len(call.args)-1][i])) })
	}
}

// twoResults is a function that returns its first result, and stores the second through its last
// argument. If it returns nothing, the first goes through the argument before.
func twoResults(fn func(f format, x, y float64) (first, second float64)) implementation {
	return func(c *compiler, call builtinCall) value {
		t, pointer := call.typeOf(0), call.entry.Pointer()
		f := formatOf(t.Lane())
		var results [2]value
		for which := range results {
			results[which] = eachLane(t, func(i int) reg {
				return c.apply(func(x, y, _ uint64) uint64 {
					first, second := fn(f, f.value(x), f.value(y))
					return f.bits([2]float64{first, second}[which])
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

func mathBuiltins() builtinTable {
	table := builtinTable{
		"add":      roundable(onFloats(func(x, y float64) float64 { return x + y }), func(x, y, _, r *big.Rat) *big.Rat { return x.Sub(x.Add(x, y), r) }),
		"subtract": roundable(onFloats(func(x, y float64) float64 { return x - y }), func(x, y, _, r *big.Rat) *big.Rat { return x.Sub(x.Sub(x, y), r) }),
		"multiply": roundable(onFloats(func(x, y float64) float64 { return x * y }), func(x, y, _, r *big.Rat) *big.Rat { return x.Sub(x.Mul(x, y), r) }),
		"divide":   roundable(onFloats(func(x, y float64) float64 { return x / y }), func(x, y, _, r *big.Rat) *big.Rat { return x.Sub(x.Quo(x, y), r) }),
		"recip":    roundable(onFloats(func(x, _ float64) float64 { return 1 / x }), func(x, _, _, r *big.Rat) *big.Rat { return x.Sub(x.Inv(x), r) }),
		"sqrt":     roundable(onFloats(func(x, _ float64) float64 { return math.Sqrt(x) }), func(x, _, _, r *big.Rat) *big.Rat { return x.Sub(x, r.Mul(r, r)) }),
		"fma":      roundable(fusedMultiplyAdd, func(x, y, z, r *big.Rat) *big.Rat { return x.Sub(x.Add(x.Mul(x, y), z), r) }),

		"nextafter": perLane(func(t *ir.Type) operator { return func(x, y, _ uint64) uint64 { return formatOf(t).next(x, y) } }),
		"nan": func(c *compiler, call builtinCall) value {
			return c.cast(value{c.float(ir.Float64, math.NaN())}, ir.Float64, call.T)
		},
		"infinity":   func(c *compiler, call builtinCall) value { return value{c.float(call.T, math.Inf(1))} },
		"mix":        ternary(func(x, y, a float64) float64 { return x + float64((y-x)*a) }),
		"smoothstep": ternary(smoothstep),
		"norm3d":     ternary(func(x, y, z float64) float64 { return math.Hypot(math.Hypot(x, y), z) }),
		"rnorm3d":    ternary(func(x, y, z float64) float64 { return 1 / math.Hypot(math.Hypot(x, y), z) }),

		"ldexp": withInteger(math.Ldexp), "rootn": withInteger(libm.Root),
		"pown":   withInteger(func(x float64, n int) float64 { return libm.Pow(x, float64(n)) }),
		"lround": toInteger(math.Round), "lrint": toInteger(math.RoundToEven),
		"ilogb": toInteger(func(x float64) float64 { return float64(math.Ilogb(x)) }),

		"isequal": asOperator(ir.Eq), "isnotequal": asOperator(ir.Ne), "isgreater": asOperator(ir.Gt),
		"isgreaterequal": asOperator(ir.Ge), "isless": asOperator(ir.Lt), "islessequal": asOperator(ir.Le),

		"isunordered":   predicate(func(_ format, x, y float64) bool { return math.IsNaN(x) || math.IsNaN(y) }),
		"isnan":         predicate(func(_ format, x, _ float64) bool { return math.IsNaN(x) }),
		"isinf":         predicate(func(_ format, x, _ float64) bool { return math.IsInf(x, 0) }),
		"isfinite":      predicate(func(_ format, x, _ float64) bool { return x-x == 0 }),
		"signbit":       predicate(func(_ format, x, _ float64) bool { return math.Signbit(x) }),
		"isnormal":      predicate(func(f format, x, _ float64) bool { return math.Abs(x) >= smallestNormal[f] && !math.IsInf(x, 0) }),
		"islessgreater": predicate(func(_ format, x, y float64) bool { return x < y || x > y }),
		"isordered":     predicate(func(_ format, x, y float64) bool { return x <= y || x > y }),

		"sincos":   twoResults(func(_ format, x, _ float64) (float64, float64) { return libm.Sin(x), libm.Cos(x) }),
		"sincospi": twoResults(func(_ format, x, _ float64) (float64, float64) { return libm.SinPi(x), libm.CosPi(x) }),
		"modf": twoResults(func(_ format, x, _ float64) (float64, float64) {
			return math.Copysign(fraction(x, math.Trunc), x), math.Trunc(x)
		}),
		"fract": twoResults(func(f format, x, _ float64) (float64, float64) {
			return min(fraction(x, math.Floor), f.value(f.bits(1)-1)), math.Floor(x)
		}),
		"frexp":    twoResults(func(_ format, x, _ float64) (float64, float64) { return asFloats(math.Frexp(x)) }),
		"lgamma_r": twoResults(func(_ format, x, _ float64) (float64, float64) { return asFloats(libm.LogGamma(x)) }),
		"remquo":   twoResults(func(_ format, x, y float64) (float64, float64) { return asFloats(libm.Remainder(x, y)) }),
	}
	for op, fn := range unaryFunctions {
		table[op] = perLane(func(t *ir.Type) operator {
			f := formatOf(t)
			return func(x, _, _ uint64) uint64 { return f.bits(fn(f.value(x))) }
		})
	}
	for op, fn := range binaryFunctions {
		table[op] = perLane(onFloats(fn))
	}
	return table
}

var unaryFunctions = map[string]func(float64) float64{
	"fabs": math.Abs, "floor": math.Floor, "ceil": math.Ceil, "trunc": math.Trunc, "rint": math.RoundToEven, "round": math.Round,
	"sin": libm.Sin, "cos": libm.Cos, "tan": libm.Tan, "asin": libm.Asin, "acos": libm.Acos, "atan": math.Atan,
	"sinpi": libm.SinPi, "cospi": libm.CosPi, "tanpi": libm.TanPi,
	"sinh": libm.Sinh, "cosh": libm.Cosh, "tanh": math.Tanh, "asinh": math.Asinh, "acosh": math.Acosh, "atanh": math.Atanh,
	"exp": libm.Exp, "exp2": libm.Exp2, "exp10": libm.Exp10, "expm1": math.Expm1, "cbrt": math.Cbrt,
	"log": libm.Log, "log2": libm.Log2, "log10": libm.Log10, "log1p": math.Log1p, "logb": math.Logb,
	"erf": math.Erf, "erfc": math.Erfc, "erfinv": math.Erfinv, "erfcinv": libm.Erfcinv, "erfcx": libm.Erfcx,
	"tgamma": libm.Gamma, "sign": sign,

	"lgamma":     func(x float64) float64 { y, _ := libm.LogGamma(x); return y },
	"rsqrt":      func(x float64) float64 { return 1 / math.Sqrt(x) },
	"rcbrt":      func(x float64) float64 { return 1 / math.Cbrt(x) },
	"acospi":     func(x float64) float64 { return libm.Acos(x) / math.Pi },
	"asinpi":     func(x float64) float64 { return libm.Asin(x) / math.Pi },
	"atanpi":     func(x float64) float64 { return math.Atan(x) / math.Pi },
	"degrees":    func(x float64) float64 { return x * (180 / math.Pi) },
	"radians":    func(x float64) float64 { return x * (math.Pi / 180) },
	"normcdf":    func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 },
	"normcdfinv": func(x float64) float64 { return -math.Sqrt2 * libm.Erfcinv(2*x) },
	"saturate":   func(x float64) float64 { return fmin(fmax(x, 0), 1) },
}

var binaryFunctions = map[string]func(x, y float64) float64{
	"atan2": libm.Atan2, "copysign": math.Copysign, "fmod": math.Mod, "hypot": math.Hypot, "pow": libm.Pow, "powr": libm.Powr,

	"remainder": func(x, y float64) float64 { rest, _ := libm.Remainder(x, y); return rest },
	"rhypot":    func(x, y float64) float64 { return 1 / math.Hypot(x, y) },
	"atan2pi":   func(y, x float64) float64 { return libm.Atan2(y, x) / math.Pi },
	"step":      func(edge, x float64) float64 { return float64(ofBool(!(x < edge))) },
	"maxmag":    func(x, y float64) float64 { return byMagnitude(x, y, fmax) },
	"minmag":    func(x, y float64) float64 { return byMagnitude(x, y, fmin) },
	"fdim": func(x, y float64) float64 {
		if x <= y {
			return 0
		}
		return x - y
	},
}

func asFloats(x float64, n int) (float64, float64) { return x, float64(n) }

// fraction returns what lies beyond the whole part of x.
func fraction(x float64, whole func(float64) float64) float64 {
	if x == 0 || math.IsInf(x, 0) {
		return math.Copysign(0, x)
	}
	return x - whole(x)
}

// fmax and fmin ignore a NaN, unlike Go's.
func fmax(x, y float64) float64 {
	if math.IsNaN(x) || y > x {
		return y
	}
	return x
}

func fmin(x, y float64) float64 { return -fmax(-x, -y) }

func byMagnitude(x, y float64, pick func(x, y float64) float64) float64 {
	switch {
	case math.Abs(x) == math.Abs(y):
		return pick(x, y)
	case pick(math.Abs(x), math.Abs(y)) == math.Abs(x):
		return x
	default:
		return y
	}
}

func sign(x float64) float64 {
	switch {
	case math.IsNaN(x):
		return 0
	case x == 0:
		return x
	default:
		return math.Copysign(1, x)
	}
}

func smoothstep(low, high, x float64) float64 {
	t := min(max((x-low)/(high-low), 0), 1)
	return t * t * (3 - float64(2*t))
}

var smallestNormal = [...]float64{binary16: 0x1p-14, bfloat16: 0x1p-126, binary32: 0x1p-126, binary64: 0x1p-1022}

// next returns the neighbour of from that lies toward to.
func (f format) next(from, to uint64) uint64 {
	switch x, y := f.value(from), f.value(to); {
	case x == y || math.IsNaN(y):
		return to
	case math.IsNaN(x):
		return from
	case x == 0:
		return f.bits(math.Copysign(0, y)) + 1
	case (x < y) == (x > 0):
		return from + 1
	default:
		return from - 1
	}
}

func fusedMultiplyAdd(t *ir.Type) operator {
	f := formatOf(t)
	if f == binary64 {
		return func(x, y, z uint64) uint64 { return of64(math.FMA(f64(x), f64(y), f64(z))) }
	}
	return func(x, y, z uint64) uint64 {
		// The product is exact. Rounding the sum to an odd double lets it be rounded again safely.
		product, addend := float64(f.value(x)*f.value(y)), f.value(z)
		sum := product + addend
		part := sum - product
		if lost := (product - (sum - part)) + (addend - part); math.Abs(lost) > 0 && of64(sum)&1 == 0 {
			sum = math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
		}
		return f.bits(sum)
	}
}
