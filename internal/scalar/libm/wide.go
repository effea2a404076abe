// Package libm has the functions of math.h that Go's package math lacks, or computes with more than
// a few units of error in the last place somewhere in their range.
//
// Most rest on a logarithm and an exponential that carry about 64 bits in a pair of doubles, so a
// result that a double holds exactly, such as pow(10, 3) or log10(1000), comes out exact.
package libm

import "math"

// A wide number is hi + lo, where lo is what hi lost by rounding.
type wide struct{ hi, lo float64 }

func exactly(x float64) wide { return wide{x, 0} }

func sum(x, y float64) wide {
	s := x + y
	part := s - x
	return wide{s, (x - (s - part)) + (y - part)}
}

func product(x, y float64) wide {
	p := float64(x * y)
	return wide{p, math.FMA(x, y, -p)}
}

func (x wide) negated() wide { return wide{-x.hi, -x.lo} }

func (x wide) plus(y wide) wide {
	s := sum(x.hi, y.hi)
	return sum(s.hi, s.lo+(x.lo+y.lo))
}

func (x wide) times(y wide) wide {
	p := product(x.hi, y.hi)
	return sum(p.hi, p.lo+(x.hi*y.lo+x.lo*y.hi))
}

func (x wide) over(y wide) wide {
	quotient := x.hi / y.hi
	rest := x.plus(y.times(exactly(-quotient)))
	return sum(quotient, rest.hi/y.hi)
}

var (
	ln2  = wide{math.Ln2, math.Ln2 - 0x1.62e42fefa39efp-1}
	ln10 = wide{math.Ln10, math.Ln10 - 0x1.26bb1bbb55516p+1}
	pi   = wide{math.Pi, math.Pi - 0x1.921fb54442d18p+1}
)

// log returns the logarithm of a positive, finite x, from the series of 2 atanh((m-1)/(m+1)).
func log(x float64) wide {
	m, exponent := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, exponent = 2*m, exponent-1
	}
	s := exactly(m - 1).over(sum(m, 1))
	square, tail := s.times(s), 0.0
	for n := 27.0; n >= 5; n -= 2 {
		tail = (tail + 1/n) * square.hi
	}
	third := wide{1.0 / 3, 1.0/3 - 0x1.5555555555555p-2}
	half := s.plus(s.times(square).times(third.plus(exactly(tail))))
	return ln2.times(exactly(float64(exponent))).plus(wide{2 * half.hi, 2 * half.lo})
}

// exp returns e to the power x, from Taylor's series after taking out a power of two.
func exp(x wide) float64 {
	if !(math.Abs(x.hi) < 800) {
		return math.Exp(x.hi)
	}
	k := math.RoundToEven(x.hi * math.Log2E)
	r, tail := x.plus(ln2.times(exactly(-k))), 0.0
	for _, coefficient := range inverseFactorials {
		tail = (tail + coefficient) * r.hi
	}
	return math.Ldexp(exactly(1).plus(r.plus(r.times(r).times(sum(0.5, tail)))).hi, int(k))
}

// inverseFactorials goes from 1/15! to 1/3!.
var inverseFactorials = [...]float64{
	1.0 / 1307674368000, 1.0 / 87178291200, 1.0 / 6227020800, 1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800,
	1.0 / 362880, 1.0 / 40320, 1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6,
}

// raised returns e to the power logarithm × y, where that product may overflow.
func raised(logarithm wide, y float64) float64 {
	if rough := logarithm.hi * y; !(math.Abs(rough) < 800) {
		return math.Exp(rough)
	}
	return exp(logarithm.times(exactly(y)))
}

func isFinite(x float64) bool   { return math.Abs(x) <= math.MaxFloat64 }
func isPositive(x float64) bool { return x > 0 && x <= math.MaxFloat64 }
