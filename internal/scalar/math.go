package scalar

import (
	"math"

	"loopbook/internal/ir"
	"loopbook/internal/scalar/libm"
)

// Functions of floats are computed in double precision and rounded once more.

func onFloats(fn func(x, y float64) float64) function {
	return func(t *ir.Type) Operator {
		return func(x, y, _ uint64) uint64 { return Bits(t, fn(Value(t, x), Value(t, y))) }
	}
}

func operator(op ir.Op) function { return func(t *ir.Type) Operator { return Binary(op, t) } }

func predicate(holds func(x, y float64) bool) function {
	return func(t *ir.Type) Operator {
		return func(x, y, _ uint64) uint64 { return Bool(holds(Value(t, x), Value(t, y))) }
	}
}

func ternary(fn func(x, y, z float64) float64) function {
	return func(t *ir.Type) Operator {
		return func(x, y, z uint64) uint64 { return Bits(t, fn(Value(t, x), Value(t, y), Value(t, z))) }
	}
}

// withInteger is a function of a float and an int.
func withInteger(fn func(x float64, n int) float64) function {
	return func(t *ir.Type) Operator {
		return func(x, n, _ uint64) uint64 { return Bits(t, fn(Value(t, x), int(int64(n)))) }
	}
}

func toInteger(fn func(float64) float64) function {
	return func(t *ir.Type) Operator {
		convert := truncation(ir.Int64)
		return func(x, _, _ uint64) uint64 { return convert(fn(Value(t, x))) }
	}
}

func mathFunctions() map[string]function {
	table := map[string]function{
		"add": operator(ir.Add), "subtract": operator(ir.Sub), "multiply": operator(ir.Mul), "divide": operator(ir.Div),
		"fma": fusedMultiplyAdd, "mad": fusedMultiplyAdd,
		"nextafter":  func(t *ir.Type) Operator { return func(x, y, _ uint64) uint64 { return next(t, x, y) } },
		"mix":        ternary(func(x, y, a float64) float64 { return x + float64((y-x)*a) }),
		"smoothstep": ternary(smoothstep),
		"norm3d":     ternary(func(x, y, z float64) float64 { return math.Hypot(math.Hypot(x, y), z) }),
		"rnorm3d":    ternary(func(x, y, z float64) float64 { return 1 / math.Hypot(math.Hypot(x, y), z) }),

		"ldexp": withInteger(math.Ldexp), "rootn": withInteger(libm.Root),
		"pown":   withInteger(func(x float64, n int) float64 { return libm.Pow(x, float64(n)) }),
		"lround": toInteger(math.Round), "lrint": toInteger(math.RoundToEven),
		"ilogb": toInteger(func(x float64) float64 { return float64(math.Ilogb(x)) }),

		"isequal": operator(ir.Eq), "isnotequal": operator(ir.Ne), "isgreater": operator(ir.Gt),
		"isgreaterequal": operator(ir.Ge), "isless": operator(ir.Lt), "islessequal": operator(ir.Le),

		"isunordered": predicate(func(x, y float64) bool { return math.IsNaN(x) || math.IsNaN(y) }),
		"isnan":       predicate(func(x, _ float64) bool { return math.IsNaN(x) }),
		"isinf":       predicate(func(x, _ float64) bool { return math.IsInf(x, 0) }),
		"isfinite":    predicate(func(x, _ float64) bool { return x-x == 0 }),
		"signbit":     predicate(func(x, _ float64) bool { return math.Signbit(x) }),
		"isnormal": func(t *ir.Type) Operator {
			return predicate(func(x, _ float64) bool { return math.Abs(x) >= smallestNormal[t] && !math.IsInf(x, 0) })(t)
		},
		"islessgreater": predicate(func(x, y float64) bool { return x < y || x > y }),
		"isordered":     predicate(func(x, y float64) bool { return x <= y || x > y }),
	}
	for op, fn := range unaryFunctions {
		table[op] = func(t *ir.Type) Operator {
			return func(x, _, _ uint64) uint64 { return Bits(t, fn(Value(t, x))) }
		}
	}
	for op, fn := range binaryFunctions {
		table[op] = onFloats(fn)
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
	"sqrt": math.Sqrt, "tgamma": libm.Gamma, "sign": Sign,

	"lgamma":     func(x float64) float64 { y, _ := libm.LogGamma(x); return y },
	"recip":      func(x float64) float64 { return 1 / x },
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
	"step":      func(edge, x float64) float64 { return float64(Bool(!(x < edge))) },
	"maxmag":    func(x, y float64) float64 { return byMagnitude(x, y, fmax) },
	"minmag":    func(x, y float64) float64 { return byMagnitude(x, y, fmin) },
	"fdim": func(x, y float64) float64 {
		if x <= y {
			return 0
		}
		return x - y
	},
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

// Sign returns 1 or -1, a zero as it is, and 0 for a NaN.
func Sign(x float64) float64 {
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

var smallestNormal = map[*ir.Type]float64{ir.Float16: 0x1p-14, ir.BFloat16: 0x1p-126, ir.Float32: 0x1p-126, ir.Float64: 0x1p-1022}

// next returns the neighbour of from that lies toward to.
func next(t *ir.Type, from, to uint64) uint64 {
	switch x, y := Value(t, from), Value(t, to); {
	case x == y || math.IsNaN(y):
		return to
	case math.IsNaN(x):
		return from
	case x == 0:
		return Bits(t, math.Copysign(0, y)) + 1
	case (x < y) == (x > 0):
		return from + 1
	default:
		return from - 1
	}
}

func fusedMultiplyAdd(t *ir.Type) Operator {
	if t == ir.Float64 {
		return func(x, y, z uint64) uint64 { return Bits(t, math.FMA(Value(t, x), Value(t, y), Value(t, z))) }
	}
	return func(x, y, z uint64) uint64 {
		// The product is exact. Rounding the sum to an odd double lets it be rounded again safely.
		product, addend := float64(Value(t, x)*Value(t, y)), Value(t, z)
		sum := product + addend
		part := sum - product
		if lost := (product - (sum - part)) + (addend - part); math.Abs(lost) > 0 && math.Float64bits(sum)&1 == 0 {
			sum = math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
		}
		return Bits(t, sum)
	}
}
