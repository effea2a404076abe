package scalar

import (
	"math/big"
	"math/bits"

	"loopbook/internal/ir"
)

// plain is a function of integers that is the same for every type.
func plain(fn Operator) function {
	return func(*ir.Type) Operator { return fn }
}

// ofBits is a function of the bits of an integer, zero-extended, and of its width.
func ofBits(fn func(x uint64, width int) uint64) function {
	return func(t *ir.Type) Operator {
		mask := WrapOf(t).Mask
		return func(x, _, _ uint64) uint64 { return fn(x&mask, t.Bits) }
	}
}

// exact returns the integer that a register of type t holds.
func exact(t *ir.Type, x uint64) *big.Int {
	if t.Unsigned {
		return new(big.Int).SetUint64(x)
	}
	return big.NewInt(int64(x))
}

// clamped returns the value of type t that is nearest to x.
func clamped(t *ir.Type, x *big.Int) uint64 {
	low, high := Limits(t)
	switch {
	case x.Sign() < 0 && x.IsInt64():
		return uint64(max(x.Int64(), low))
	case x.Sign() < 0:
		return uint64(low)
	case x.IsUint64():
		return min(x.Uint64(), high)
	default:
		return high
	}
}

// saturating is a function that is computed without overflow, and then clamped.
func saturating(fn func(x, y, z *big.Int) *big.Int) function {
	return func(t *ir.Type) Operator {
		return func(x, y, z uint64) uint64 { return clamped(t, fn(exact(t, x), exact(t, y), exact(t, z))) }
	}
}

func integerFunctions() map[string]function {
	ofThree := func(op ir.Op) function {
		return func(t *ir.Type) Operator {
			pick := Combiner(op, t)
			return func(x, y, z uint64) uint64 { return pick(pick(x, y, 0), z, 0) }
		}
	}
	return map[string]function{
		"min":   func(t *ir.Type) Operator { return Combiner(ir.Min, t) },
		"max":   func(t *ir.Type) Operator { return Combiner(ir.Max, t) },
		"clamp": clamp, "abs": absolute, "abs_diff": difference, "sad": difference,

		"add_sat": saturating(func(x, y, _ *big.Int) *big.Int { return x.Add(x, y) }),
		"sub_sat": saturating(func(x, y, _ *big.Int) *big.Int { return x.Sub(x, y) }),
		"mad_sat": saturating(func(x, y, z *big.Int) *big.Int { return x.Add(x.Mul(x, y), z) }),

		"hadd":   func(t *ir.Type) Operator { return average(t, 0) },
		"rhadd":  func(t *ir.Type) Operator { return average(t, 1) },
		"mul_hi": multiplyHigh, "mad_hi": multiplyHigh, "mul24": multiply24, "mad24": multiply24,

		"popcount":     ofBits(func(x uint64, _ int) uint64 { return uint64(bits.OnesCount64(x)) }),
		"clz":          ofBits(func(x uint64, width int) uint64 { return uint64(width - bits.Len64(x)) }),
		"ctz":          ofBits(func(x uint64, width int) uint64 { return uint64(min(bits.TrailingZeros64(x), width)) }),
		"ffs":          ofBits(func(x uint64, _ int) uint64 { return uint64(bits.Len64(x & -x)) }),
		"reverse_bits": ofBits(func(x uint64, width int) uint64 { return bits.Reverse64(x) >> (64 - width) }),
		"swap_bytes":   ofBits(func(x uint64, width int) uint64 { return bits.ReverseBytes64(x) >> (64 - width) }),
		"high_word":    ofBits(func(x uint64, _ int) uint64 { return x >> 32 }),
		"low_word":     ofBits(func(x uint64, _ int) uint64 { return x }),

		"rotate": rotate, "upsample": upsample, "__dp4a": dotBytes,
		"bitselect":        plain(func(x, y, z uint64) uint64 { return x&^z | y&z }),
		"__byte_perm":      plain(permuteBytes),
		"__funnelshift_l":  plain(func(low, high, n uint64) uint64 { return (high<<32 | low) << (n & 31) >> 32 }),
		"__funnelshift_lc": plain(func(low, high, n uint64) uint64 { return (high<<32 | low) << min(n, 32) >> 32 }),
		"__funnelshift_r":  plain(func(low, high, n uint64) uint64 { return (high<<32 | low) >> (n & 31) }),
		"__funnelshift_rc": plain(func(low, high, n uint64) uint64 { return (high<<32 | low) >> min(n, 32) }),

		"amd_min3": ofThree(ir.Min), "amd_max3": ofThree(ir.Max), "amd_median3": median, "amd_bfe": bitField,
		"amd_bfm":       plain(func(width, start, _ uint64) uint64 { return (1<<(width&31) - 1) << (start & 31) }),
		"amd_bitalign":  plain(func(high, low, n uint64) uint64 { return (high<<32 | uint64(uint32(low))) >> (n & 31) }),
		"amd_bytealign": plain(func(high, low, n uint64) uint64 { return (high<<32 | uint64(uint32(low))) >> (n & 3 * 8) }),
		"amd_sad":       plain(func(x, y, z uint64) uint64 { return z + sumDifferences(x, y, 8) }),
		"amd_sadw":      plain(func(x, y, z uint64) uint64 { return z + sumDifferences(x, y, 16) }),
		"amd_lerp": plain(func(x, y, z uint64) (mean uint64) {
			for shift := 0; shift < 32; shift += 8 {
				mean |= (x>>shift&0xff + y>>shift&0xff + z>>shift&1) >> 1 << shift
			}
			return mean
		}),
	}
}

