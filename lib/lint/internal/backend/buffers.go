package backend

import (
	"slices"

	"loopbook/internal/intmath"
	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
	"loopbook/lib/lint/internal/ssa"
)

// A Buffer is scratch that a function of the vendor's library takes.
type Buffer struct {
	Function string
	At       ir.Pos
	Bytes    int
}

// The trigonometric functions of NVIDIA's library reduce a large argument in an array, at 32 and at 64 bits.
var (
	reducing       = []string{"sin", "cos", "tan", "sincos"}
	reductionBytes = [2]int{32, 40}
)

// largestBuffer returns the most scratch that one builtin of f takes. They all share that room.
func (t *target) largestBuffer(f *ssa.Func) (largest Buffer) {
	if t.isAMD() {
		return largest
	}
	reductions := 0
	for _, v := range f.Values {
		bytes := 0
		switch {
		case v.Op == ssa.Builtin && v.Cost == builtin.Routine && slices.Contains(reducing, v.Name):
			// The assembler keeps the array in registers for one call at 32 bits, as it would any other.
			if reductions++; reductions > 1 || v.Type.Bits == 64 {
				bytes = reductionBytes[v.Type.Bits/64]
			}
		case v.Op == ssa.Effect && v.Name == "printf":
			bytes = packedBytes(v.Args[1:])
		}
		if bytes > largest.Bytes {
			largest = Buffer{v.Name, v.Origin.Pos, bytes}
		}
	}
	return largest
}

// packedBytes returns the size of variadic arguments, laid out as a struct.
func packedBytes(args []*ssa.Value) int {
	var end int64
	for _, arg := range args {
		size := int64(4 * max(words(arg.Bits), 1))
		end = intmath.RoundUp(end, size) + size
	}
	return int(intmath.RoundUp(end, 8))
}
