package scalar

import "math"

// A Narrow is a floating-point format that is narrower than a float: a sign, an exponent and a fraction, as in IEEE 754.
type Narrow struct {
	exponentBits, fractionBits int
	// finite formats have no infinity, and only the pattern of all ones is not a number.
	finite bool
}

// The formats.
var (
	Binary16 = Narrow{exponentBits: 5, fractionBits: 10}
	BFloat16 = Narrow{exponentBits: 8, fractionBits: 7}
	E5M2     = Narrow{exponentBits: 5, fractionBits: 2}
	E4M3     = Narrow{exponentBits: 4, fractionBits: 3, finite: true}
)

func (f Narrow) signBit() uint16 { return 1 << (f.exponentBits + f.fractionBits) }

// overflow returns the first pattern that is not a finite number.
func (f Narrow) overflow() uint16 {
	if f.finite {
		return f.signBit() - 1
	}
	return f.signBit() - 1<<f.fractionBits
}

// leastExponent returns the exponent of the smallest positive number.
func (f Narrow) leastExponent() int { return 2 - 1<<(f.exponentBits-1) - f.fractionBits }

// Max returns the largest finite number.
func (f Narrow) Max() float64 { return f.Float(f.overflow() - 1) }

// Float returns the value of the number with the given bits.
func (f Narrow) Float(bits uint16) float64 {
	magnitude, one := bits&(f.signBit()-1), uint16(1)<<f.fractionBits
	var x float64
	switch {
	case magnitude < one:
		x = float64(magnitude) * power(f.leastExponent())
	case magnitude < f.overflow():
		x = float64(one|magnitude&(one-1)) * power(f.leastExponent()+int(magnitude>>f.fractionBits)-1)
	case magnitude == f.overflow() && !f.finite:
		x = math.Inf(1)
	default:
		x = math.NaN()
	}
	if bits&f.signBit() != 0 {
		return -x
	}
	return x
}

// Bits returns the number nearest to x, and the even one of two.
func (f Narrow) Bits(x float64) uint16 {
	var sign uint16
	if math.Signbit(x) {
		sign, x = f.signBit(), -x
	}
	switch {
	case math.IsNaN(x):
		return sign | f.overflow() | 1<<(f.fractionBits-1)
	case x > 0x1p128:
		return sign | f.overflow()
	}
	unit := max(int(math.Float64bits(x)>>52)-1023-f.fractionBits, f.leastExponent())
	// The leading one, and a fraction that rounds up, carry into the exponent by themselves.
	magnitude := (unit-f.leastExponent())<<f.fractionBits + int(math.RoundToEven(x*power(-unit)))
	return sign | uint16(min(magnitude, int(f.overflow())))
}

func power(exponent int) float64 { return math.Float64frombits(uint64(exponent+1023) << 52) }
