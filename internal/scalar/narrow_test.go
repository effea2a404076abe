package scalar

import (
	"math"
	"testing"
)

func TestEveryNumberRoundTrips(t *testing.T) {
	for _, f := range []Narrow{Binary16, BFloat16, E5M2, E4M3} {
		for n := range 2 * int(f.signBit()) {
			if x := f.Float(uint16(n)); !math.IsNaN(x) && f.Bits(x) != uint16(n) {
				t.Fatalf("%v: Binary16.Bits(Binary16.Float(%#x)) = %#x", f, n, f.Bits(x))
			}
		}
	}
}

func TestBFloat16IsTheTopOfAFloat(t *testing.T) {
	for n := range uint32(0x7f80) {
		if got, want := BFloat16.Float(uint16(n)), float64(math.Float32frombits(n<<16)); got != want {
			t.Fatalf("Binary16.Float(%#x) = %g, want %g", n, got, want)
		}
	}
}

func TestRounding(t *testing.T) {
	for f, cases := range map[Narrow]map[float64]uint16{
		Binary16: {
			1: 0x3c00, -2: 0xc000, 65504: 0x7bff, 65519: 0x7bff, 65520: 0x7c00, 0x1p-24: 1, 0x1p-25: 0,
			1 + 0x1p-11: 0x3c00, 1 + 0x3p-11: 0x3c02, 2 - 0x1p-12: 0x4000,
		},
		BFloat16: {1 + 0x1p-8: 0x3f80, 1 + 0x3p-8: 0x3f82, math.MaxFloat32: 0x7f80, -1e300: 0xff80},
		E4M3:     {448: 0x7e, 464: 0x7e, 465: 0x7f, 0x1p-9: 1, -1: 0xb8},
		E5M2:     {57344: 0x7b, 61440: 0x7c, 0x1p-16: 1, 1: 0x3c},
	} {
		for x, want := range cases {
			if got := f.Bits(x); got != want {
				t.Errorf("%v: Binary16.Bits(%g) = %#x, want %#x", f, x, got, want)
			}
		}
	}
}