func median(t *ir.Type) Operator {
	lesser, greater := Combiner(ir.Min, t), Combiner(ir.Max, t)
	return func(x, y, z uint64) uint64 { return greater(lesser(x, y, 0), lesser(greater(x, y, 0), z, 0), 0) }
}

func bitField(t *ir.Type) Operator {
	return func(x, start, width uint64) uint64 {
		if width &= 31; width == 0 {
			return 0
		}
		return WrapTo(int(width), !t.Unsigned).Apply(x >> (start & 31))
	}
}

// sumDifferences adds up the distances between the unsigned fields of two words.
func sumDifferences(x, y uint64, width int) (sum uint64) {
	for shift := 0; shift < 32; shift += width {
		a, b := x>>shift&(1<<width-1), y>>shift&(1<<width-1)
		sum += max(a, b) - min(a, b)
	}
	return sum
}

func dotBytes(t *ir.Type) Operator {
	lane := WrapOf(ir.IntType(8, t.Unsigned))
	return func(x, y, sum uint64) uint64 {
		for shift := 0; shift < 32; shift += 8 {
			sum += lane.Apply(x>>shift) * lane.Apply(y>>shift)
		}
		return sum
	}
}

func clamp(t *ir.Type) Operator {
	lesser, greater := Combiner(ir.Min, t), Combiner(ir.Max, t)
	return func(x, low, high uint64) uint64 { return lesser(greater(x, low, 0), high, 0) }
}

func absolute(t *ir.Type) Operator {
	if t.IsFloat() {
		return func(x, _, _ uint64) uint64 { return x &^ (1 << (t.Bits - 1)) }
	}
	return difference(t)
}

// difference returns |x - y| + z.
func difference(t *ir.Type) Operator {
	lesser, greater := Combiner(ir.Min, t), Combiner(ir.Max, t)
	return func(x, y, z uint64) uint64 { return greater(x, y, 0) - lesser(x, y, 0) + z }
}

func average(t *ir.Type, roundUp uint64) Operator {
	shift := Binary(ir.Shr, t)
	return func(x, y, _ uint64) uint64 { return shift(x, 1, 0) + shift(y, 1, 0) + (x&1+y&1+roundUp)>>1 }
}

// multiplyHigh returns the high half of x * y, plus z.
func multiplyHigh(t *ir.Type) Operator {
	return func(x, y, z uint64) uint64 {
		if t.Bits < 64 {
			return x*y>>t.Bits + z
		}
		high, _ := bits.Mul64(x, y)
		if !t.Unsigned {
			high -= x>>63*y + y>>63*x
		}
		return high + z
	}
}

func multiply24(t *ir.Type) Operator {
	low := WrapTo(24, !t.Unsigned)
	return func(x, y, z uint64) uint64 { return low.Apply(x)*low.Apply(y) + z }
}

func rotate(t *ir.Type) Operator {
	width, mask := uint64(t.Bits), WrapOf(t).Mask
	return func(x, n, _ uint64) uint64 { return x<<(n%width) | x&mask>>(width-n%width) }
}

func upsample(t *ir.Type) Operator {
	mask := WrapOf(t).Mask
	return func(high, low, _ uint64) uint64 { return high<<t.Bits | low&mask }
}

func permuteBytes(low, high, selector uint64) (result uint64) {
	for i := range 4 {
		result |= (high<<32 | low) >> (selector >> (4 * i) & 7 * 8) & 0xff << (8 * i)
	}
	return result
}
