package libm

import "math"

// Exp returns e to the power x.
func Exp(x float64) float64 { return exp(exactly(x)) }

// Exp2 returns 2 to the power x.
func Exp2(x float64) float64 { return raised(ln2, x) }

// Exp10 returns 10 to the power x.
func Exp10(x float64) float64 { return raised(ln10, x) }

// Log returns the natural logarithm.
func Log(x float64) float64 { return logTo(exactly(1), x) }

// Log2 returns the binary logarithm.
func Log2(x float64) float64 { return logTo(ln2, x) }

// Log10 returns the decimal logarithm.
func Log10(x float64) float64 { return logTo(ln10, x) }

func logTo(base wide, x float64) float64 {
	if !isPositive(x) {
		return math.Log(x)
	}
	return log(x).over(base).hi
}

// Pow returns x to the power y.
func Pow(x, y float64) float64 {
	switch {
	case y == 2:
		return x * x
	case x == 0 || !isFinite(x) || !isFinite(y):
		return math.Pow(x, y)
	case x > 0:
		return raised(log(x), y)
	case y != math.Trunc(y):
		return math.NaN()
	case math.Mod(y, 2) == 0:
		return raised(log(-x), y)
	default:
		return -raised(log(-x), y)
	}
}

// Powr is OpenCL's exp(y × log(x)), which has none of Pow's exceptions.
func Powr(x, y float64) float64 {
	if !isPositive(x) || !isFinite(y) {
		return math.Exp(y * Log(x))
	}
	return raised(log(x), y)
}

// Root returns the nth root of x.
func Root(x float64, n int) float64 {
	switch {
	case n == 0, x < 0 && n%2 == 0:
		return math.NaN()
	case math.Signbit(x) && n%2 != 0:
		return -Root(-x, n)
	case !isPositive(x):
		return math.Pow(math.Abs(x), float64(n))
	default:
		return exp(log(x).over(exactly(float64(n))))
	}
}

// Beyond this, the lesser of exp(x) and exp(-x) does not show in their sum.
const oneSided = 20

// Sinh returns the hyperbolic sine.
func Sinh(x float64) float64 {
	if math.Abs(x) > oneSided {
		return math.Copysign(Cosh(x), x)
	}
	t := math.Expm1(math.Abs(x))
	return math.Copysign((t+t/(t+1))/2, x)
}

// Cosh returns the hyperbolic cosine.
func Cosh(x float64) float64 {
	switch x = math.Abs(x); {
	case !isFinite(x):
		return x
	case x > oneSided:
		return exp(exactly(x).plus(ln2.negated()))
	default:
		e := Exp(x)
		return (e + 1/e) / 2
	}
}

// Gamma returns the gamma function.
func Gamma(x float64) float64 {
	switch {
	case x == 0 || !isFinite(x) || x > 200 || x < 0 && x == math.Trunc(x):
		return math.Gamma(x)
	case x > 0:
		return exp(logGamma(x))
	case x < -200:
		return math.Copysign(0, SinPi(x))
	case x > -0x1p-60:
		return 1 / x
	default: // Γ(x) Γ(-x) = -π / (x sin πx)
		sine := SinPi(x)
		return math.Copysign(exp(log(math.Pi/math.Abs(x*sine)).plus(logGamma(-x).negated())), sine)
	}
}

// logGamma uses Stirling's series, after raising x to where that converges.
func logGamma(x float64) wide {
	logOf := func(x wide) wide { return log(x.hi).plus(exactly(x.lo / x.hi)) }
	z, factors := exactly(x), exactly(1)
	for ; z.hi < 20; z = z.plus(exactly(1)) {
		factors = factors.times(z)
	}
	series := 0.0
	for _, coefficient := range [...]float64{1.0 / 156, -691.0 / 360360, 1.0 / 1188, -1.0 / 1680, 1.0 / 1260, -1.0 / 360, 1.0 / 12} {
		series = series/(z.hi*z.hi) + coefficient
	}
	constant := logOf(pi).plus(ln2).times(exactly(0.5))
	return z.plus(exactly(-0.5)).times(logOf(z)).plus(z.negated()).plus(constant).plus(exactly(series / z.hi)).plus(logOf(factors).negated())
}

// LogGamma returns the logarithm of the gamma function's magnitude, and that function's sign.
func LogGamma(x float64) (float64, int) {
	y, sign := math.Lgamma(x)
	switch {
	case x == 0:
		return y, int(math.Copysign(1, x))
	case !isFinite(x):
		return math.Abs(x), 1
	case math.Abs(x) < 0x1p-70:
		return -Log(math.Abs(x)), sign
	case x > 0 && x < 3 && math.Abs(y) > 0.01: // Go's loses digits here, though not close to the zeros
		return logGamma(x).hi, sign
	default:
		return y, sign
	}
}

// Erfcx returns exp(x²) erfc(x).
func Erfcx(x float64) float64 {
	if x < 25 {
		return exp(product(x, x)) * math.Erfc(x)
	}
	series := 1.0
	for n := 15.0; n > 0; n -= 2 {
		series = 1 - series*n/(2*x*x)
	}
	return series / math.SqrtPi / x
}

// Erfcinv returns the inverse of erfc.
func Erfcinv(y float64) float64 {
	switch {
	case y > 1.5 && y < 2:
		return -Erfcinv(2 - y)
	case !(y > 0 && y < 0.5):
		return math.Erfinv(1 - y)
	}
	target := Log(y)
	x := math.Sqrt(-target)
	for range 8 { // Newton's method on log erfc
		scaled := Erfcx(x)
		x += (Log(scaled) - x*x - target) * scaled * math.SqrtPi / 2
	}
	return x
}
