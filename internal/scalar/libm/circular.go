package libm

import (
	"math"
	"math/big"
	"sync"
)

// Sin returns the sine.
func Sin(x float64) float64 { return sine(reduce(x)) }

// Cos returns the cosine.
func Cos(x float64) float64 {
	r, quarters := reduce(x)
	return sine(r, quarters+1)
}

// Tan returns the tangent.
func Tan(x float64) float64 {
	r, quarters := reduce(x)
	return sine(r, quarters) / sine(r, quarters+1)
}

// sine returns the sine of a small r and so many quarter turns.
func sine(r wide, quarters int64) float64 {
	y := math.Cos(r.hi) - r.lo*r.hi
	if quarters&1 == 0 {
		if y = math.Sin(r.hi); r.lo != 0 {
			y += r.lo * (1 - r.hi*r.hi/2)
		}
	}
	if quarters&2 != 0 {
		return -y
	}
	return y
}

// reduce takes whole quarter turns out of x, and leaves at most an eighth of a turn.
func reduce(x float64) (rest wide, quarters int64) {
	const thirdPart = -0x1.f1976b7ed8fbcp-110 // of π/2, after the two of pi
	switch {
	case math.Abs(x) <= math.Pi/4 || !isFinite(x):
		return exactly(x), 0
	case math.Abs(x) < 0x1p30:
		k := math.RoundToEven(x * (2 / math.Pi))
		return exactly(math.FMA(-k, pi.hi/2, x)).plus(product(-k, pi.lo/2)).plus(exactly(-k * thirdPart)), int64(k)
	}
	turns := new(big.Float).SetPrec(piBits).Quo(big.NewFloat(x), quarterTurn())
	whole, _ := new(big.Float).Add(turns, big.NewFloat(math.Copysign(0.5, x))).Int(nil)
	turns.Mul(turns.Sub(turns, new(big.Float).SetInt(whole)), quarterTurn())
	rest.hi, _ = turns.Float64()
	rest.lo, _ = turns.Sub(turns, big.NewFloat(rest.hi)).Float64()
	return rest, whole.And(whole, big.NewInt(3)).Int64()
}

// piBits is enough to reduce the largest double.
const piBits = 1280

// quarterTurn returns π/2 by Machin's formula.
var quarterTurn = sync.OnceValue(func() *big.Float {
	arctangent := func(factor, inverse int64) *big.Int {
		total, power := new(big.Int), new(big.Int).Lsh(big.NewInt(factor), piBits)
		power.Quo(power, big.NewInt(inverse))
		for n := int64(1); power.Sign() != 0; n += 2 {
			total.Add(total, new(big.Int).Quo(power, big.NewInt(n)))
			power.Quo(power, big.NewInt(-inverse*inverse))
		}
		return total
	}
	fixed := new(big.Float).SetInt(new(big.Int).Sub(arctangent(8, 5), arctangent(2, 239)))
	return fixed.SetMantExp(fixed, -piBits)
})

// SinPi returns the sine of πx.
func SinPi(x float64) float64 {
	if x == math.Trunc(x) && isFinite(x) {
		return math.Copysign(0, x)
	}
	return sine(reduceHalves(x))
}

// CosPi returns the cosine of πx.
func CosPi(x float64) float64 {
	r, quarters := reduceHalves(x)
	return sine(r, quarters+1) + 0
}

// TanPi returns the tangent of πx.
func TanPi(x float64) float64 { return SinPi(x) / CosPi(x) }

func reduceHalves(x float64) (rest wide, quarters int64) {
	x = math.Mod(x, 2)
	k := math.RoundToEven(2 * x)
	return pi.times(exactly(x - k/2)), int64(k)
}

// Asin returns the arcsine.
func Asin(x float64) float64 { return Atan2(x, math.Sqrt((1-x)*(1+x))) }

// Acos returns the arccosine.
func Acos(x float64) float64 { return Atan2(math.Sqrt((1-x)*(1+x)), x) }

// Atan2 returns the angle of the point (x, y).
func Atan2(y, x float64) float64 { return math.Copysign(math.Atan2(math.Abs(y), x), y) }

// Remainder returns x less the nearest multiple of y, and the low seven bits of which multiple that is.
func Remainder(x, y float64) (rest float64, quotient int) {
	if y == 0 || !isFinite(x) || math.IsNaN(y) {
		return math.NaN(), 0
	}
	size := math.Abs(y)
	rest = math.Mod(math.Abs(x), 128*size)
	for bit := 64; bit > 0; bit /= 2 {
		if part := float64(bit) * size; rest >= part {
			rest, quotient = rest-part, quotient+bit
		}
	}
	if beyond := size - rest; rest > beyond || rest == beyond && quotient%2 == 1 {
		rest, quotient = -beyond, (quotient+1)%128
	}
	if math.Signbit(x) {
		rest = -rest
	}
	if math.Signbit(x) != math.Signbit(y) {
		quotient = -quotient
	}
	return rest, quotient
}
