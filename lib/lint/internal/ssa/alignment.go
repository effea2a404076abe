package ssa

import (
	"math/bits"
	"slices"

	"loopbook/internal/ir"
)

// Alignment returns a power of two, of at most 16, that divides the value v whenever it is computed.
// A variable is taken to start at a multiple of 16, as compilers see to where it lets them merge accesses.
func (v *Value) Alignment() int64 { return 1 << lowZeros(v, nil, alignmentDepth) }

const alignmentDepth, mostZeros = 10, 4

// lowZeros counts the low bits of v that are zero, given that those of the phis being looked at are.
func lowZeros(v *Value, phis []*Value, depth int) int {
	operand := func(i int) int { return lowZeros(v.Args[i], phis, depth-1) }
	switch {
	case v.Op == Const || v.Op == Address:
		return min(bits.TrailingZeros64(uint64(v.Const)), mostZeros)
	case v.Op == Phi && slices.Contains(phis, v):
		return mostZeros
	case depth == 0 || v.Float:
		return 0
	case v.Op == Convert:
		return operand(0)
	case v.Op == Phi && len(v.Args) == 2:
		phis = append(slices.Clip(phis), v)
		return min(operand(0), operand(1))
	case v.Op == Select:
		return min(operand(1), operand(2))
	case v.is(ir.Add) || v.is(ir.Sub) || v.is(ir.BitOr) || v.is(ir.BitXor):
		return min(operand(0), operand(1))
	case v.is(ir.BitAnd):
		return max(operand(0), operand(1))
	case v.is(ir.Mul):
		return min(operand(0)+operand(1), mostZeros)
	case v.is(ir.Shl) && v.Args[1].Op == Const:
		return min(operand(0)+int(v.Args[1].Const&63), mostZeros)
	}
	return 0
}
