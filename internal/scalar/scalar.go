// Package scalar computes with the numbers of the tree's types: their formats, operators, conversions
// and builtins. All that runs or folds a program uses it, and so agrees on every bit.
//
// A number is held in a uint64. An integer is extended to 64 bits as its type says, and a float has
// the bits of its own format.
package scalar

import (
	"encoding/binary"
	"math"

	"loopbook/internal/ir"
)

// Bool returns 1 for true and 0 for false.
func Bool(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// F32 returns the float that has some bits.
func F32(bits uint64) float32 { return math.Float32frombits(uint32(bits)) }

// Of32 returns the bits of a float.
func Of32(x float32) uint64 { return uint64(math.Float32bits(x)) }

// Value returns the number of type t that has some bits.
func Value(t *ir.Type, bits uint64) float64 {
	switch t {
	case ir.Float32:
		return float64(F32(bits))
	case ir.Float64:
		return math.Float64frombits(bits)
	case ir.Float16:
		return Binary16.Float(uint16(bits))
	case ir.BFloat16:
		return BFloat16.Float(uint16(bits))
	case ir.Uint64:
		return float64(bits)
	}
	return float64(int64(bits))
}

// Bits rounds x to the floating-point type t.
func Bits(t *ir.Type, x float64) uint64 {
	switch t {
	case ir.Float32:
		return Of32(float32(x))
	case ir.Float16:
		return uint64(Binary16.Bits(x))
	case ir.BFloat16:
		return uint64(BFloat16.Bits(x))
	}
	return math.Float64bits(x)
}

// Load reads a t at the start of data. Bytes that data lacks are zero.
func Load(t *ir.Type, data []byte) uint64 {
	var word [8]byte
	copy(word[:t.Size()], data)
	return WrapOf(t).Apply(binary.LittleEndian.Uint64(word[:]))
}

// Store writes a t at the start of data.
func Store(t *ir.Type, data []byte, x uint64) {
	for i := range t.Size() {
		data[i] = byte(x >> (8 * i))
	}
}

// Bytes returns a t as memory holds it.
func Bytes(t *ir.Type, x uint64) []byte { return binary.LittleEndian.AppendUint64(nil, x)[:t.Size()] }

// A Wrap brings a number into the range of an integer type, without a branch.
type Wrap struct{ Mask, sign uint64 }

// WrapTo returns the Wrap to so many bits.
func WrapTo(bits int, signed bool) Wrap { return Wrap{1<<bits - 1, Bool(signed) << max(bits-1, 0)} }

// WrapOf returns the Wrap of a type. For one that is not an integer, it clears the bits above its size.
func WrapOf(t *ir.Type) Wrap { return WrapTo(8*int(t.Size()), t.Kind == ir.IntKind && !t.Unsigned) }

// Apply wraps x.
func (w Wrap) Apply(x uint64) uint64 { return (x&w.Mask ^ w.sign) - w.sign }

// Limits returns the range of an integer type.
func Limits(t *ir.Type) (low int64, high uint64) {
	w := WrapOf(t)
	return -int64(w.sign), w.Mask &^ w.sign
}
